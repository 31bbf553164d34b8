"""The solver worker: what it offers, and what it keeps from one job to the next."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version

from tripos.broker.base import Broker, Handler
from tripos.lean import BadStatement, Lean
from tripos.models import Endpoints, Models, Patience
from tripos.models.batches.jobs import with_batches
from tripos.runtime.settings import Settings
from tripos.sandbox.base import SandboxError
from tripos.sandbox.lazy import LazySandbox, OpenSandbox
from tripos.schema.errors import InputError
from tripos.schema.jobs import Blocked, Job, Outcome, Provenance, SolveJob
from tripos.schema.lean import statement_in
from tripos.schema.solvers import DEFAULT, RECORDED, check_api, defaults
from tripos.schema.status import WorkerInfo
from tripos.solver import served
from tripos.solver.calls import Calls
from tripos.solver.prompting import for_base_model
from tripos.solver.registry import Registry
from tripos.solver.solving import solve

log = logging.getLogger(__name__)

_NO_STOP = (
    "The base model had no stop string, so it may have gone on to questions of its own. "
    "Give --stop, or a --template with a label before {problem}."
)


@asynccontextmanager
async def open_solver(
    settings: Settings,
    broker: Broker,
    endpoints: Endpoints,
    *,
    solver: str | None = None,
    prompts: Mapping[str, str] | None = None,
    model: str | None = None,
    open_sandbox: OpenSandbox | None = None,
    patience: Patience | None = None,
) -> AsyncIterator[tuple[WorkerInfo, Handler]]:
    """A worker that is opened for one run is told its `solver`, `prompts` and `model`. It then
    raises at once if they are wrong, and opens a sandbox only if that solver runs code."""
    registry = Registry(settings.solvers)
    name = f"solver-{socket.gethostname()}-{os.getpid()}"
    info = WorkerInfo(
        name=name,
        role="solver",
        slots=settings.concurrency,
        model=endpoints.default_model or settings.model,
        solvers=registry.names,
        traits=registry.own_traits(),
    )
    sandbox, lean = LazySandbox(settings, open_sandbox), Lean(settings)
    beginnings = served.Beginnings()
    versions = {package: version(package) for package in ("tripos", "autogen-agentchat")}

    async def handle(job: Job) -> Outcome:
        assert isinstance(job, SolveJob)
        if job.identify:
            return await served.identify(job, models)
        try:
            api = models.api(job.model) if job.model else "chat"
            check_api(job.solver, api)
            base_model = api == "completions"
            strategy = registry.for_job(job, base_model=base_model)
            job = job.model_copy(update=defaults(registry.traits(job.solver), dict(job)))
            provenance = Provenance(prompts=dict(strategy.prompts), versions=dict(versions))
            if strategy.runs_code:
                opened = await sandbox.get()
                info.sandbox = provenance.sandbox = opened.name
                provenance.versions |= opened.versions
            if strategy.runs_lean:
                provenance.versions["lean"] = await _lean_for(job, lean)
        except (InputError, SandboxError) as error:
            return Blocked(reason=endpoints.redact.error(str(error)))
        images = await broker.images.get(job.images)
        if base_model:
            job = for_base_model(job)
            if not job.sampling.stop:
                provenance.notes.append(_NO_STOP)
        provenance.served = now = await served.before(job, models)
        with beginnings.joined(job, now):
            if now and (conflict := now.conflict(job.model, job.served or ())):
                return Blocked(reason=conflict)
            checked = served.Checked(models, job, now)
            redact = endpoints.redact.reply
            calls = Calls(job, checked, sandbox.get, redact, base_model=base_model, lean=lean)
            return await solve(strategy, job, images, calls, provenance, endpoints.redact.error)

    models = Models(endpoints, settings, broker, patience)
    async with sandbox, lean, models, endpoints.advertised(info):
        first = solver or DEFAULT
        traits = registry.traits(first)
        if traits.runs_code:
            sandbox.start()
        # AutoGen and the model's SDK are imported while the sandbox starts.
        if first != RECORDED:
            await asyncio.to_thread(registry.get, first, prompts)
        if traits.needs_model is not False:
            await models.prepare(model)
        if traits.runs_code:
            try:
                info.sandbox = (await sandbox.get()).name
            except SandboxError as error:
                # A worker among others would pause every run that they could have done.
                if solver or broker.shared:
                    raise
                log.warning("Solvers that run code cannot be used: %s", error)
        yield info, with_batches(handle, models)


async def _lean_for(job: SolveJob, lean: Lean) -> str:
    """Its version. The judge has tried the statement, but its Lean may be another."""
    if (statement := statement_in(job.problem)) is None:
        raise InputError(
            f"The solver {job.solver!r} needs problems that have a `formal_statement`."
        )
    try:
        await lean.prepare(statement)
    except BadStatement as error:
        raise InputError(f"On a solver worker, a problem {error}") from error
    return await lean.version()
