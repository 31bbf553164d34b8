"""Grades a stream of responses in order with an async grader, several of them at once."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from functools import cache
from itertools import chain, islice

from tripos.judge.jobs import Judge
from tripos.judge.registry import Registry
from tripos.lean import Lean
from tripos.models import Endpoints, Models
from tripos.runtime.settings import Settings
from tripos.sandbox.lazy import LazySandbox
from tripos.schema import graders
from tripos.schema.controls import Controls
from tripos.schema.errors import TriposError
from tripos.schema.grade import Verdict
from tripos.schema.jobs import Blocked, Failed, Judged, JudgeJob, Ticket
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

_LOOK_AHEAD = 1000


def grade_stream(
    items: Iterable[GradeItem],
    judging: Judging,
    registry: Registry,
    endpoints: Callable[[], Endpoints],
    given: Settings | None,
    warn: Callable[[str], None],
) -> Iterator[Verdict]:
    """Raises `TriposError` at the first row whose judge model or sandbox cannot be used."""
    settings, rows = given or Settings(), iter(items)
    first = list(islice(rows, _LOOK_AHEAD))
    held, slots = AsyncExitStack(), asyncio.Semaphore(settings.concurrency)
    sandbox = held.push_async_exit(LazySandbox(settings))
    lean = held.push_async_exit(Lean(settings))

    @cache
    def models() -> Models:
        return held.push_async_exit(Models(endpoints(), settings))

    judge = Judge(registry, endpoints, models, sandbox, lean, settings.model)
    blank = JudgeJob(ticket=Ticket(job="grade"), items=[], judging=judging)

    async def do(**fields: object) -> Judged:
        async with slots:
            outcome = await judge.do(blank.model_copy(update=fields), voting=False)
        if isinstance(outcome, Blocked | Failed):
            raise TriposError(outcome.reason if isinstance(outcome, Blocked) else outcome.error)
        return outcome

    async def try_controls() -> Controls | None:
        if not judging.grader.controls:
            return None
        controls = (await do(task="controls", items=graders.control_problems(first))).controls
        for doubt in controls.doubts() if controls else ():
            warn(doubt)
        return controls

    trial = cache(lambda: asyncio.create_task(try_controls()))

    async def grade(item: GradeItem) -> Verdict:
        [judgement] = (await do(items=[item], rules_only=True)).judgements
        if judgement.needs_model:
            [judgement] = (await do(items=[item], controls=await trial())).judgements
        return judgement.verdict

    async def oldest() -> Verdict:
        return await window.popleft()

    async def close() -> None:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)
        await held.aclose()

    window: deque[asyncio.Task[Verdict]] = deque()
    with asyncio.Runner() as runner:
        try:
            for item in chain(first, rows):
                window.append(runner.get_loop().create_task(grade(item)))
                if len(window) > _LOOK_AHEAD:
                    yield runner.run(oldest())
            while window:
                yield runner.run(oldest())
        finally:
            runner.run(close())
