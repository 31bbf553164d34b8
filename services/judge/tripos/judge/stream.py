"""Grades a stream of responses in order with an async grader, several of them at once."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from functools import cache
from typing import NamedTuple

from tripos.judge.jobs import Judge
from tripos.judge.registry import Registry
from tripos.lean import Lean
from tripos.models import Endpoints, Models
from tripos.runtime.settings import Settings
from tripos.runtime.signals import Stopped, postponed
from tripos.sandbox.lazy import LazySandbox
from tripos.schema import graders
from tripos.schema.controls import Controls
from tripos.schema.errors import TriposError
from tripos.schema.grade import Verdict
from tripos.schema.jobs import Blocked, Failed, Judged, JudgeJob, Ticket
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

_LOOK_AHEAD = 1000


class _Row(NamedTuple):
    item: GradeItem
    judging: Judging
    task: asyncio.Task[Verdict | None]


def grade_stream(
    rows: Iterator[tuple[GradeItem, Judging]],
    registry: Registry,
    endpoints: Callable[[], Endpoints],
    given: Settings | None,
    warn: Callable[[str], None],
    on_interrupt: Callable[[], None],
) -> Iterator[tuple[GradeItem, Verdict]]:
    """Ctrl-C, or a judge model or a sandbox that cannot be used, lets no further row begin. The
    rows in flight are paid for, so their verdicts are given before the error is raised."""
    with asyncio.Runner() as runner, postponed(on_interrupt) as signals:
        stream = _Stream(registry, endpoints, given or Settings(), warn, signals)
        unread: TriposError | None = None
        try:
            try:
                for item, judging in rows:
                    if stream.is_stopping:
                        break
                    stream.add(runner.get_loop(), item, judging)
                    if len(stream.window) > _LOOK_AHEAD:
                        yield from runner.run(stream.oldest())
            except TriposError as error:  # The rest of the file cannot be read or graded.
                unread = error
            while stream.window:
                yield from runner.run(stream.oldest())
            if fault := stream.fault or unread:
                raise fault
        except Stopped:
            yield from stream.finished()
            raise
        finally:
            runner.run(stream.close())


class _Stream:
    def __init__(
        self,
        registry: Registry,
        endpoints: Callable[[], Endpoints],
        settings: Settings,
        warn: Callable[[str], None],
        signals: list[int],
    ) -> None:
        self.window: deque[_Row] = deque()
        """The rows that have been read, and whose verdicts have not been given."""
        self.fault: TriposError | None = None
        self._warn, self._signals = warn, signals
        self._held, self._slots = AsyncExitStack(), asyncio.Semaphore(settings.concurrency)
        self._trials: dict[str, asyncio.Task[Controls | None]] = {}
        sandbox = self._held.push_async_exit(LazySandbox(settings))
        lean = self._held.push_async_exit(Lean(settings))
        models = cache(lambda: self._held.push_async_exit(Models(endpoints(), settings)))
        self._judge = Judge(registry, endpoints, models, sandbox, lean, settings.model)

    @property
    def is_stopping(self) -> bool:
        return bool(self._signals or self.fault)

    def add(self, loop: asyncio.AbstractEventLoop, item: GradeItem, judging: Judging) -> None:
        self.window.append(_Row(item, judging, loop.create_task(self._grade(item, judging))))

    async def oldest(self) -> list[tuple[GradeItem, Verdict]]:
        """Nothing, if that row was not graded."""
        verdict = await self.window[0].task
        item = self.window.popleft().item
        return [(item, verdict)] if verdict else []

    def finished(self) -> Iterator[tuple[GradeItem, Verdict]]:
        for item, _, task in self.window:
            if task.done() and not task.exception() and (verdict := task.result()):
                yield item, verdict

    async def close(self) -> None:
        tasks = [*(row.task for row in self.window), *self._trials.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._held.aclose()

    async def _grade(self, item: GradeItem, judging: Judging) -> Verdict | None:
        # A row keeps its slot to its end, so that the rows that have begun are the file's first.
        async with self._slots:
            if self.is_stopping:
                return None
            try:
                [judgement] = (await self._do(judging, items=[item], rules_only=True)).judgements
                if judgement.needs_model:
                    controls = await self._trial(judging)
                    if self.is_stopping:
                        return None
                    judged = await self._do(judging, items=[item], controls=controls)
                    [judgement] = judged.judgements
            except TriposError as error:
                self.fault = self.fault or error
                return None
        return judgement.verdict

    def _trial(self, judging: Judging) -> asyncio.Task[Controls | None]:
        if judging.judge not in self._trials:
            self._trials[judging.judge] = asyncio.create_task(self._try_controls(judging))
        return self._trials[judging.judge]

    async def _try_controls(self, judging: Judging) -> Controls | None:
        if not judging.grader.controls:
            return None
        problems = graders.control_problems(r.item for r in self.window if r.judging == judging)
        controls = (await self._do(judging, task="controls", items=problems)).controls
        for doubt in controls.doubts() if controls else ():
            self._warn(doubt)
        return controls

    async def _do(self, judging: Judging, **fields: object) -> Judged:
        blank = JudgeJob(ticket=Ticket(job="grade"), items=[], judging=judging)
        outcome = await self._judge.do(blank.model_copy(update=fields), voting=False)
        if isinstance(outcome, Blocked | Failed):
            raise TriposError(outcome.reason if isinstance(outcome, Blocked) else outcome.error)
        return outcome
