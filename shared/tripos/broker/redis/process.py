"""A worker process on Redis: an RQ worker for each queue, and one event loop for their jobs."""

import asyncio
import itertools
import logging
import math
import secrets
import threading
import time
from contextlib import suppress

import rq
from redis import RedisError
from redis.exceptions import AuthenticationError, NoPermissionError

from tripos.broker.base import BrokerDown, Handler, serving
from tripos.broker.redis import queues
from tripos.broker.redis.link import ABORTED, DRAINING, Link
from tripos.broker.redis.monitor import read_workers
from tripos.broker.redis.publisher import RedisPublisher
from tripos.broker.redis.slots import Slots
from tripos.broker.redis.worker import QueueWorker
from tripos.broker.runner import Runner
from tripos.schema.jobs import Held, Job, Queue, Result, solving_queue
from tripos.schema.status import WorkerInfo

log = logging.getLogger(__name__)

_BEAT_SECONDS = 0.25
_LOOK_SECONDS = 0.05
_HUNG_LEASES = 10
"""A worker whose event loop stands still for this many leases lets its jobs go."""
_RETURN_SECONDS = 2
"""After a silence, how long the dispatcher gets to withdraw the copies of the jobs in hand."""
_IDLE_SECONDS = 60
_LEAVING_SECONDS = 2
_DRAINING_SECONDS = 86400


