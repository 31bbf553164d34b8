"""What Redis says of the workers, the queues and the jobs in flight. Its calls block."""

import json
import math
import secrets
import time
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, get_args

import rq
from rq.suspension import WORKERS_SUSPENDED

from tripos.broker.base import serving
from tripos.broker.redis import queues
from tripos.broker.redis.link import DRAINING, EPOCH, RESULTS, Link
from tripos.schema.jobs import Queue, Role, Suspicion
from tripos.schema.status import Status, WorkerInfo

_REJOIN_SECONDS = 3
"""How long the workers get to tell an emptied Redis which jobs they hold."""
_WORKER = rq.Worker.redis_worker_namespace_prefix


class WorkerRecord(NamedTuple):
    """A living RQ worker. A stock one has no `info`, and lists no `jobs`."""

    name: str
    queues: list[str]
    busy: bool
    info: WorkerInfo | None
    jobs: list[str]

    @property
    def process(self) -> str:
        return self.name.rpartition(".")[0]


def read_workers(link: Link) -> list[WorkerRecord]:
    keys = rq.Worker.all_keys(link.redis)
    with link.pipeline() as pipeline:
        for key in keys:
            pipeline.hmget(key, "queues", "state", "death", "info", "jobs")
        rows = zip(keys, map(_texts, pipeline.execute()), strict=True)
    return [
        WorkerRecord(
            key.removeprefix(_WORKER),
            names.split(","),
            state == "busy",
            WorkerInfo.model_validate_json(info) if info else None,
            json.loads(jobs or "[]"),
        )
        for key, (names, state, death, info, jobs) in rows
        if names and not death and (info or not key.startswith(_WORKER + queues.OUR_WORKERS))
    ]


