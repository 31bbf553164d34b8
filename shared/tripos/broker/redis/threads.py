"""RQ's workers as threads: one for each job in hand, and a few that listen for the next."""

import itertools
import logging
import math
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import rq
from redis import RedisError
from rq import worker_registration
from rq.exceptions import DequeueTimeout, DeserializationError
from rq.executions import Execution
from rq.serializers import JSONSerializer
from rq.timeouts import BaseDeathPenalty
from rq.worker import WorkerStatus

from tripos.broker.redis.link import BLOCK_SECONDS, Link
from tripos.broker.redis.queues import name_of
from tripos.schema.jobs import RULES, Lane

log = logging.getLogger(__name__)

_IDLE_SECONDS = 60
_LISTENERS = 4
_REGISTRY_SLACK_SECONDS = 60
"""RQ's registry is timed by the hosts' clocks, so it expires well after the worker's heartbeat."""
_numbers = itertools.count(1)


class Process(Protocol):
    """The worker process that the threads belong to."""

    name: str
    lease: float
    link: Link

    @property
    def taking(self) -> bool: ...

    def perform(self, record: rq.job.Job, payload: object) -> None: ...


class WorkerThreads:
    """The threads of one lane. It grows to `slots` with the work, and shrinks when idle."""

    def __init__(self, process: Process, lane: Lane, slots: int) -> None:
        self.process, self.lane, self._slots = process, lane, slots
        self.open = True
        self.kept = False
        """Whether a thread goes on listening when there has been no work for long."""
        self.workers: set[ThreadWorker] = set()
        # Redis serves the longest waiter, so with few listeners each, processes take turns.
        # The rules use a whole core, so their jobs must be spread most evenly.
        self.listening = threading.Semaphore(1 if lane == RULES else _LISTENERS)
        self._idle: set[ThreadWorker] = set()
        self._used_at = time.monotonic()
        self._lock = threading.Lock()

    def grow(self) -> None:
        """See that a thread is free for the next job, if there is a slot for it."""
        with self._lock:
            if not self.open or self._idle or len(self.workers) >= self._slots:
                return
            worker = ThreadWorker(self)
            self.workers.add(worker)
            self._idle.add(worker)
            self._used_at = time.monotonic()
        threading.Thread(target=self._run, args=(worker,), daemon=True).start()

    def occupy(self, worker: "ThreadWorker") -> None:
        with self._lock:
            self._idle.discard(worker)
            self._used_at = time.monotonic()
        self.grow()

    def keeps(self, worker: "ThreadWorker") -> bool:
        """Whether a thread that has no job should wait for one."""
        with self._lock:
            self._idle.discard(worker)
            wanted = time.monotonic() - self._used_at < _IDLE_SECONDS
            if self.open and (wanted or (self.kept and not self._idle)):
                self._idle.add(worker)
            return worker in self._idle

    def _run(self, worker: "ThreadWorker") -> None:
        try:
            with suppress(RedisError):  # Another thread is started once Redis is back.
                worker.work(logging_level="WARNING")
        finally:
            with self._lock:
                self.workers.discard(worker)
                self._idle.discard(worker)


class _NoPenalty(BaseDeathPenalty):
    """A job has no time limit as a whole: its calls and snippets each have their own."""

    def setup_death_penalty(self) -> None:
        pass

    def cancel_death_penalty(self) -> None:
        pass


class _Job(rq.job.Job):
    """Whatever function it names, it is handed to this process's handler: nothing is imported."""

    handle: Callable[[rq.job.Job, object], None]

    def _deserialize_data(self) -> None:
        try:
            super()._deserialize_data()  # type: ignore[no-untyped-call]
        except DeserializationError:
            self._func_name, self._instance, self._args, self._kwargs = "unreadable", None, (), {}

    def _execute(self) -> None:
        self.handle(self, next(iter(self.args), None))


class ThreadWorker(rq.SimpleWorker):
    """Signals and heartbeats are its process's business."""

    death_penalty_class = _NoPenalty
    job_class = _Job

    def __init__(self, pool: WorkerThreads) -> None:
        self._pool, self._process = pool, pool.process
        super().__init__(
            [name_of(pool.lane)],
            name=f"{pool.process.name}.{next(_numbers)}",
            connection=pool.process.link.redis,
            serializer=JSONSerializer,
            prepare_for_work=False,
        )
        self.hostname, self.pid = socket.gethostname(), os.getpid()

    def renew(self, pipeline: Any, *, anew: bool = False) -> None:
        """The heartbeats of this worker and its job. `anew` also tells Redis who it is."""
        if self.birth_date is None:
            return
        if anew:
            pipeline.hset(self.key, mapping=self.serialize() | {"state": self.get_state()})
            worker_registration.register(self, pipeline)
        super().heartbeat(math.ceil(self._process.lease), pipeline)
        for execution in list(self.executions.values()):
            job = execution.job
            execution.heartbeat(job.started_job_registry, self.get_heartbeat_ttl(job), pipeline)

    def register_birth(self) -> None:
        super().register_birth()  # type: ignore[no-untyped-call]
        self.connection.expire(self.key, math.ceil(self._process.lease))

    def register_death(self) -> None:
        self.birth_date = None
        super().register_death()  # type: ignore[no-untyped-call]

    def get_heartbeat_ttl(self, job: rq.job.Job, working_time: float = 0.0) -> int:
        return math.ceil(self._process.lease) + _REGISTRY_SLACK_SECONDS

    def check_for_suspension(self, burst: bool) -> None:
        """Done while listening, in waits that a stop can end."""

    def dequeue_job_and_maintain_ttl(
        self, timeout: int | None, max_idle_time: int | None = None
    ) -> tuple[rq.job.Job, rq.Queue] | None:
        """`None` ends the thread."""
        if not self._pool.keeps(self):
            return None
        with self._pool.listening, suppress(RedisError):
            while self._pool.keeps(self):
                if not self._process.taking:
                    time.sleep(0.05)
                    continue
                with suppress(DequeueTimeout):
                    if found := self.queue_class.dequeue_any(
                        self.queues,
                        BLOCK_SECONDS,
                        connection=self.connection,
                        job_class=self.job_class,
                        serializer=self.serializer,
                    ):
                        self._pool.occupy(self)
                        return found
        return None

    def execute_job(self, job: rq.job.Job, queue: rq.Queue) -> None:
        assert isinstance(job, _Job)
        job.handle = self._process.perform
        try:
            self.perform_job(job, queue, self.prepare_execution(job))
        except RedisError:
            self._stop_requested = True

    def handle_job_success(
        self, job: rq.job.Job, queue: rq.Queue, started_job_registry: object, execution: Execution
    ) -> None:
        """The job has published its own result, and its record may already have been removed."""
        with self.connection.pipeline() as pipeline:
            self.cleanup_execution(job, pipeline, execution)
            self.increment_successful_job_count(pipeline)
            self.set_state(WorkerStatus.IDLE, pipeline)
            pipeline.delete(job.key, job.execution_registry.key)
            pipeline.execute()

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        pass

    def subscribe(self) -> None:
        pass

    def _install_signal_handlers(self) -> None:
        pass

    @property
    def should_run_maintenance_tasks(self) -> bool:
        return False

    @property
    def connection_timeout(self) -> int:
        return BLOCK_SECONDS
