"""Verdicts without a run."""

import asyncio
import math
import secrets
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request

from tripos.api.errors import Unavailable
from tripos.api.routes.bodies import BatchRoute
from tripos.api.routes.context import Api, Services
from tripos.api.routes.failures import Error
from tripos.api.runs.judging import settle
from tripos.api.scheduling.claims import BATCH
from tripos.api.scheduling.feed import why_unserved
from tripos.broker.base import serving
from tripos.schema import graders
from tripos.schema.attempts import Verdicts
from tripos.schema.controls import Controls
from tripos.schema.jobs import (
    RULES,
    Blocked,
    Failed,
    Judged,
    JudgeJob,
    Queue,
    Ticket,
)
from tripos.schema.problem import GradeItem
from tripos.schema.requests import GradeRequest
from tripos.schema.settings import Judging
from tripos.schema.status import Status, WorkerInfo

router = APIRouter(tags=["grading"], route_class=BatchRoute)

_WORKER_SECONDS = 5
"""How long to wait for a judge worker that may only just be starting."""
_LEAST_BATCH = 16
_CLIENT_LEFT = 499
_RULES_SECONDS, _MODEL_SECONDS = 300, 3600
_CONTROLS_SECONDS = 300
"""How long a judge model that passed its controls is spared them, from request to request."""
_EXAMPLE = {"items": [{"id": "a", "answer": r"\frac{1}{2}", "response": r"So \boxed{0.5}."}]}


@router.post(
    "/v1/grade", responses={424: {"model": Error, "description": "The judge model failed."}}
)
async def grade(
    request: Annotated[GradeRequest, Body(examples=[_EXAMPLE])], api: Api, connection: Request
) -> Verdicts:
    """A verdict for each item, in order. The judge workers do these ahead of any run. If the
    client goes away, the work ends."""
    status = await api.status() or Status(workers=[], queues={})
    judging = settle(request, request.items, api.settings, status, api.settings.model)
    judging.check_model()
    grading = asyncio.create_task(_verdicts(api, request.items, judging))
    leaving = asyncio.create_task(_disconnected(connection))
    try:
        await asyncio.wait([grading, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not grading.done():
            raise HTTPException(_CLIENT_LEFT, "The client has gone.")
        return grading.result()
    finally:
        grading.cancel()
        leaving.cancel()


async def _disconnected(connection: Request) -> None:
    while (await connection.receive())["type"] != "http.disconnect":
        pass


async def _verdicts(api: Services, items: list[GradeItem], judging: Judging) -> Verdicts:
    """The rules go first, in batches. What they leave is a job for each response."""
    first = await ask(api, job(judging, rules_only=True), items)
    judgements = [judgement for outcome in first for judgement in outcome.judgements]
    controls = None
    if left := [at for at, judgement in enumerate(judgements) if judgement.needs_model]:
        controls = await _controls(api, items, judging)
        settled = await ask(api, job(judging, controls=controls), [items[at] for at in left])
        for at, outcome in zip(left, settled, strict=True):
            [judgements[at]] = outcome.judgements
    return Verdicts(
        verdicts=[judgement.verdict for judgement in judgements],
        warnings=controls.doubts() if controls else [],
    )


async def _controls(api: Services, items: list[GradeItem], judging: Judging) -> Controls | None:
    if not (kind := judging.grader.controls):
        return None
    problems = graders.control_problems(items) if kind == "proofs" else []
    key, now = repr((judging, [problem.problem for problem in problems])), time.monotonic()
    for old in [old for old, (until, _) in api.passed_controls.items() if until < now]:
        del api.passed_controls[old]
    if key in api.passed_controls:
        return api.passed_controls[key][1]
    trial = job(judging, task="controls")
    await _workers(api, trial.queue)
    controls = (await _ask(api, trial, problems)).controls
    if controls and not controls.doubts():
        api.passed_controls[key] = time.monotonic() + _CONTROLS_SECONDS, controls
    return controls


def job(judging: Judging, **fields: Any) -> JudgeJob:
    """A job for `ask`, which gives it its ticket and its items."""
    return JudgeJob(ticket=Ticket(job=""), items=[], judging=judging, **fields)


async def ask(api: Services, blank: JudgeJob, items: list[GradeItem]) -> list[Judged]:
    """Share the items among the judge workers, and give the outcomes in order."""
    if not items:
        return []
    queue = blank.queue
    workers = await _workers(api, queue)
    # The rules use one core of a worker, so even a small request is spread over them all.
    share = min(BATCH, max(_LEAST_BATCH, math.ceil(len(items) / len(workers))))
    size = share if queue == RULES else 1
    starts = range(0, len(items), size)
    waiting, done = iter(starts), dict[int, Judged]()

    async def take_turns() -> None:
        for at in waiting:
            done[at] = await _ask(api, blank, items[at : at + size])

    at_once = sum(min(w.slots, 2) if queue == RULES else w.slots for w in workers)
    asks = [asyncio.create_task(take_turns()) for _ in starts[:at_once]]
    try:
        await asyncio.gather(*asks)
    finally:
        for each in asks:
            each.cancel()
    return [done[at] for at in starts]


async def _workers(api: Services, queue: Queue) -> list[WorkerInfo]:
    status = None if api.store.waits.trouble else api.store.waits.status
    for _ in range(_WORKER_SECONDS * 10):
        if status and (workers := serving(status.workers, queue)):
            return workers
        await asyncio.sleep(0.1)
        status = await api.broker.status()
    if status and (why := why_unserved(status, queue)):
        raise HTTPException(424, f"Judging failed: {why}")
    which = f"serves {queue.model!r}" if status and status.slots("judge") else "is running"
    raise Unavailable(f"No judge worker {which}. Start one with `tripos worker judge`.")


async def _ask(api: Services, blank: JudgeJob, items: list[GradeItem]) -> Judged:
    asked = blank.model_copy(update={"ticket": Ticket(job=secrets.token_hex(10)), "items": items})
    is_quick = blank.rules_only and blank.judging.grader.final_answers
    seconds = _RULES_SECONDS if is_quick else _MODEL_SECONDS
    try:
        outcome = await api.broker.ask(asked, seconds)
    except TimeoutError:
        raise Unavailable(f"No judge worker answered within {seconds} seconds.") from None
    if isinstance(outcome, Blocked | Failed):
        cause = outcome.reason if isinstance(outcome, Blocked) else outcome.error
        raise HTTPException(424, f"Judging failed: {cause}")
    assert isinstance(outcome, Judged)
    return outcome
