"""The `Broker` interface over RQ."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

import rq
from pydantic import ValidationError
from rq.exceptions import InvalidJobOperation
from rq.serializers import JSONSerializer

from tripos.broker.base import Broker, BrokerDown, Delivery, Handler, is_full
from tripos.broker.redis import queues
from tripos.broker.redis.images import RedisImages
from tripos.broker.redis.link import ABORTED, BLOCK_SECONDS, PACE, REPLIES, RESULTS, Link
from tripos.broker.redis.monitor import Monitor
from tripos.broker.redis.process import WorkerProcess
from tripos.broker.redis.publisher import RedisPublisher
from tripos.schema.jobs import RULES, Job, Result, Returned, Suspicion, Ticket
from tripos.schema.status import Status, WorkerInfo

log = logging.getLogger(__name__)

_ABORT_SECONDS = 3600
_READ_AT_ONCE = 32
"""Redis limits a read by its count of results, and each may be megabytes."""
_PACING_ALONE_SECONDS = 5
"""After Redis has failed, how long a worker keeps the request limit without it."""
# Books the next turn by the server's clock, and says how many seconds away it is.
_BOOK_TURN = """
local time = redis.call('TIME')
local now, gap = time[1] + time[2] / 1e6, tonumber(ARGV[1])
local turn = math.max(now, tonumber(redis.call('GET', KEYS[1])) or now)
redis.call('SET', KEYS[1], turn + gap, 'EX', math.ceil(turn + gap - now) + 1)
return tostring(turn - now)
"""


class RedisBroker(Broker):
    shared = True

    def __init__(self, link: Link, lease: float) -> None:
        super().__init__(lease)
        self._link, self._redis, self._monitor = link, link.redis, Monitor(link, lease)
        self.images = RedisImages(link)
        self._answering: asyncio.Task[None] | None = None

    async def send(self, jobs: Sequence[Job], *, urgent: bool = False) -> None:
        if self._askers and (self._answering is None or self._answering.done()):
            self._answering = asyncio.create_task(self._pass_on_replies())
        if jobs:
            await self._link.call(lambda: self._enqueue(jobs[::-1] if urgent else jobs, urgent))

    async def withdraw(self, job_ids: Collection[str]) -> set[str]:
        return set(await self._link.call(lambda: self._dequeue(job_ids)))

    async def abort(self, ids: Collection[str]) -> None:
        def abort() -> None:
            with self._link.pipeline() as pipeline:
                for each in ids:
                    pipeline.set(ABORTED.format(each), 1, ex=_ABORT_SECONDS)
                pipeline.execute()
            self._dequeue(ids)

        await self._link.call(abort)

    async def missing(self, job_ids: Collection[str]) -> dict[str, Suspicion]:
        def look() -> dict[str, Suspicion]:
            missing, misplaced = self._monitor.jobs(job_ids)
            tickets = filter(None, self._dequeue(misplaced).values())
            RedisPublisher(self._link).write(
                [Result(ticket=t, outcome=Returned()) for t in tickets]
            )
            return missing

        return await self._link.call(look)

    async def forget(self, job_ids: Collection[str]) -> None:
        def forget() -> None:
            for record in rq.job.Job.fetch_many(job_ids, self._redis, JSONSerializer):
                if record:
                    queue = queues.open_queue(self._link, record.origin)
                    queue.intermediate_queue.remove(record.id)
                    with suppress(InvalidJobOperation):  # Its worker has just removed it.
                        record.delete()

        await self._link.call(forget)

    async def receive(self, limit: int, wait: float) -> list[Delivery]:
        block = math.ceil(1000 * min(wait, BLOCK_SECONDS)) if wait > 0 else None

        def read() -> list[Delivery]:
            deliveries: list[Delivery] = []
            receipt = b"0"
            while not is_full(deliveries, limit):
                count = min(_READ_AT_ONCE, limit - len(deliveries))
                streams = self._redis.xread(
                    {RESULTS: receipt}, count, None if deliveries else block
                )
                entries = streams[0][1] if streams else ()
                for receipt, entry in entries:
                    if result := _decode(text := entry.get(b"result", b"")):
                        deliveries.append(Delivery(receipt.decode(), result, len(text)))
                    else:
                        self._redis.xdel(RESULTS, receipt)
                if len(entries) < count:
                    break
            return deliveries

        return await self._link.call(read)

    async def acknowledge(self, deliveries: Sequence[Delivery]) -> None:
        if receipts := [each.receipt for each in deliveries]:
            await self._link.call(lambda: self._redis.xdel(RESULTS, *receipts))

    async def status(self) -> Status:
        return await self._link.call(self._monitor.status)

    async def work(self, worker: WorkerInfo, handler: Handler, stop: asyncio.Event) -> None:
        await WorkerProcess(self._link, self._lease, worker, handler, stop).run()

    async def close(self) -> None:
        if self._answering:
            self._answering.cancel()
        self.images.close()
        self._link.close()

    def _enqueue(self, jobs: Sequence[Job], at_front: bool) -> None:
        by_id = {job.ticket.job: job for job in jobs}
        with self._link.pipeline() as pipeline:
            for job_id in by_id:  # RQ would queue one id twice.
                pipeline.exists(rq.job.Job.key_for(job_id))
            known = pipeline.execute()
        records, mark = defaultdict(list), self._link.mark()
        for job, is_known in zip(by_id.values(), known, strict=True):
            if not is_known:
                record = queues.as_rq_job(job, mark, at_front=at_front)
                records[self._monitor.name_for(job.queue)].append(record)
        # So that `rq info` names every queue that a run needs before its first response.
        records.setdefault(queues.name_of(RULES), [])
        with self._redis.pipeline() as pipeline:
            for name, its in records.items():
                queues.open_queue(self._link, name).enqueue_many(its, pipeline=pipeline)
            pipeline.execute()

    def _dequeue(self, job_ids: Collection[str]) -> dict[str, Ticket | None]:
        """Remove those that are still in a queue."""
        with self._link.pipeline() as pipeline:
            for job in job_ids:
                pipeline.hmget(rq.job.Job.key_for(job), "origin", "description")
            found = {j: r for j, r in zip(job_ids, pipeline.execute(), strict=True) if r[0]}
            for job, (origin, _) in found.items():
                queues.open_queue(self._link, origin.decode()).remove(job, pipeline)
            removed = [job for job, was in zip(found, pipeline.execute(), strict=True) if was]
        if removed:
            self._redis.delete(*map(rq.job.Job.key_for, removed))
        return {job: queues.ticket_in(found[job][1]) for job in removed}

    async def _book_turn(self, key: str, gap: float) -> float:
        if time.monotonic() - self._link.failed_at > _PACING_ALONE_SECONDS:
            with suppress(BrokerDown):
                book = partial(self._redis.eval, _BOOK_TURN, 1, PACE.format(key), gap)
                return float(await self._link.call(book))
        # The chats in flight go on through an outage, and each worker keeps the limit alone.
        return await super()._book_turn(key, gap)

    async def _pass_on_replies(self) -> None:
        key = REPLIES.format(self._name)
        while self._askers:
            try:
                reply = await self._link.call(lambda: self._redis.blpop(key, BLOCK_SECONDS))
            except BrokerDown:
                await asyncio.sleep(BLOCK_SECONDS)
                continue
            if result := reply and _decode(reply[1]):
                self._answer(result)


def _decode(text: bytes) -> Result | None:
    try:
        return Result.model_validate_json(text)
    except ValidationError:
        log.error(
            "a result cannot be read, and is dropped; do the API and all workers have the same "
            "version of Tripos?"
        )
        return None
