"""The connection to Redis, on which every failure is a `BrokerDown`, and the keys that are ours."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tripos.broker.base import BrokerDown
from tripos.schema.errors import InputError

T = TypeVar("T")

BLOCK_SECONDS = 1
"""The longest wait inside Redis. A connection that is silent for much longer is dead."""
SILENCE_SECONDS = 5

RESULTS = "tripos:results"
EPOCH = "tripos:epoch"
DRAINING = "tripos:draining:{}"
ABORTED = "tripos:aborted:{}"
REPLIES = "tripos:replies:{}"
PACE = "tripos:pace:{}"


class Link:
    """RQ blocks, so an event loop reaches Redis through threads."""

    def __init__(self, connection: redis.Redis) -> None:
        # redis-py types each reply as either a value or an awaitable.
        self.redis: Any = connection
        self.failed_at = -float("inf")
        options = connection.get_connection_kwargs()
        self._address = options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"
        self._threads = ThreadPoolExecutor(8, "redis")
        self._mark = ""

    @classmethod
    def to(cls, url: str) -> Self:
        try:
            # The client must not retry: that would hide a job whose delivery was lost.
            connection = redis.Redis.from_url(
                url,
                protocol=2,
                retry=Retry(NoBackoff(), 0),
                socket_connect_timeout=2,
                socket_timeout=SILENCE_SECONDS,
            )
        except ValueError:
            raise InputError(
                "TRIPOS_REDIS_URL must look like redis://:PASSWORD@HOST:6379 (or rediss://, or "
                "unix://), with any special character of the password percent-encoded."
            ) from None
        return cls(connection)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:
            self.failed_at = time.monotonic()
            cause = str(error).rstrip(".") or "it does not answer"
            raise BrokerDown(f"Redis at {self._address} cannot be used: {cause}.") from error

    async def call(self, work: Callable[[], T]) -> T:
        with self.reaching():
            return await asyncio.wrap_future(self._threads.submit(work))

    def mark(self) -> str:
        """The hash of a script that this Redis process has cached, and forgets when it restarts.

        Every key may come back in a snapshot, and `INFO` is often not allowed.
        """
        if not self.redis.script_exists(self._mark)[0]:
            if self._mark:
                self.failed_at = time.monotonic()  # It has restarted, perhaps unnoticed.
            script = f"return '{secrets.token_hex(8)}'"
            self.redis.eval(script, 0)  # Redis 6.2 would write `SCRIPT LOAD` to its log.
            self._mark = hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()
        return self._mark

    def pipeline(self) -> Any:
        return self.redis.pipeline(transaction=False)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.redis.connection_pool.disconnect(inuse_connections=False)
