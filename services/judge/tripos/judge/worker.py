"""The judge worker: turns a job of responses into a job's outcome."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from tripos.broker.base import Broker, Handler
from tripos.judge.model.asking import JudgeModel, unanswered
from tripos.judge.model.controls import Trials
from tripos.judge.modes import needs_model, without_model
from tripos.models import Endpoints, ModelError, Models, ModelUnavailable, Patience
from tripos.models.endpoints import NO_MODEL
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.jobs import Blocked, Failed, Job, Judged, JudgeJob, Judgement, Outcome
from tripos.schema.settings import Prices
from tripos.schema.status import WorkerInfo


@asynccontextmanager
async def open_judge(
    settings: Settings, broker: Broker, endpoints: Endpoints, *, patience: Patience | None = None
) -> AsyncIterator[tuple[WorkerInfo, Handler]]:
    async def handle(job: Job) -> Outcome:
        assert isinstance(job, JudgeJob)
        judgements = await asyncio.to_thread(
            lambda: [without_model(item, job.judging) for item in job.items]
        )
        pairs = enumerate(zip(job.items, judgements, strict=True))
        wanted = [n for n, (item, so_far) in pairs if needs_model(item, job.judging, so_far)]
        if job.rules_only or not wanted:
            for n in wanted:
                judgements[n].needs_model = True
            return Judged(judgements=judgements)
        name = job.judging.judge_model or endpoints.default_model or settings.model
        if not name:
            return Blocked(reason=NO_MODEL)
        prices = _prices(job, name, endpoints)
        model = JudgeModel(models, name, job.judging, job.call_timeout, prices)
        try:
            return await _consult(model, job, judgements, wanted, trials)
        except ModelUnavailable as error:
            return Blocked(reason=str(error), usage=model.usage)

    name = f"judge-{socket.gethostname()}-{os.getpid()}"
    info, trials = WorkerInfo(name=name, role="judge", slots=settings.concurrency), Trials()
    async with Models(endpoints, settings, broker, patience) as models, endpoints.advertised(info):
        try:
            yield info, handle
        finally:
            trials.cancel()


async def _consult(
    model: JudgeModel, job: JudgeJob, judgements: list[Judgement], wanted: list[int], trials: Trials
) -> Outcome:
    """Replace the judgements that are the model's to make."""
    controls = None
    if job.wants_controls:
        controls = await trials.result(f"{job.ticket.run} {job.judging.model_dump_json()}", model)
    calls = (model.judge(job.items[n], judgements[n]) for n in wanted)
    errors = []
    for n, result in zip(wanted, await asyncio.gather(*calls, return_exceptions=True), strict=True):
        if isinstance(result, Judgement):
            judgements[n] = result
        elif isinstance(result, ModelError) and not isinstance(result, ModelUnavailable):
            errors.append(f"The judge model failed: {result}")
            judgements[n] = unanswered(judgements[n], errors[-1])
        else:
            raise result
    # An attempt that fails can be retried. A request to grade needs a verdict for each item.
    if errors and job.ticket.attempts:
        return Failed(error=errors[0], usage=model.usage)
    return Judged(judgements=judgements, usage=model.usage, controls=controls)


def _prices(job: JudgeJob, name: str, endpoints: Endpoints) -> Prices | None:
    """Another model than the run's has its own price if its entry gives one. Failing that, the
    run's prices keep a budget better than none."""
    with suppress(InputError):
        if name != job.priced_model and (own := endpoints.find(name).prices):
            return own
    return job.prices
