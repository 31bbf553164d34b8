"""A worker's jobs in hand, the same for both brokers: their steps, their waits and their ends."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Protocol

from pydantic import JsonValue

from tripos.broker import progress
from tripos.broker.base import BrokerDown, Handler
from tripos.broker.images import ImagesGone
from tripos.runtime.logs import redact
from tripos.schema.jobs import (
    Failed,
    Job,
    Outcome,
    Progress,
    Result,
    Returned,
    Solved,
)
from tripos.schema.status import Wait, WorkerInfo
from tripos.schema.usage import Usage

log = logging.getLogger(__name__)

_LINGER_SECONDS = 0.05
"""How long a step is kept back in case the job's outcome follows, which makes it needless."""
_RETRY_SECONDS = 0.25
_UNWIND_SECONDS = 2


class Publisher(Protocol):
    """Where a worker's results go."""

    async def publish(self, result: Result) -> None:
        """Return once the result would outlive this process. May raise `BrokerDown`."""


class Runner:
    def __init__(self, worker: WorkerInfo, handler: Handler, publisher: Publisher) -> None:
        self._worker, self._handler, self._publisher = worker, handler, publisher
        self._held: dict[str, _Execution] = {}

    def start(self, job: Job) -> asyncio.Task[None]:
        """The task ends once the outcome is published, and is cancelled if the job is aborted."""
        execution = _Execution(job, self._publisher)
        self._held[job.ticket.job] = execution
        execution.task = asyncio.create_task(self._run(execution))
        execution.task.add_done_callback(lambda _: self._held.pop(job.ticket.job, None))
        execution.task.add_done_callback(lambda _: execution.forget())
        return execution.task

    def abort(self, ids: Collection[str]) -> None:
        """Of jobs or of runs."""
        for each in self._held.values():
            if (each.ticket.job in ids or each.ticket.run in ids) and not each.task.cancelling():
                _cancel(each.task)

    def give_back(self) -> tuple[list[Result], list[asyncio.Task[None]]]:
        """Cancel all. Gives the results that are still to publish, and the tasks to wait for."""
        held = list(self._held.values())
        wanted = [each for each in held if not each.task.cancelling() and not each.task.done()]
        for each in wanted:
            _cancel(each.task)
        return [r for each in wanted for r in each.unpublished()], [each.task for each in held]

    # The next two may be used from any thread.

    def jobs(self) -> list[Job]:
        return [each.job for each in list(self._held.values())]

    def describe(self, *, draining: bool) -> WorkerInfo:
        held, by_run = list(self._held.values()), defaultdict(list)
        for each in held:
            if each.ticket.run:
                by_run[each.ticket.run].append(each.wait)
        runs = {run: _common_wait(waits) for run, waits in by_run.items()}
        state = {"busy": len(held), "draining": draining, "runs": runs}
        return self._worker.model_copy(update=state)

    async def _run(self, execution: "_Execution") -> None:
        try:
            with progress.listening(execution):
                outcome = await _handle(self._handler, execution.job)
            await execution.finish(outcome)
        finally:
            execution.close()


class _Execution:
    """One job in hand. It is the `progress.Listener` of its handler."""

    task: asyncio.Task[None]

    def __init__(self, job: Job, publisher: Publisher) -> None:
        self.job, self.ticket, self._publisher = job, job.ticket, publisher
        self.wait: tuple[float, str] | None = None
        self._steps: list[JsonValue] = []
        self._first, self._usage = 0, Usage()
        self._paid_until = 0
        """The number of the job's steps, up to the last one that was paid for."""
        self._outcome: Outcome | Returned | None = None
        self._publishing = asyncio.Lock()
        self._soon: asyncio.Task[None] | None = None

    def record_step(self, entry: JsonValue, usage: Usage) -> None:
        if self.ticket.reply_to or self._outcome or self.task.done():
            return
        self._steps.append(entry)
        self._usage += usage
        if usage.executions and not usage.calls:
            return  # Code can be run again for nothing, so this step goes with the next reply.
        self._paid_until = self._first + len(self._steps)
        if self._soon is None or self._soon.done():
            self._soon = asyncio.create_task(self._publish_soon())

    async def steps_stored(self) -> None:
        with suppress(BrokerDown):  # The chats go on through an outage.
            await self._publish_steps()

    def waiting(self, reason: str | None) -> None:
        since = self.wait[0] if self.wait else time.monotonic()
        self.wait = None if reason is None else (since, reason)

    async def finish(self, outcome: Outcome | Returned) -> None:
        self._outcome, self.wait = outcome, None
        self.close()
        for result in self.unpublished():
            while True:
                with suppress(BrokerDown):
                    await self._publisher.publish(result)
                    break
                await asyncio.sleep(_RETRY_SECONDS)

    def unpublished(self) -> list[Result]:
        last = Result(ticket=self.ticket, outcome=self._outcome or Returned())
        wanted = self._steps and not isinstance(self._outcome, Solved)
        return [self._progress(), last] if wanted else [last]

    def close(self) -> None:
        if self._soon:
            self._soon.cancel()

    def forget(self) -> None:
        """A connection that the job opened keeps its context, and so this object, for long."""
        self._outcome, self._steps = None, []

    def _progress(self) -> Result:
        # Unchecked, since steps are long. A default here would cost more than the check.
        made = Progress.model_construct(
            first=self._first, steps=self._steps[:], usage=self._usage, blobs=[]
        )
        return Result(ticket=self.ticket, outcome=made)

    async def _publish_steps(self) -> None:
        async with self._publishing:
            if self._first < self._paid_until:
                count = len(self._steps)
                await self._publisher.publish(self._progress())
                del self._steps[:count]
                self._first += count

    async def _publish_soon(self) -> None:
        await asyncio.sleep(_LINGER_SECONDS)
        while self._first < self._paid_until:
            try:
                await self._publish_steps()
            except BrokerDown:
                await asyncio.sleep(_RETRY_SECONDS)


def _cancel(task: asyncio.Task[None]) -> None:
    """Until it ends: an HTTP client can swallow a cancellation that comes while it connects."""
    if task.cancel():
        task.get_loop().call_later(_UNWIND_SECONDS, _cancel, task)


def _common_wait(waits: list[tuple[float, str] | None]) -> Wait | None:
    if None in waits:
        return None
    since, reason = max(wait for wait in waits if wait)
    return Wait(jobs=len(waits), seconds=round(time.monotonic() - since, 1), reason=reason)


async def _handle(handler: Handler, job: Job) -> Outcome | Returned:
    ticket = job.ticket
    about = {"run": ticket.run, "attempt": ticket.attempts, "job": ticket.job}
    task = asyncio.current_task()
    assert task is not None
    outcome: Outcome | Returned
    try:
        outcome = await handler(job)
    except ImagesGone:
        outcome = Returned()
    except (Exception, asyncio.CancelledError, SystemExit) as error:
        # A handler can leak the cancellation of a task of its own; only ours abandons the job.
        if not task.cancelling():
            log.exception("the %s raised an error", job.role, extra=about)
        outcome = Failed(error=redact(f"{type(error).__name__}: {error}"))
    # What a handler makes of being cancelled is no outcome: it could be half a chat.
    if task.cancelling():
        raise asyncio.CancelledError
    log.info("job ended: %s", outcome.kind, extra=about)
    return outcome
