"""What Redis says of the workers, the queues and the jobs in flight."""

import json
import secrets
import time
from collections.abc import Collection, Iterator
from typing import Any, get_args

import rq
from rq.suspension import WORKERS_SUSPENDED

from tripos.broker.base import serving
from tripos.broker.redis import queues, upgrade
from tripos.broker.redis.link import BLAME, EPOCH, PROCESS, PROCESSES, RESULTS, Link
from tripos.broker.redis.outlet import server_of
from tripos.schema.jobs import Blame, Lane, Role
from tripos.schema.status import Status, WorkerInfo

_REJOIN_SECONDS = 3
"""How long the workers get to tell an emptied Redis which jobs they hold."""
_WORKER = rq.Worker.redis_worker_namespace_prefix


class Survey:
    """Its calls block."""

    def __init__(self, link: Link, lease: float) -> None:
        self._link, self._lease = link, lease
        self._workers: list[WorkerInfo] = []
        self._stock_queues: set[str] = set()
        self._epoch: tuple[str, bytes] | None = None
        self._changed_at = -float("inf")
        self._unclaimed: dict[str, float] = {}

    def status(self) -> Status:
        with self._link.pipeline() as pipeline:
            pipeline.smembers(PROCESSES).smembers(rq.Worker.redis_workers_keys)
            pipeline.smembers(rq.Queue.redis_queues_keys).exists(WORKERS_SUSPENDED).xlen(RESULTS)
            pipeline.exists(upgrade.LEASES)
            processes, rq_workers, queue_keys, suspended, results, old = pipeline.execute()
            if old:
                upgrade.remove_dead_workers(self._link)
            ours = (_WORKER + queues.OUR_WORKERS).encode()
            stock = [key for key in rq_workers if not key.startswith(ours)]
            for name in processes:
                pipeline.hget(PROCESS.format(name.decode()), "info")
            for key in stock:
                pipeline.hmget(key, "queues", "state", "death", "lease")
            for key in queue_keys:
                pipeline.llen(key)
            replies = iter(pipeline.execute())
        infos = {name: next(replies) for name in processes}
        if dead := [name for name, info in infos.items() if info is None]:
            self._link.redis.srem(PROCESSES, *dead)
        workers = [WorkerInfo.model_validate_json(info) for info in infos.values() if info]
        listened: set[str] = set()
        for key in stock:
            names, state, death, is_old = next(replies)
            if names and not death and not is_old:
                listened.update(its := names.decode().split(","))
                workers += _describe_stock(key.decode().removeprefix(_WORKER), its, state)
        depths = {"solver": 0, "judge": 0, "results": results}
        for key, depth in zip(queue_keys, replies, strict=True):
            if role := _role_of(queues.name_in(key)):
                depths[role] += depth
        self._workers, self._stock_queues = sorted(workers, key=lambda w: w.name), listened
        return Status(workers=self._workers, queues=depths, suspended=bool(suspended))

    def queue_for(self, lane: Lane) -> str:
        """The lane's own, unless only a stock worker on a general queue would do its jobs."""
        own = queues.name_of(lane)
        if own in self._stock_queues or any(not w.stock for w in serving(self._workers, lane)):
            return own
        return next((name for name in queues.GENERAL[lane.role] if name in self._stock_queues), own)

    def jobs(self, job_ids: Collection[str]) -> tuple[dict[str, Blame], list[str]]:
        """Those that are missing, and those that are queued where nobody will do them."""
        ids, now = list(job_ids), time.monotonic()
        with self._link.pipeline() as pipeline:
            pipeline.set(EPOCH, secrets.token_hex(8), nx=True).get(EPOCH)
            pipeline.info("server").smembers(PROCESSES)
            for job in ids:
                pipeline.hmget(rq.job.Job.key_for(job), "status", "origin", "worker_name", "meta")
            _, epoch, info, processes, *rows = pipeline.execute()
            records = {
                job: [(field or b"").decode() for field in r]
                for job, r in zip(ids, rows, strict=True)
            }
            origins = {origin for status, origin, _, _ in records.values() if status == "queued"}
            holders = {holder for _, _, holder, _ in records.values() if holder}
            for origin in origins:
                pipeline.lrange(queues.open_queue(self._link, origin).key, 0, -1)
            for name in processes:
                pipeline.hget(PROCESS.format(name.decode()), "jobs")
            for holder in holders:
                pipeline.exists(_WORKER + holder)
            replies: Iterator[Any] = iter(pipeline.execute())
        queued = {job.decode() for _ in origins for job in next(replies)}
        held = {job for _ in processes for job in json.loads(next(replies) or "[]")}
        living = {holder for holder in holders if next(replies)}

        server = server_of(info)
        if self._epoch not in (None, (server, epoch)):
            self._changed_at = now
        self._epoch = server, epoch
        since_outage = now - max(self._changed_at, self._link.failed_at)
        missing: dict[str, Blame] = {}
        misplaced = []
        for job, (status, origin, holder, meta) in records.items():
            notes = json.loads(meta or "{}")
            current = notes.get("server") == server
            if job in held:
                continue
            if job in queued:
                lane = queues.lane_of(notes.get("queue", ""))
                if not current or lane is None or origin != self.queue_for(lane):
                    misplaced.append(job)
            elif status in ("", "finished") or (status == "queued" and not current):
                if since_outage > min(self._lease, _REJOIN_SECONDS):
                    missing[job] = "none"
            elif status == "queued":
                # A worker has taken it and not yet said so, or the delivery was lost.
                if now - self._unclaimed.setdefault(job, now) > self._lease:
                    missing[job] = "none"
            elif status == "started" and holder in living and (current or not notes):
                continue
            elif not current and not notes:
                missing[job] = "none"  # A worker of version 0.1.0 had it.
            # Heartbeats expire in an outage too, so the workers get a lease to come back.
            elif min(since_outage, info["uptime_in_seconds"]) > self._lease:
                ours = holder.startswith(queues.OUR_WORKERS)
                missing[job] = "none" if not current else "shared" if ours else "alone"
        self._unclaimed = {
            job: since
            for job, since in list(self._unclaimed.items())
            if now - since < 10 * self._lease
        }
        if blamed := [job for job, blame in missing.items() if blame != "none"]:
            noted = self._link.redis.mget([BLAME.format(job) for job in blamed])
            missing |= {job: note.decode() for job, note in zip(blamed, noted, strict=True) if note}
        return missing, misplaced


def _role_of(queue: str) -> Role | None:
    if lane := queues.lane_of(queue):
        return lane.role
    return next((role for role, names in queues.GENERAL.items() if queue in names), None)


def _describe_stock(name: str, queue_names: list[str], state: bytes | None) -> Iterator[WorkerInfo]:
    lanes = list(filter(None, map(queues.lane_of, queue_names)))
    for role in get_args(Role):
        general = any(each in queues.GENERAL[role] for each in queue_names)
        if general or any(lane.role == role for lane in lanes):
            models = [lane.model for lane in lanes if lane.role == role and lane.model]
            yield WorkerInfo(
                name=f"{role}-rq-{name}",
                role=role,
                slots=1,
                busy=int(state == b"busy"),
                stock=True,
                only=None if general else models,
            )
