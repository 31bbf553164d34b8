"""The one interface between the API and its workers."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from tripos.schema.errors import TriposError
from tripos.schema.jobs import Blame, Job, Lane, Outcome, Result
from tripos.schema.status import Status, WorkerInfo

Handler = Callable[[Job], Awaitable[Outcome]]


class BrokerDown(TriposError):
    """The queue cannot be reached just now. Every call is safe to repeat."""


class Delivery(NamedTuple):
    receipt: str
    result: Result


def serving(workers: Iterable[WorkerInfo], lane: Lane) -> list[WorkerInfo]:
    """The workers that take a lane's jobs: those that name its model, or else any that could
    call it. So a GPU host's model is not sent to a provider that has never heard of it."""
    able = [worker for worker in workers if worker.role == lane.role and not worker.draining]
    if not lane.model:
        return able
    able = [worker for worker in able if worker.only is None or lane.model in worker.only]
    ours = [worker for worker in able if not worker.stock]
    named = [w for w in ours if w.only is not None or lane.model in (w.model, *w.models)]
    return (named or [w for w in ours if w.any_model]) + [w for w in able if w.stock]


def slots(status: Status, lane: Lane) -> int:
    return sum(worker.slots for worker in serving(status.workers, lane))


class Broker(Protocol):
    """A job is started at most once, and its results are delivered at least once, in order.
    Sending work again, under a new ticket, is the dispatcher's business."""

    shared: bool
    """Whether the workers are other processes, so that work goes on when this one ends."""

    async def send(self, jobs: Sequence[Job], *, urgent: bool = False) -> None:
        """Queue each job in its lane, at the front if `urgent`."""

    async def withdraw(self, job_ids: Collection[str]) -> set[str]:
        """Take back those that no worker has started, and say which they were."""

    async def abort(self, ids: Collection[str]) -> None:
        """End these jobs, and all jobs of these runs, at once and with no result."""

    async def missing(self, job_ids: Collection[str]) -> dict[str, Blame]:
        """Those that are neither queued nor held by a worker. A job that is missing because it
        has ended has its result among those that `receive` gives."""

    async def forget(self, job_ids: Collection[str]) -> None:
        """Remove what is left of jobs that are missing."""

    async def receive(self, limit: int, wait: float) -> list[Delivery]:
        """The oldest results, which come again until acknowledged. Waits up to `wait` for one."""

    async def acknowledge(self, deliveries: Sequence[Delivery]) -> None: ...

    async def ask(self, job: Job, timeout: float) -> Outcome:
        """Have a job done ahead of its lane's batch work, and wait for it. Raises `TimeoutError`.
        A job that is no longer waited for is aborted."""

    async def status(self) -> Status: ...

    async def work(self, worker: WorkerInfo, handler: Handler, stop: asyncio.Event) -> None:
        """Do up to `worker.slots` jobs of each lane at once, on this event loop. Once `stop` is
        set, finish those in hand and return; cancelling gives them back as `Returned`. A handler
        that raises gives `Failed`."""

    async def pace(self, key: str, per_minute: float) -> None:
        """Wait until one more request under `key` keeps all workers within `per_minute`."""

    async def close(self) -> None: ...
