"""A worker process on Redis: a pool of RQ's workers for each lane, and their heartbeat."""

import asyncio
import json
import logging
import math
import secrets
import threading
import time
from contextlib import suppress
from typing import Any

import rq
from redis import AuthenticationError
from rq.suspension import WORKERS_SUSPENDED
from rq.worker import WorkerStatus

from tripos.broker.base import BrokerDown, Handler, serving
from tripos.broker.redis import queues
from tripos.broker.redis.link import (
    ABORTED,
    BLAME,
    BLOCK_SECONDS,
    NOTE_SECONDS,
    PROCESS,
    PROCESSES,
    Link,
)
from tripos.broker.redis.outlet import RedisOutlet
from tripos.broker.redis.threads import ThreadWorker, WorkerThreads
from tripos.broker.runner import Runner
from tripos.schema.jobs import Held, Job, Lane, Result, solving_lane
from tripos.schema.status import WorkerInfo

log = logging.getLogger(__name__)

_BEAT_SECONDS = 0.25
_HUNG_LEASES = 10
"""A worker whose event loop stands still for this many leases lets its jobs go."""
_RETURN_SECONDS = 2
"""After a silence, how long the dispatcher gets to withdraw the copies of the jobs in hand."""
_CLEANING_SECONDS = 60


class WorkerProcess:
    def __init__(
        self, link: Link, lease: float, worker: WorkerInfo, handler: Handler, stop: asyncio.Event
    ) -> None:
        # A restarted container has the same host name and process id as its dead predecessor.
        self.name = f"{queues.OUR_WORKERS}{worker.name}-{secrets.token_hex(4)}"
        self.link, self.lease = link, lease
        self._worker, self._stop = worker, stop
        self._outlet = RedisOutlet(link)
        self._runner = Runner(worker, handler, self._outlet)
        self._loop = asyncio.get_running_loop()
        self._pools: dict[Lane, WorkerThreads] = {}
        self._beating, self._left = threading.Lock(), threading.Event()
        self._suspended = self._abandoned = False
        self._heard_at = self._loop_seen = self._cleaned_at = time.monotonic()
        self._renewed_at = self._taking_from = -math.inf
        self._excused: set[str] = set()

    async def run(self) -> None:
        try:
            await self._join()
            # A thread, so that a slow import or a blocking strategy does not pass for a death.
            threading.Thread(target=self._keep_beating, daemon=True).start()
            await self._stop.wait()
            await self._threads_ended()
        finally:
            await self._leave()

    @property
    def taking(self) -> bool:
        return self._fit() and not self._suspended and not self._runner.full

    def perform(self, record: rq.job.Job, payload: object) -> None:
        """Called by one of RQ's workers, which waits here while the event loop does the job."""
        with suppress(BrokerDown):  # The dispatcher finds the job missing.
            if job := self._outlet.open(record, payload, wanted=self._fit()):
                ended = threading.Event()
                self._loop.call_soon_threadsafe(self._start, job, ended)
                ended.wait()

    def _start(self, job: Job, ended: threading.Event) -> None:
        if self._abandoned:
            ended.set()
        else:
            self._runner.start(job).add_done_callback(lambda _: ended.set())

    def _fit(self) -> bool:
        now = time.monotonic()
        in_touch = self._taking_from <= now < self._heard_at + self.lease * 0.75
        return in_touch and not (self._stop.is_set() or self._abandoned or self._outlet.down)

    def _threads(self) -> list[ThreadWorker]:
        return [worker for pool in list(self._pools.values()) for worker in list(pool.workers)]

    async def _join(self) -> None:
        try:
            await self.link.call(self._beat)
        except BrokerDown as error:
            if isinstance(error.__cause__, AuthenticationError):
                raise
            self._note_outage(error)

    async def _threads_ended(self) -> None:
        while True:
            for pool in list(self._pools.values()):
                pool.open = False
            if not self._threads():
                return
            await asyncio.sleep(0.05)

    async def _leave(self) -> None:
        self._abandoned = True
        results, tasks = self._runner.give_back()

        def sign_off() -> None:
            with self._beating:
                self._left.set()
                self._outlet.write(results)
                self.link.redis.delete(PROCESS.format(self.name))
                self.link.redis.srem(PROCESSES, self.name)

        with suppress(BrokerDown, TimeoutError):
            async with asyncio.timeout(2 * BLOCK_SECONDS):
                await self.link.call(sign_off)
        self._left.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(2 * BLOCK_SECONDS):
                await self._threads_ended()
        if tasks:
            await asyncio.wait(tasks)

    def _keep_beating(self) -> None:
        def see_loop() -> None:
            self._loop_seen = time.monotonic()

        while not self._left.wait(_BEAT_SECONDS) and not self._loop.is_closed():
            try:
                self._loop.call_soon_threadsafe(see_loop)
                if time.monotonic() - self._loop_seen < _HUNG_LEASES * self.lease:
                    with self.link.reaching():
                        self._beat()
            except BrokerDown as error:
                self._note_outage(error)
            except Exception:
                log.exception("a heartbeat failed", extra={"worker": self._worker.name})

    def _note_outage(self, error: BrokerDown) -> None:
        if not self._outlet.down:
            log.warning("%s Trying again.", error, extra={"worker": self._worker.name})
        self._outlet.down = True

    def _beat(self) -> None:
        with self._beating:
            if self._left.is_set():
                return
            jobs, now = self._runner.jobs(), time.monotonic()
            ids = list({each for job in jobs for each in (job.ticket.job, job.ticket.run) if each})
            with self.link.redis.pipeline() as pipeline:
                pipeline.sadd(PROCESSES, self.name).smembers(PROCESSES)
                pipeline.smembers(rq.Queue.redis_queues_keys).exists(WORKERS_SUSPENDED)
                pipeline.mget([ABORTED.format(each) for each in (*ids, self.name)])
                me = self._describe(pipeline, jobs)
                unknown, processes, queue_keys, suspended, aborted, *_ = pipeline.execute()
            silence = time.monotonic() - self._heard_at
            was_silent = self._outlet.down or silence > self.lease * 0.75
            if was_silent:
                self._return(jobs)
            self._heard_at = time.monotonic()
            if was_silent or unknown or now - self._renewed_at > self.lease / 4:
                self._renew(anew=was_silent or bool(unknown))
            if doomed := {each for each, flag in zip(ids, aborted, strict=False) if flag}:
                self._loop.call_soon_threadsafe(self._runner.abort, doomed)
            self._show_suspension(bool(suspended))
            others = [name.decode() for name in processes if name.decode() != self.name]
            self._staff(me, others, [queues.name_in(key) for key in queue_keys])

    def _describe(self, pipeline: Any, jobs: list[Job]) -> WorkerInfo:
        me, key = self._runner.describe(draining=self._stop.is_set()), PROCESS.format(self.name)
        held = [job.ticket.job for job in jobs]
        pipeline.hset(key, mapping={"info": me.model_dump_json(), "jobs": json.dumps(held)})
        pipeline.pexpire(key, math.ceil(1000 * self.lease))
        if me.draining:
            # A worker that dies now has most likely been killed for taking too long to stop.
            for job in set(held) - self._excused:
                pipeline.set(BLAME.format(job), "none", ex=NOTE_SECONDS)
            self._excused.update(held)
        return me

    def _return(self, jobs: list[Job]) -> None:
        """Our jobs may have been given up and queued again, and we must not do them twice."""
        if self._outlet.down:
            log.info("Redis is back", extra={"worker": self._worker.name})
        if chats := [job.ticket for job in jobs if job.role == "solver" and job.ticket.attempts]:
            self._taking_from = time.monotonic() + _RETURN_SECONDS
            self._outlet.write([Result(ticket=ticket, outcome=Held()) for ticket in chats])
        self._outlet.down = False

    def _renew(self, *, anew: bool) -> None:
        self._renewed_at, threads = time.monotonic(), self._threads()
        with self.link.redis.pipeline() as pipeline:
            for worker in threads:
                worker.renew(pipeline, anew=anew)
            pipeline.execute()
        # An outage lets every job's entry expire, and the living must first renew theirs.
        if anew:
            self._cleaned_at = self._renewed_at
        elif self._renewed_at - self._cleaned_at > max(_CLEANING_SECONDS, self.lease):
            self._cleaned_at = self._renewed_at
            for worker in {each.queues[0].name: each for each in threads}.values():
                worker.clean_registries()  # type: ignore[no-untyped-call]

    def _show_suspension(self, suspended: bool) -> None:
        if suspended or self._suspended:
            state = WorkerStatus.SUSPENDED if suspended else WorkerStatus.IDLE
            for worker in self._threads():
                if not worker.executions and worker.birth_date and worker.get_state() != state:
                    worker.set_state(state)
        self._suspended = suspended

    def _staff(self, me: WorkerInfo, others: list[str], names: list[str]) -> None:
        """Listen on each queue that is ours to serve and has work."""
        kept = {Lane(me.role), solving_lane(me.model)}
        found = {*filter(None, map(queues.lane_of, names)), *kept, *self._pools}
        lanes = [lane for lane in found if lane.role == me.role]
        with self.link.pipeline() as pipeline:
            for lane in lanes:
                pipeline.llen(queues.open_queue(self.link, queues.name_of(lane)).key)
            for other in others:
                pipeline.hget(PROCESS.format(other), "info")
            replies = pipeline.execute()
        workers = [me, *map(WorkerInfo.model_validate_json, filter(None, replies[len(lanes) :]))]
        for lane, depth in zip(lanes, replies, strict=False):
            pool = self._pools.setdefault(lane, WorkerThreads(self, lane, me.slots))
            pool.open = not self._abandoned and any(w is me for w in serving(workers, lane))
            pool.kept = lane in kept
            if depth or pool.kept:
                pool.grow()
