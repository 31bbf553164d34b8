"""An RQ worker that has many jobs of one queue in hand, and runs on a thread."""

import json
import math
import os
import socket
import threading
import time
from contextlib import suppress
from typing import Any, Protocol

import rq
from redis import RedisError
from rq import worker_registration
from rq.exceptions import DequeueTimeout
from rq.executions import Execution
from rq.serializers import JSONSerializer
from rq.suspension import is_suspended
from rq.worker import WorkerStatus

from tripos.broker.redis.link import BLOCK_SECONDS, Link
from tripos.broker.redis.queues import name_of
from tripos.broker.redis.slots import Slots
from tripos.schema.jobs import Queue
from tripos.schema.status import WorkerInfo

_SUSPENDED_SECONDS = 0.25
_EXECUTION_SECONDS = 90
"""How long `rq info` counts a job as executing after it was last renewed."""


class Process(Protocol):
    """The worker process that a worker belongs to."""

    link: Link
    lease: float
    slots: Slots
    beating: threading.Lock

    def describe(self) -> WorkerInfo: ...

    def needs(self, worker: "QueueWorker") -> bool: ...

    def wait_for_room(self, queue: Queue) -> bool: ...

    def take(self, worker: "QueueWorker", record: rq.job.Job) -> bool: ...


class _Job(rq.job.Job):
    @property  # type: ignore[misc]
    def func_name(self) -> str:
        """RQ names the function in its process's title, and would fail on an unreadable job."""
        return "tripos"


class QueueWorker(rq.SimpleWorker):
    """Its record in Redis is the only sign of life. It expires a lease after the last `renew`."""

    job_class = _Job

    def __init__(self, process: Process, queue: Queue, name: str) -> None:
        super().__init__(
            [name_of(queue)],
            name=name,
            connection=process.link.redis,
            serializer=JSONSerializer,
            prepare_for_work=False,
        )
        self.hostname, self.pid = socket.gethostname(), os.getpid()
        self.queue, self._process = queue, process
        self.used_at = self._executions_renewed_at = time.monotonic()
        self._suspended = self._began_last = False

    def renew(self, pipeline: Any) -> None:
        """The whole record is written each time, since Redis may have lost it."""
        if self.birth_date is None:
            return
        jobs = self._process.slots.jobs(self.queue)
        idle = WorkerStatus.SUSPENDED if self._suspended else WorkerStatus.IDLE
        ours = {"info": self._process.describe().model_dump_json(), "jobs": json.dumps(jobs)}
        super().heartbeat(math.ceil(self._process.lease), pipeline)
        pipeline.hset(self.key, mapping=self.serialize() | ours)
        pipeline.pexpire(self.key, math.ceil(1000 * self._process.lease))
        self.set_state(WorkerStatus.BUSY if jobs else idle, pipeline)
        worker_registration.register(self, pipeline)
        if time.monotonic() - self._executions_renewed_at > _EXECUTION_SECONDS / 3:
            self._executions_renewed_at = time.monotonic()
            for each in list(self.executions.values()):
                each.heartbeat(each.job.started_job_registry, _EXECUTION_SECONDS, pipeline)

    def begin(self, record: rq.job.Job) -> Execution:
        self.prepare_job_execution(record, remove_from_intermediate_queue=True)
        return self.prepare_execution(record)

    def end(self, record: rq.job.Job, execution: Execution | None = None) -> None:
        """The job has published its own result, if it has one, so nothing of it is kept."""
        with self.connection.pipeline() as pipeline:
            if execution:
                self.cleanup_execution(record, pipeline, execution)
                self.increment_successful_job_count(pipeline)
            else:
                pipeline.lrem(self.queues[0].intermediate_queue_key, 1, record.id)
            pipeline.delete(record.key, record.execution_registry.key)
            pipeline.execute()

    # The rest is called by RQ's `work`, which must not end for a fault of Redis.

    def dequeue_job_and_maintain_ttl(
        self, timeout: int | None, max_idle_time: int | None = None
    ) -> tuple[rq.job.Job, rq.Queue] | None:
        while self._process.needs(self):
            if not self._process.wait_for_room(self.queue):
                continue
            try:
                # A job that began has just seen for itself that RQ is not suspended.
                self._suspended = not self._began_last and is_suspended(self.connection)
                self._began_last = False
                if self._suspended:
                    time.sleep(_SUSPENDED_SECONDS)
                elif found := self.queue_class.dequeue_any(
                    self.queues, BLOCK_SECONDS, self.connection, self.job_class, self.serializer
                ):
                    return found
            except DequeueTimeout:
                pass
            except RedisError:
                time.sleep(BLOCK_SECONDS)
        return None

    def execute_job(self, job: rq.job.Job, queue: rq.Queue) -> None:
        self.used_at = time.monotonic()
        self._began_last = self._process.take(self, job)

    def run_maintenance_tasks(self) -> None:
        with suppress(RedisError):
            super().run_maintenance_tasks()  # type: ignore[no-untyped-call]

    def register_birth(self) -> None:
        super().register_birth()  # type: ignore[no-untyped-call]
        with self.connection.pipeline() as pipeline:
            self.renew(pipeline)
            pipeline.execute()

    def register_death(self) -> None:
        with self._process.beating:
            self.birth_date = None
        super().register_death()  # type: ignore[no-untyped-call]

    def get_heartbeat_ttl(self, job: rq.job.Job, working_time: float = 0.0) -> int:
        return _EXECUTION_SECONDS

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """RQ's own timing would leave a dead worker listed for minutes."""

    def check_for_suspension(self, burst: bool) -> None:
        """Done while listening, in waits that a stop can end."""

    def subscribe(self) -> None:
        """RQ's commands signal a process, and this worker is only a thread."""

    def _install_signal_handlers(self) -> None:
        """Only the main thread may. This is the one private name of RQ's that Tripos uses."""

    @property
    def connection_timeout(self) -> int:
        return BLOCK_SECONDS
