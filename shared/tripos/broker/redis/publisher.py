"""Opens a job and publishes its results, in one of our workers or in a stock one."""

import zlib
from collections.abc import Sequence
from functools import cache

import rq
from pydantic import TypeAdapter
from rq.exceptions import DeserializationError
from rq.suspension import WORKERS_SUSPENDED

from tripos.broker.base import BrokerDown
from tripos.broker.redis.link import ABORTED, REPLIES, RESULTS, Link
from tripos.broker.redis.queues import encode, fields_of
from tripos.schema.jobs import Failed, Job, Result, Returned, Ticket

_REPLY_SECONDS = 600
_UNREADABLE = "The worker cannot read this job. Is it the same version of Tripos as the API?"


class RedisPublisher:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.down = False
        """While set, publishing fails at once, so that no chat waits for a timeout."""

    def open(self, record: rq.job.Job, ticket: Ticket, *, wanted: bool = True) -> Job | None:
        """The job, if it is to be done now. Otherwise the dispatcher is told why not."""
        with self._link.reaching(), self._link.pipeline() as pipeline:
            pipeline.script_exists(record.meta.get("mark", ""))
            pipeline.exists(WORKERS_SUSPENDED).exists(*abort_keys(ticket))
            [current], suspended, aborted = pipeline.execute()
        if aborted:
            return None
        # A Redis that has restarted may have brought back jobs that were done long ago. Only the
        # database knows which, so none that was queued before the restart is begun.
        if suspended or not wanted or not current:
            self.write([Result(ticket=ticket, outcome=Returned())])
            return None
        try:
            return _jobs().validate_python(fields_of(record))
        except (
            DeserializationError,
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
            zlib.error,
        ):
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
            pipeline.execute()

    async def publish(self, result: Result) -> None:
        def write() -> None:
            if self.down:
                raise BrokerDown("Redis does not answer.")
            self.write([result])

        await self._link.call(write)


def abort_keys(ticket: Ticket) -> list[str]:
    return [ABORTED.format(each) for each in (ticket.job, ticket.run) if each]


@cache
def _jobs() -> TypeAdapter[Job]:
    return TypeAdapter(Job)
