"""The queue between the API and its workers: Redis with RQ, or in this process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tripos.broker.base import Broker
from tripos.broker.memory import MemoryBroker
from tripos.runtime.settings import Settings


@asynccontextmanager
async def open_broker(settings: Settings) -> AsyncIterator[Broker]:
    """Opening does not wait for Redis: until it answers, calls raise `BrokerDown`."""
    broker: Broker
    if settings.redis_url is None:
        broker = MemoryBroker()
    else:
        from tripos.broker.redis.broker import RedisBroker
        from tripos.broker.redis.link import Link

        broker = RedisBroker(Link.to(settings.redis_url.get_secret_value()), settings.lease_seconds)
    try:
        yield broker
    finally:
        await broker.close()