class Monitor:
    def __init__(self, link: Link, lease: float) -> None:
        self._link, self._lease = link, lease
        self._workers: list[WorkerInfo] = []
        self._stock_queues: set[str] = set()
        self._epoch: bytes | None = None
        self._made_at, self._changed_at = time.monotonic(), -math.inf
        self._unlisted_since: dict[str, float] = {}

    def status(self) -> Status:
        records = read_workers(self._link)
        stock = [each for each in records if not each.info]
        workers = list({each.process: each.info for each in records if each.info}.values())
        workers += [info for each in stock for info in _describe_stock(each)]
        with self._link.pipeline() as pipeline:
            pipeline.smembers(rq.Queue.redis_queues_keys).exists(WORKERS_SUSPENDED).xlen(RESULTS)
            queue_keys, suspended, results = pipeline.execute()
            for key in queue_keys:
                pipeline.llen(key)
            lengths = pipeline.execute()
        depths = {"solver": 0, "judge": 0, "results": results}
        for key, length in zip(queue_keys, lengths, strict=True):
            name = queues.name_in(key)
            if queue := Queue("solver") if name == queues.GENERAL else queues.queue_of(name):
                depths[queue.role] += length
        self._workers = sorted(workers, key=lambda worker: worker.name)
        self._stock_queues = {name for each in stock for name in each.queues}
        return Status(workers=self._workers, queues=depths, suspended=bool(suspended))

    def name_for(self, queue: Queue) -> str:
        """Its own, unless only a stock worker on the general queue would do its jobs."""
        own = queues.name_of(queue)
        if own in self._stock_queues or any(not w.stock for w in serving(self._workers, queue)):
            return own
        return queues.GENERAL if queues.GENERAL in self._stock_queues else own

    def jobs(self, job_ids: Collection[str]) -> tuple[dict[str, Suspicion], list[str]]:
        """Those that are missing, and those that are queued where nobody will do them."""
        now = time.monotonic()
        since_outage = now - self._disturbed_at()
        missing: dict[str, Suspicion] = {}
        misplaced = []
        held = {job for worker in read_workers(self._link) for job in worker.jobs}
        for job in self._read_jobs([job for job in job_ids if job not in held]):
            ours = job.holder.startswith(queues.OUR_WORKERS)
            if job.in_queue:
                queue = queues.queue_of(job.meta.get("queue", ""))
                if job.stale or queue is None or job.origin != self.name_for(queue):
                    misplaced.append(job.id)
            elif job.status in ("", "finished") or (job.status == "queued" and job.stale):
                if since_outage > min(self._lease, _REJOIN_SECONDS):
                    missing[job.id] = "none"
            elif job.status == "queued" or (ours and job.holder_lives):
                # A worker has taken it and not yet said so, or the delivery was lost.
                if now - self._unlisted_since.setdefault(job.id, now) > self._lease:
                    missing[job.id] = "none"
            elif job.status == "started" and job.holder_lives and not job.stale:
                continue
            # Heartbeats expire in an outage too, so the workers get a lease to come back.
            elif min(since_outage, now - self._made_at) > self._lease:
                alone = job.meta.get("alone") or not ours
                excused = job.stale or job.holder_drained
                missing[job.id] = "none" if excused else "alone" if alone else "shared"
        self._unlisted_since = {
            job: since
            for job, since in list(self._unlisted_since.items())
            if job not in held and now - since < 10 * self._lease
        }
        return missing, misplaced

    def _disturbed_at(self) -> float:
        """When Redis last failed, restarted or was emptied, as far as this process has seen."""
        with self._link.pipeline() as pipeline:
            _, epoch = pipeline.set(EPOCH, secrets.token_hex(8), nx=True).get(EPOCH).execute()
        self._link.mark()
        if self._epoch not in (None, epoch):
            self._changed_at = time.monotonic()
        self._epoch = epoch
        return max(self._changed_at, self._link.failed_at)

    def _read_jobs(self, ids: list[str]) -> Iterator["_JobRecord"]:
        with self._link.pipeline() as pipeline:
            for job in ids:
                pipeline.hmget(rq.job.Job.key_for(job), "status", "origin", "worker_name", "meta")
            rows = [
                (status, origin, holder, json.loads(meta or "{}"))
                for status, origin, holder, meta in map(_texts, pipeline.execute())
            ]
            origins = {origin for status, origin, _, _ in rows if status == "queued"}
            holders = {holder for _, _, holder, _ in rows}
            marks = {meta.get("mark", "") for _, _, _, meta in rows}
            for origin in origins:
                pipeline.lrange(queues.open_queue(self._link, origin).key, 0, -1)
            for holder in holders:
                pipeline.exists(_WORKER + holder).exists(DRAINING.format(holder))
            for mark in marks:
                pipeline.script_exists(mark)
            replies: Iterator[Any] = iter(pipeline.execute())
        queued = {job.decode() for _ in origins for job in next(replies)}
        fates = {holder: (bool(next(replies)), bool(next(replies))) for holder in holders}
        current = {mark for mark in marks if next(replies)[0]}
        for job, (status, origin, holder, meta) in zip(ids, rows, strict=True):
            stale = meta.get("mark") not in current
            yield _JobRecord(
                job, status, origin, meta, job in queued, stale, holder, *fates[holder]
            )


class _JobRecord(NamedTuple):
    id: str
    status: str
    origin: str
    meta: dict[str, Any]
    in_queue: bool
    stale: bool
    """It was queued before Redis restarted."""
    holder: str
    holder_lives: bool
    holder_drained: bool
    """A worker that dies while draining has most likely been killed for taking too long."""


def _texts(fields: list[bytes | None]) -> list[str]:
    return [(field or b"").decode() for field in fields]


def _describe_stock(worker: WorkerRecord) -> Iterator[WorkerInfo]:
    named = list(filter(None, map(queues.queue_of, worker.queues)))
    general = queues.GENERAL in worker.queues
    for role in get_args(Role):
        if general or any(queue.role == role for queue in named):
            models = [queue.model for queue in named if queue.role == role and queue.model]
            yield WorkerInfo(
                name=f"{role}-rq-{worker.name}",
                role=role,
                slots=1,
                busy=int(worker.busy),
                stock=True,
                only=None if general else models,
            )
