"""Verdicts without a run."""

import asyncio
import math
import secrets
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request

from tripos.api.errors import Unavailable
from tripos.api.routes.bodies import BatchRoute
from tripos.api.routes.context import Api, Services
from tripos.api.routes.failures import Error
from tripos.api.runs.batches import with_judge_model
from tripos.api.scheduling.claims import BATCH
from tripos.api.scheduling.feed import why_unserved
from tripos.broker.base import serving
from tripos.schema.attempts import Verdicts
from tripos.schema.grade import Verdict
from tripos.schema.jobs import (
    RULES,
    Blocked,
    Failed,
    Judged,
    JudgeJob,
    Judgement,
    Lane,
    Ticket,
    judging_lane,
)
from tripos.schema.problem import GradeItem
from tripos.schema.requests import GradeRequest
from tripos.schema.settings import Judging
from tripos.schema.status import WorkerInfo

router = APIRouter(tags=["grading"], route_class=BatchRoute)

_WORKER_SECONDS = 5
"""How long to wait for a judge worker that may only just be starting."""
_LEAST_BATCH = 16
_CLIENT_LEFT = 499
_RULES_SECONDS, _MODEL_SECONDS = 300, 3600
_EXAMPLE = {"items": [{"id": "a", "answer": r"\frac{1}{2}", "response": r"So \boxed{0.5}."}]}


@router.post(
    "/v1/grade", responses={424: {"model": Error, "description": "The judge model failed."}}
)
async def grade(
    request: Annotated[GradeRequest, Body(examples=[_EXAMPLE])], api: Api, connection: Request
) -> Verdicts:
    """A verdict for each item, in order. The judge workers do these ahead of any run. If the
    client goes away, the work ends."""
    judging = with_judge_model(request, api.settings, api.settings.model)
    grading = asyncio.create_task(_verdicts(api, request.items, judging))
    leaving = asyncio.create_task(_disconnected(connection))
    try:
        await asyncio.wait([grading, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not grading.done():
            raise HTTPException(_CLIENT_LEFT, "The client has gone.")
        return Verdicts(verdicts=grading.result())
    finally:
        grading.cancel()
        leaving.cancel()


async def _disconnected(connection: Request) -> None:
    while (await connection.receive())["type"] != "http.disconnect":
        pass


async def _verdicts(api: Services, items: list[GradeItem], judging: Judging) -> list[Verdict]:
    """The rules go first, in batches. What they leave is a job for each call of the model."""
    judgements = await _judge(api, items, judging, RULES)
    left = [at for at, judgement in enumerate(judgements) if judgement.needs_model]
    settled = await _judge(api, [items[at] for at in left], judging, judging_lane(judging))
    for at, judgement in zip(left, settled, strict=True):
        judgements[at] = judgement
    return [judgement.verdict for judgement in judgements]


async def _judge(
    api: Services, items: list[GradeItem], judging: Judging, lane: Lane
) -> list[Judgement]:
    if not items:
        return []
    workers = await _workers(api, lane)
    # The rules use one core of a worker, so even a small request is spread over them all.
    share = min(BATCH, max(_LEAST_BATCH, math.ceil(len(items) / len(workers))))
    size = share if lane == RULES else 1
    starts = range(0, len(items), size)
    waiting, done = iter(starts), dict[int, list[Judgement]]()

    async def take_turns() -> None:
        for at in waiting:
            done[at] = await _ask(api, items[at : at + size], judging, lane)

    at_once = sum(min(w.slots, 2) if lane == RULES else w.slots for w in workers)
    asks = [asyncio.create_task(take_turns()) for _ in starts[:at_once]]
    try:
        await asyncio.gather(*asks)
    finally:
        for each in asks:
            each.cancel()
    return [judgement for at in starts for judgement in done[at]]


async def _workers(api: Services, lane: Lane) -> list[WorkerInfo]:
    status = None if api.store.waits.trouble else api.store.waits.status
    for _ in range(_WORKER_SECONDS * 10):
        if status and (workers := serving(status.workers, lane)):
            return workers
        await asyncio.sleep(0.1)
        status = await api.broker.status()
    if status and (why := why_unserved(status, lane)):
        raise HTTPException(424, f"Judging failed: {why}")
    which = f"serves {lane.model!r}" if status and status.slots("judge") else "is running"
    raise Unavailable(f"No judge worker {which}. Start one with `tripos worker judge`.")


async def _ask(
    api: Services, items: list[GradeItem], judging: Judging, lane: Lane
) -> list[Judgement]:
    ticket = Ticket(job=secrets.token_hex(10))
    job = JudgeJob(ticket=ticket, items=items, judging=judging, rules_only=lane == RULES)
    seconds = _RULES_SECONDS if lane == RULES else _MODEL_SECONDS
    try:
        outcome = await api.broker.ask(job, seconds)
    except TimeoutError:
        raise Unavailable(f"No judge worker answered within {seconds} seconds.") from None
    if isinstance(outcome, Blocked | Failed):
        cause = outcome.reason if isinstance(outcome, Blocked) else outcome.error
        raise HTTPException(424, f"Judging failed: {cause}")
    assert isinstance(outcome, Judged)
    return outcome.judgements
