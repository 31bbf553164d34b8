"""The in-process broker, with which a laptop needs no server. Its callers share one event loop."""

import asyncio
import itertools
import math
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from pydantic import JsonValue

from tripos.broker.base import GROUP_BYTES, Broker, Delivery, Handler, serving
from tripos.broker.runner import Runner
from tripos.schema.jobs import Failed, Job, Judged, Progress, Queue, Result, Solved, Suspicion
from tripos.schema.status import Status, WorkerInfo

_LOOK_SECONDS = 1
"""How often an idle worker looks at the queues, in case it has come to serve another model."""


@dataclass(eq=False)
class _Worker:
    info: WorkerInfo
    runner: Runner
    stop: asyncio.Event
    busy: Counter[Queue] = field(default_factory=Counter)
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    def free(self, queue: Queue, _: object) -> None:
        self.busy[queue] -= 1
        self.woken.set()


class MemoryBroker(Broker):
    shared = False

    def __init__(self) -> None:
        super().__init__(lease=math.inf)
        self._queues: defaultdict[Queue, OrderedDict[str, Job]] = defaultdict(OrderedDict)
        self._workers: list[_Worker] = []
        self._results: dict[str, tuple[Result, asyncio.Event]] = {}
        self._receipts = itertools.count()
        self._arrived = asyncio.Event()

    async def send(self, jobs: Sequence[Job], *, urgent: bool = False) -> None:
        held = self._held()
        for job in reversed(jobs) if urgent else jobs:
            if job.ticket.job not in held and job.ticket.job not in self._queues[job.queue]:
                self._put(job, front=urgent)

    async def withdraw(self, job_ids: Collection[str]) -> set[str]:
        queues = self._queues.values()
        return {job for job in job_ids for waiting in queues if waiting.pop(job, None)}

    async def abort(self, ids: Collection[str]) -> None:
        queued = [job.ticket for waiting in self._queues.values() for job in waiting.values()]
        await self.withdraw([each.job for each in queued if each.job in ids or each.run in ids])
        for worker in self._workers:
            worker.runner.abort(ids)

    async def missing(self, job_ids: Collection[str]) -> dict[str, Suspicion]:
        present = self._held().union(*self._queues.values())
        return {job: "none" for job in job_ids if job not in present}

    async def forget(self, job_ids: Collection[str]) -> None:
        """A job that is missing from memory has left nothing behind."""

    async def receive(self, limit: int, wait: float) -> list[Delivery]:
        if not self._results and wait > 0:
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._arrived.wait()
        deliveries, room = [], GROUP_BYTES
        for receipt, (result, _) in itertools.islice(self._results.items(), limit):
            deliveries.append(Delivery(receipt, result, size := _size(result)))
            if (room := room - size) <= 0:
                break
        return deliveries

    async def acknowledge(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            if entry := self._results.pop(delivery.receipt, None):
                entry[1].set()

    async def status(self) -> Status:
        depths = {"solver": 0, "judge": 0, "results": len(self._results)}
        for queue, waiting in self._queues.items():
            depths[queue.role] += len(waiting)
        workers = [each.runner.describe(draining=each.stop.is_set()) for each in self._workers]
        return Status(workers=workers, queues=depths)

    async def work(self, worker: WorkerInfo, handler: Handler, stop: asyncio.Event) -> None:
        me = _Worker(worker, Runner(worker, handler, self), stop)
        self._workers.append(me)
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: me.woken.set())
        try:
            while not stop.is_set() or me.busy.total():
                me.woken.clear()
                self._fill(me)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await me.woken.wait()
        finally:
            stopping.cancel()
            self._workers.remove(me)
            results, tasks = me.runner.give_back()
            for result in results:
                self._deliver(result)
            if tasks:
                await asyncio.wait(tasks)

    async def publish(self, result: Result) -> None:
        """Only the database outlives this process, so a chat waits for it. A verdict does not."""
        stored = self._deliver(result)
        if not isinstance(result.outcome, Judged):
            await stored.wait()

    async def close(self) -> None:
        self.images.close()

    def _held(self) -> set[str]:
        return {job.ticket.job for worker in self._workers for job in worker.runner.jobs()}

    def _put(self, job: Job, *, front: bool) -> None:
        waiting = self._queues[job.queue]
        waiting[job.ticket.job] = job
        waiting.move_to_end(job.ticket.job, last=not front)
        for worker in self._workers:
            if worker.info.role == job.role:
                worker.woken.set()

    def _fill(self, worker: _Worker) -> None:
        taking = [each.info for each in self._workers if not each.stop.is_set()]
        for queue, waiting in self._queues.items():
            if waiting and any(info is worker.info for info in serving(taking, queue)):
                while waiting and worker.busy[queue] < worker.info.slots:
                    worker.busy[queue] += 1
                    task = worker.runner.start(waiting.popitem(last=False)[1])
                    task.add_done_callback(partial(worker.free, queue))

    def _deliver(self, result: Result) -> asyncio.Event:
        """Gives an event that is set once the result needs nothing more."""
        stored = asyncio.Event()
        if result.ticket.reply_to:
            self._answer(result)
            stored.set()
        else:
            self._results[str(next(self._receipts))] = result, stored
            self._arrived.set()
        return stored


def _size(result: Result) -> int:
    """Of its texts, which alone can be long."""
    if isinstance(outcome := result.outcome, Solved | Failed):
        parts = (part for message in outcome.messages for part in message.parts)
        return sum(len(part.text) for part in parts if part.type in ("text", "reasoning"))
    return _characters(outcome.steps) if isinstance(outcome, Progress) else 0


def _characters(value: JsonValue) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, dict):
        return sum(map(_characters, value.values()))
    return sum(map(_characters, value)) if isinstance(value, list) else 0
