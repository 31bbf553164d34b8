"""The first request that a run would send, found by running its strategy up to that call."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from tripos.models import Endpoint, Endpoints, ModelUnavailable, RequestPreview, preview
from tripos.sandbox.base import SandboxError
from tripos.schema.errors import InputError
from tripos.schema.jobs import Provenance, SolveJob, Ticket
from tripos.schema.problem import Problem
from tripos.schema.settings import RunSettings, Sampling
from tripos.schema.solvers import check_api, defaults
from tripos.solver.calls import Calls
from tripos.solver.prompting import for_base_model
from tripos.solver.registry import Registry
from tripos.solver.solving import solve


def first_request(
    run: RunSettings, problem: Problem, seed: int | None, registry: Registry, endpoints: Endpoints
) -> RequestPreview | None:
    """None if the solver makes none, or runs code first. A solver of the operator's is run only
    if it says that it needs the model: otherwise it may be one that pays an agent elsewhere."""
    shared = {name: value for name, value in run if name in SolveJob.model_fields}
    job = SolveJob.model_validate(
        shared
        | {
            "ticket": Ticket(job="dry-run"),
            "problem": problem.problem,
            "model": run.model or "MODEL",
        }
        | {"seed": seed}
        | {"sampling": {name: getattr(run, name) for name in Sampling.model_fields}}
    )
    api = endpoints.api(job.model)
    check_api(job.solver, api)
    base_model = api == "completions"
    strategy = registry.for_job(job, base_model=base_model)
    job = job.model_copy(update=defaults(registry.traits(job.solver), dict(job)))
    if not strategy.needs_model:
        return None
    try:
        endpoint = endpoints.find(job.model)
    except InputError:
        endpoint = Endpoint(job.model, "", api=api)
    if base_model:
        job = for_base_model(job)
    listener = _Listener(endpoint)
    calls = Calls(job, listener, _no_sandbox, str, base_model=base_model)
    asyncio.run(solve(strategy, job, problem.images, calls, Provenance(), str))
    return listener.request


class _Listener:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.request: RequestPreview | None = None

    async def complete(
        self,
        model: str,
        messages: Sequence[Mapping[str, Any]],
        *,
        sampling: Sampling,
        extra: Mapping[str, Any],
        **_: object,
    ) -> NoReturn:
        if self.request is None:
            self.request = preview(self._endpoint, messages, sampling=sampling, extra=extra)
        raise ModelUnavailable("This is a dry run.")


async def _no_sandbox() -> NoReturn:
    raise SandboxError("This is a dry run.")