class WorkerProcess:
    def __init__(
        self, link: Link, lease: float, info: WorkerInfo, handler: Handler, stop: asyncio.Event
    ) -> None:
        # A restarted container has the same host name and process id as its dead predecessor.
        self._name = f"{queues.OUR_WORKERS}{info.name}-{secrets.token_hex(4)}"
        self.link, self.lease, self.slots = link, lease, Slots(info.slots)
        self.beating = threading.Lock()
        self._info, self._stop, self._abandoned = info, stop, False
        self._publisher = RedisPublisher(link)
        self._runner = Runner(info, handler, self._publisher)
        self._loop = asyncio.get_running_loop()
        self._workers: dict[Queue, QueueWorker] = {}
        self._numbers = itertools.count(1)
        self._served: set[Queue] = set()
        self._heard_at = self._loop_seen = time.monotonic()
        self._taking_from = -math.inf

    async def run(self) -> None:
        try:
            await self._join()
            # A thread, so that a slow import or a blocking strategy does not pass for a death.
            threading.Thread(target=self._keep_beating, daemon=True).start()
            await self._stop.wait()
            await self._workers_ended()
        finally:
            await self._leave()

    # The next four are called by RQ's workers, each on its own thread.

    def describe(self) -> WorkerInfo:
        return self._runner.describe(draining=self._is_ending())

    def needs(self, worker: QueueWorker) -> bool:
        if self.slots.jobs(worker.queue):
            return True
        recent = time.monotonic() - worker.used_at < _IDLE_SECONDS
        return not self._is_ending() and (recent or worker.queue in self._own_queues())

    def wait_for_room(self, queue: Queue) -> bool:
        """Waits only a moment, and says whether to take a job."""
        if not self._may_take(queue):
            time.sleep(_LOOK_SECONDS)
        return self.slots.wait_for_room(queue) and self._may_take(queue)

    def take(self, worker: QueueWorker, record: rq.job.Job) -> bool:
        """Hand a job to the event loop, and say whether it is to be done."""
        # If Redis fails here, the dispatcher finds the job missing.
        with suppress(BrokerDown, RedisError):
            if ticket := queues.ticket_of(record):
                alone = self.slots.occupy(worker.queue, ticket)
                if job := self._publisher.open(record, ticket, wanted=self._is_fit()):
                    if alone:
                        record.meta["alone"] = True
                        record.save_meta()  # type: ignore[no-untyped-call]
                    asyncio.run_coroutine_threadsafe(self._do(worker, record, job), self._loop)
                    return True
            worker.end(record)
        self.slots.release(record.id)
        return False

    async def _do(self, worker: QueueWorker, record: rq.job.Job, job: Job) -> None:
        try:
            with suppress(BrokerDown):
                execution = await self.link.call(lambda: worker.begin(record))
                if not self._abandoned:
                    await asyncio.wait([self._runner.start(job)])
                await self.link.call(lambda: worker.end(record, execution))
        finally:
            self.slots.release(record.id)

    def _own_queues(self) -> set[Queue]:
        """These are listened to even when idle, so the process is always listed."""
        role = self._info.role
        return {Queue(role), solving_queue(self._info.model)} if role == "solver" else {Queue(role)}

    def _is_ending(self) -> bool:
        return self._stop.is_set() or self._abandoned

    def _is_fit(self) -> bool:
        in_touch = self._taking_from <= time.monotonic() < self._heard_at + self.lease * 0.75
        return in_touch and not (self._is_ending() or self._publisher.down)

    def _may_take(self, queue: Queue) -> bool:
        return queue in self._served and self._is_fit()

    async def _join(self) -> None:
        try:
            await self.link.call(self.link.mark)  # A missing right shows now, not at the first job.
            await self.link.call(self._beat)
        except BrokerDown as error:
            if isinstance(error.__cause__, AuthenticationError | NoPermissionError):
                raise
            self._note_outage(error)

    async def _workers_ended(self) -> None:
        while self._workers:
            await asyncio.sleep(_LOOK_SECONDS)

    async def _leave(self) -> None:
        self._abandoned = True
        results, tasks = self._runner.give_back()
        with suppress(BrokerDown, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.link.call(lambda: self._publisher.write(results))
        if tasks:
            await asyncio.wait(tasks)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self._workers_ended()

    def _keep_beating(self) -> None:
        def see_loop() -> None:
            self._loop_seen = time.monotonic()

        while True:
            time.sleep(_BEAT_SECONDS)
            if self._abandoned or self._loop.is_closed():
                return
            try:
                self._loop.call_soon_threadsafe(see_loop)
                if time.monotonic() - self._loop_seen < _HUNG_LEASES * self.lease:
                    with self.link.reaching():
                        self._beat()
            except BrokerDown as error:
                self._note_outage(error)
            except Exception:
                log.exception("a heartbeat failed", extra={"worker": self._info.name})

    def _note_outage(self, error: BrokerDown) -> None:
        if not self._publisher.down:
            log.warning("%s Trying again.", error, extra={"worker": self._info.name})
        self._publisher.down = True

    def _beat(self) -> None:
        jobs = self._runner.jobs()
        ids = list({each for job in jobs for each in (job.ticket.job, job.ticket.run) if each})
        with self.beating, self.link.redis.pipeline() as pipeline:
            pipeline.smembers(rq.Queue.redis_queues_keys)
            pipeline.mget([ABORTED.format(each) for each in (*ids, self._name)])
            for worker in list(self._workers.values()):
                worker.renew(pipeline)
                if self._stop.is_set():
                    pipeline.set(DRAINING.format(worker.name), 1, ex=_DRAINING_SECONDS)
            queue_keys, aborted, *_ = pipeline.execute()
        if self._publisher.down or time.monotonic() - self._heard_at > self.lease * 0.75:
            self._return(jobs)
        self._heard_at = time.monotonic()
        if doomed := {each for each, flag in zip(ids, aborted, strict=False) if flag}:
            self._loop.call_soon_threadsafe(self._runner.abort, doomed)
        if not self._is_ending():
            self._start_workers([queues.name_in(key) for key in queue_keys])

    def _return(self, jobs: list[Job]) -> None:
        """Our jobs may have been given up and queued again, and we must not pay for them twice."""
        if self._publisher.down:
            log.info("Redis is back", extra={"worker": self._info.name})
        if chats := [job.ticket for job in jobs if job.role == "solver" and job.ticket.attempts]:
            self._taking_from = time.monotonic() + _RETURN_SECONDS
            self._publisher.write([Result(ticket=ticket, outcome=Held()) for ticket in chats])
        self._publisher.down = False

    def _start_workers(self, queue_names: list[str]) -> None:
        """One for each queue that is ours to serve and has work."""
        me, own = self.describe(), self._own_queues()
        others = {each.process: each.info for each in read_workers(self.link) if each.info}
        everyone = list((others | {self._name: me}).values())
        known = {*filter(None, map(queues.queue_of, queue_names)), *own}
        self._served = {queue for queue in known if any(w is me for w in serving(everyone, queue))}
        unheard = [queue for queue in self._served | own if queue not in self._workers]
        with self.link.pipeline() as pipeline:
            for queue in unheard:
                pipeline.llen(queues.open_queue(self.link, queues.name_of(queue)).key)
            depths = pipeline.execute()
        for queue, depth in zip(unheard, depths, strict=True):
            if depth or queue in own:
                self._workers[queue] = QueueWorker(
                    self, queue, f"{self._name}.{next(self._numbers)}"
                )
                threading.Thread(target=self._work, args=(queue,), daemon=True).start()

    def _work(self, queue: Queue) -> None:
        try:
            with suppress(RedisError):  # Another worker is started once Redis is back.
                self._workers[queue].work(logging_level="WARNING")
        finally:
            del self._workers[queue]
