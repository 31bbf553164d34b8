"""The one interface between the API and its workers."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tripos.broker.images import ImageCache
from tripos.broker.pacing import Pacer
from tripos.schema.errors import TriposError
from tripos.schema.jobs import Held, Job, Outcome, Progress, Queue, Result, Returned, Suspicion
from tripos.schema.status import Status, WorkerInfo

Handler = Callable[[Job], Awaitable[Outcome]]

GROUP_BYTES = 8 * 2**20
"""No more results join a group once it is this large, since storing a group makes copies of it."""


class BrokerDown(TriposError):
    """The queue cannot be reached just now. Every call is safe to repeat."""


class Delivery(NamedTuple):
    receipt: str
    result: Result
    size: int
    """Roughly, in bytes."""


def is_full(deliveries: Sequence[Delivery], limit: int) -> bool:
    """Whether `receive` may have left results behind."""
    return len(deliveries) >= limit or sum(each.size for each in deliveries) >= GROUP_BYTES


def serving(workers: Iterable[WorkerInfo], queue: Queue) -> list[WorkerInfo]:
    """The workers that take a queue's jobs: those that name its model, or else any that could
    call it. So a GPU host's model is not sent to a provider that has never heard of it."""
    able = [worker for worker in workers if worker.role == queue.role and not worker.draining]
    if not queue.model:
        return able
    able = [worker for worker in able if worker.only is None or queue.model in worker.only]
    ours = [worker for worker in able if not worker.stock]
    named = [w for w in ours if w.only is not None or queue.model in (w.model, *w.models)]
    return (named or [w for w in ours if w.any_model]) + [w for w in able if w.stock]


def slots(status: Status, queue: Queue) -> int:
    return sum(worker.slots for worker in serving(status.workers, queue))


class Broker(Pacer, ABC):
    """A job is started at most once, and its results are delivered at least once, in order.
    Sending work again, under a new ticket, is the dispatcher's business."""

    shared: bool
    """Whether the workers are other processes, so that work goes on when this one ends."""

    def __init__(self, lease: float) -> None:
        super().__init__()
        self.images = ImageCache()
        """The pictures that jobs name by hash."""
        self._lease, self._name = lease, secrets.token_hex(8)
        self._askers: dict[str, asyncio.Future[Outcome | Returned]] = {}

    @abstractmethod
    async def send(self, jobs: Sequence[Job], *, urgent: bool = False) -> None:
        """Put each job in its queue, at the front if `urgent`."""

    @abstractmethod
    async def withdraw(self, job_ids: Collection[str]) -> set[str]:
        """Take back those that no worker has started, and say which they were."""

    @abstractmethod
    async def abort(self, ids: Collection[str]) -> None:
        """End these jobs, and all jobs of these runs, at once and with no result."""

    @abstractmethod
    async def missing(self, job_ids: Collection[str]) -> dict[str, Suspicion]:
        """Those that are neither queued nor held by a worker. A job that is missing because it
        has ended has its result among those that `receive` gives."""

    @abstractmethod
    async def forget(self, job_ids: Collection[str]) -> None:
        """Remove what is left of jobs that are missing."""

    @abstractmethod
    async def receive(self, limit: int, wait: float) -> list[Delivery]:
        """The oldest results, which come again until acknowledged: `limit` of them, or fewer if
        they reach `GROUP_BYTES`. Waits up to `wait` for one."""

    @abstractmethod
    async def acknowledge(self, deliveries: Sequence[Delivery]) -> None: ...

    @abstractmethod
    async def status(self) -> Status: ...

    @abstractmethod
    async def work(self, worker: WorkerInfo, handler: Handler, stop: asyncio.Event) -> None:
        """Do up to `worker.slots` jobs of each queue at once, on this event loop. Once `stop` is
        set, finish those in hand and return; cancelling gives them back as `Returned`. A handler
        that raises gives `Failed`."""

    @abstractmethod
    async def close(self) -> None: ...

    async def ask(self, job: Job, timeout: float) -> Outcome:
        """Have a job done ahead of its queue's batch work, and wait for it. Raises `TimeoutError`.
        A job that is no longer waited for is aborted."""
        ticket = job.ticket.model_copy(update={"reply_to": self._name})
        async with asyncio.timeout(timeout):
            while True:
                outcome = await self._ask_once(job.model_copy(update={"ticket": ticket}))
                if not isinstance(outcome, Returned):
                    return outcome
                if failure := outcome.failure(ticket.strikes):
                    return failure
                anew = {"job": secrets.token_hex(10), "strikes": outcome.strikes(ticket.strikes)}
                ticket = ticket.model_copy(update=anew)

    async def _ask_once(self, job: Job) -> Outcome | Returned:
        job_id, was_missing = job.ticket.job, False
        answer = self._askers[job_id] = asyncio.Future[Outcome | Returned]()
        try:
            await self.send([job], urgent=True)
            while not (await asyncio.wait([answer], timeout=min(self._lease / 4, 2)))[0]:
                suspicion = (await self.missing([job_id])).get(job_id)
                if suspicion and was_missing and not answer.done():
                    await self.forget([job_id])
                    return Returned(suspicion=suspicion)
                was_missing = suspicion is not None
            return answer.result()
        except asyncio.CancelledError:
            # Shielded, because a caller that waits for many may cancel each of them twice.
            await asyncio.shield(self._abort_if_possible(job_id))
            raise
        finally:
            del self._askers[job_id]

    async def _abort_if_possible(self, job_id: str) -> None:
        with suppress(BrokerDown):
            await self.abort([job_id])

    def _answer(self, result: Result) -> None:
        """Pass on a result whose ticket has a `reply_to`."""
        answer, outcome = self._askers.get(result.ticket.job), result.outcome
        if answer and not answer.done() and not isinstance(outcome, Progress | Held):
            answer.set_result(outcome)
