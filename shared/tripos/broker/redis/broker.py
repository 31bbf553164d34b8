"""The `Broker` interface over RQ."""

import asyncio
import logging
import math
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

import rq
from pydantic import ValidationError
from rq.exceptions import InvalidJobOperation
from rq.serializers import JSONSerializer

from tripos.broker.base import BrokerDown, Delivery, Handler
from tripos.broker.pacing import Pacer
from tripos.broker.redis import queues
from tripos.broker.redis.link import ABORTED, BLAME, BLOCK_SECONDS, PACE, REPLIES, RESULTS, Link
from tripos.broker.redis.outlet import RedisOutlet, server_of
from tripos.broker.redis.process import WorkerProcess
from tripos.broker.redis.survey import Survey
from tripos.schema.jobs import RULES, Blame, Held, Job, Outcome, Progress, Result, Returned, Ticket
from tripos.schema.status import Status, WorkerInfo

log = logging.getLogger(__name__)

_ABORT_SECONDS = 3600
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


class RedisBroker:
    shared = True

    def __init__(self, link: Link, lease: float) -> None:
        self._link, self._redis, self._lease = link, link.redis, lease
        self._survey, self._pacer = Survey(link, lease), Pacer()
        self._book_turn = link.redis.register_script(_BOOK_TURN)
        self._name = secrets.token_hex(8)
        self._askers: dict[str, asyncio.Future[Outcome | Returned]] = {}
        self._answering: asyncio.Task[None] | None = None

    async def send(self, jobs: Sequence[Job], *, urgent: bool = False) -> None:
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

    async def missing(self, job_ids: Collection[str]) -> dict[str, Blame]:
        def look() -> dict[str, Blame]:
            missing, misplaced = self._survey.jobs(job_ids)
            tickets = filter(None, self._dequeue(misplaced).values())
            RedisOutlet(self._link).write([Result(ticket=t, outcome=Returned()) for t in tickets])
            return missing

        return await self._link.call(look)

    async def forget(self, job_ids: Collection[str]) -> None:
        def forget() -> None:
            for record in rq.job.Job.fetch_many(job_ids, self._redis, JSONSerializer):
                if record:
                    queues.open_queue(self._link, record.origin).intermediate_queue.remove(
                        record.id
                    )
                    self._redis.delete(BLAME.format(record.id))
                    with suppress(InvalidJobOperation):  # Its worker has just removed it.
                        record.delete()

        await self._link.call(forget)

    async def receive(self, limit: int, wait: float) -> list[Delivery]:
        block = math.ceil(1000 * min(wait, BLOCK_SECONDS)) if wait > 0 else None

        def read() -> list[Delivery]:
            streams, deliveries = self._redis.xread({RESULTS: 0}, limit, block), []
            for receipt, entry in streams[0][1] if streams else ():
                if result := _decode(entry.get(b"result", b"")):
                    deliveries.append(Delivery(receipt.decode(), result))
                else:
                    self._redis.xdel(RESULTS, receipt)
            return deliveries

        return await self._link.call(read)

    async def acknowledge(self, deliveries: Sequence[Delivery]) -> None:
        if receipts := [each.receipt for each in deliveries]:
            await self._link.call(lambda: self._redis.xdel(RESULTS, *receipts))

    async def ask(self, job: Job, timeout: float) -> Outcome:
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

    async def status(self) -> Status:
        return await self._link.call(self._survey.status)

    async def work(self, worker: WorkerInfo, handler: Handler, stop: asyncio.Event) -> None:
        await WorkerProcess(self._link, self._lease, worker, handler, stop).run()

    async def pace(self, key: str, per_minute: float) -> None:
        if time.monotonic() - self._link.failed_at > _PACING_ALONE_SECONDS:
            with suppress(BrokerDown):
                keys, gap = [PACE.format(key)], 60 / per_minute
                wait = await self._link.call(lambda: self._book_turn(keys, [gap]))
                return await asyncio.sleep(float(wait))
        # The chats in flight go on through an outage, and each worker keeps the limit alone.
        await self._pacer.pace(key, per_minute)

    async def close(self) -> None:
        if self._answering:
            self._answering.cancel()
        self._link.close()

    def _enqueue(self, jobs: Sequence[Job], at_front: bool) -> None:
        by_id = {job.ticket.job: job for job in jobs}
        with self._link.pipeline() as pipeline:
            pipeline.info("server")
            for job_id in by_id:  # RQ would queue one id twice.
                pipeline.exists(rq.job.Job.key_for(job_id))
            info, *known = pipeline.execute()
        records = defaultdict(list)
        for job, is_known in zip(by_id.values(), known, strict=True):
            if not is_known:
                record = queues.as_rq_job(job, server_of(info), at_front=at_front)
                records[self._survey.queue_for(job.lane)].append(record)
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

    async def _ask_once(self, job: Job) -> Outcome | Returned:
        job_id, was_missing = job.ticket.job, False
        answer = self._askers[job_id] = asyncio.Future[Outcome | Returned]()
        if self._answering is None or self._answering.done():
            self._answering = asyncio.create_task(self._pass_on_replies())
        try:
            await self.send([job], urgent=True)
            while not (await asyncio.wait([answer], timeout=min(self._lease / 4, 2)))[0]:
                blame = (await self.missing([job_id])).get(job_id)
                if blame and was_missing and not answer.done():
                    await self.forget([job_id])
                    return Returned(blame=blame)
                was_missing = blame is not None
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

    async def _pass_on_replies(self) -> None:
        key = REPLIES.format(self._name)
        while self._askers:
            try:
                reply = await self._link.call(lambda: self._redis.blpop(key, BLOCK_SECONDS))
            except BrokerDown:
                await asyncio.sleep(BLOCK_SECONDS)
                continue
            if result := reply and _decode(reply[1]):
                answer, outcome = self._askers.get(result.ticket.job), result.outcome
                if answer and not answer.done() and not isinstance(outcome, Progress | Held):
                    answer.set_result(outcome)


def _decode(text: bytes) -> Result | None:
    try:
        return Result.model_validate_json(text)
    except ValidationError:
        log.error("a result cannot be read, and is dropped; are all of the same version?")
        return None
