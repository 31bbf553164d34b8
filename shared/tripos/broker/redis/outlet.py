"""What a job's function says to Redis, in one of our workers or in a stock one."""

import logging
from collections.abc import Sequence
from functools import cache

import rq
from pydantic import TypeAdapter, ValidationError
from rq.suspension import WORKERS_SUSPENDED

from tripos.broker.base import BrokerDown
from tripos.broker.redis.link import ABORTED, BLAME, NOTE_SECONDS, REPLIES, RESULTS, Link
from tripos.broker.redis.queues import encode, ticket_in
from tripos.schema.jobs import Blame, Failed, Job, Result, Returned, Ticket

log = logging.getLogger(__name__)

_REPLY_SECONDS = 600
_UNREADABLE = "The worker cannot read this job. Is it the same version of Tripos as the API?"


class RedisOutlet:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.down = False
        """While set, publishing fails at once, so that no chat waits for a timeout."""

    def open(self, record: rq.job.Job, payload: object, *, wanted: bool = True) -> Job | None:
        """The job, if it is to be done now. Otherwise the dispatcher is told why not."""
        if (ticket := ticket_in(record.description)) is None:
            log.error("a job that is not Tripos's is dropped", extra={"job": record.id})
            return None
        with self._link.reaching(), self._link.pipeline() as pipeline:
            pipeline.info("server").exists(WORKERS_SUSPENDED).exists(*abort_keys(ticket))
            server, suspended, aborted = pipeline.execute()
        if aborted:
            return None
        # A Redis that has restarted may have brought back jobs that were done long ago. Only the
        # database knows which, so none that was queued before the restart is begun.
        if suspended or not wanted or record.meta.get("server") != server_of(server):
            self.write([Result(ticket=ticket, outcome=Returned())])
            return None
        try:
            return _jobs().validate_python(payload)
        except ValidationError:
            self.write([Result(ticket=ticket, outcome=Failed(error=_UNREADABLE))])
            return None

    def write(self, results: Sequence[Result]) -> None:
        with self._link.reaching(), self._link.pipeline() as pipeline:
            for result in results:
                if result.ticket.reply_to:
                    key = REPLIES.format(result.ticket.reply_to)
                    pipeline.rpush(key, encode(result)).expire(key, _REPLY_SECONDS)
                else:
                    pipeline.xadd(RESULTS, {"result": encode(result)})
                if result.ticket.strikes > 1 and result.outcome.kind not in ("progress", "held"):
                    pipeline.delete(BLAME.format(result.ticket.job))
            pipeline.execute()

    async def publish(self, result: Result) -> None:
        def write() -> None:
            if self.down:
                raise BrokerDown("Redis does not answer.")
            self.write([result])

        await self._link.call(write)

    async def blame(self, ticket: Ticket, blame: Blame) -> None:
        key = BLAME.format(ticket.job)
        await self._link.call(lambda: self._link.redis.set(key, blame, ex=NOTE_SECONDS))


def abort_keys(ticket: Ticket) -> list[str]:
    return [ABORTED.format(each) for each in (ticket.job, ticket.run) if each]


def server_of(info: dict[str, object]) -> str:
    """A name for the Redis process, from its `INFO server`."""
    return str(info.get("run_id"))


@cache
def _jobs() -> TypeAdapter[Job]:
    return TypeAdapter(Job)
