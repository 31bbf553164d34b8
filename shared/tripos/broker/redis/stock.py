"""One job in a stock `rq worker`, which opens all that a Tripos worker keeps open for many."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

import rq

from tripos.broker.base import Broker, BrokerDown
from tripos.broker.redis.broker import RedisBroker
from tripos.broker.redis.link import BLOCK_SECONDS, Link
from tripos.broker.redis.publisher import RedisPublisher, abort_keys
from tripos.broker.redis.queues import ticket_of
from tripos.broker.runner import Runner
from tripos.models import Endpoints
from tripos.runtime import logs
from tripos.runtime.settings import Settings
from tripos.runtime.worker import Opened
from tripos.schema.errors import TriposError
from tripos.schema.jobs import Blocked, Job, Outcome
from tripos.schema.status import WorkerInfo

OpenRole = Callable[[Settings, Broker, Endpoints, Job], Opened]


def perform(open_role: OpenRole) -> None:
    """The body of a job's function. The worker is set up by its environment."""
    record = rq.get_current_job()
    if record is None:
        raise TriposError("This function is run by `rq worker --serializer json`.")
    link = Link(record.connection)
    publisher = RedisPublisher(link)
    if (ticket := ticket_of(record)) and (job := publisher.open(record, ticket)):
        asyncio.run(_perform(job, link, publisher, open_role))


async def _perform(job: Job, link: Link, publisher: RedisPublisher, open_role: OpenRole) -> None:
    async with AsyncExitStack() as stack:

        async def handle(job: Job) -> Outcome:
            try:
                settings = Settings(concurrency=1)
                logs.configure(settings)
                broker = RedisBroker(link, settings.lease_seconds)
                opened = open_role(settings, broker, Endpoints.load(), job)
                _, handler = await stack.enter_async_context(opened)
            except (TriposError, ValueError) as error:
                return Blocked(reason=logs.redact(str(error)))
            return await handler(job)

        runner = Runner(WorkerInfo(name="rq", role=job.role, slots=1), handle, publisher)
        task = runner.start(job)
        while not (await asyncio.wait([task], timeout=BLOCK_SECONDS))[0]:
            with suppress(BrokerDown):
                if await link.call(lambda: link.redis.exists(*abort_keys(job.ticket))):
                    runner.abort([job.ticket.job])
