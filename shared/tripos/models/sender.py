"""One try at a call: its turn, its pace, its form, and what its outcome says of the server."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Set
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from tripos.broker.progress import waiting
from tripos.models import metering
from tripos.models.addresses import Endpoint
from tripos.models.call import ModelCall
from tripos.models.dialect import Dialect, parts_of
from tripos.models.errors import ModelUnavailable
from tripos.models.faults import Cause, ServerFault
from tripos.models.patience import Patience
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import Output
from tripos.models.reading import out_of_tokens
from tripos.models.throttle import Throttle

if TYPE_CHECKING:
    from tripos.models.connection import Connection


class Received(NamedTuple):
    output: Output
    model: str
    seconds: float | None
    notes: list[str]
    began_at: float


class Sender:
    def __init__(
        self,
        endpoint: Endpoint,
        pace: Callable[[], Awaitable[None]] | None,
        patience: Patience,
        at_most: int,
    ) -> None:
        self.throttle, self.dialect = Throttle(at_most), Dialect(endpoint.api)
        self.sent_at: dict[object, float] = {}
        """Of the calls in flight, oldest first."""
        self._endpoint, self._pace, self._patience = endpoint, pace, patience
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._waiting: set[asyncio.Timeout] = set()
        self._trouble = ""

    async def connection(self) -> "Connection":
        """The SDK is imported in a thread, so that the worker's heartbeats go on."""
        async with self._connecting:
            if self._connection is None:
                await asyncio.to_thread(import_module, PROVIDERS[self._endpoint.api].sdk)
                module = await asyncio.to_thread(import_module, "tripos.models.connection")
                self._connection = module.Connection(self._endpoint, self._patience)
            return self._connection

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def send(
        self,
        call: ModelCall,
        *,
        trying: Set[str] = frozenset(),
        is_retry: bool = True,
        at_once: bool = False,
    ) -> Received | ServerFault:
        """Sent again at once if the server says how the request has to change. What this call is
        `trying` becomes the rule if it is answered."""
        connection = self._connection or await self.connection()
        while True:
            if not is_retry and (self._pace or self.throttle.is_holding_back):
                waiting(
                    f"Calls to the model {self._endpoint.model!r} are being held back to stay "
                    "within its rate limit."
                )
            async with self.until_given_up():
                stamp = await self.throttle.enter(at_once=at_once)
            try:
                if self._pace:
                    async with self.until_given_up():
                        await self._pace()
                if not is_retry:
                    waiting(None)
                body, notes = self.dialect.fit(call, trying)
                left_out = self.dialect.left_out ^ trying
                call.left_out = self.dialect.left_out & parts_of(call)
                self.sent_at[body_id := object()] = started = time.monotonic()
                try:
                    reply, tokens, began_at = await connection.send(body, call.timeout)
                finally:
                    del self.sent_at[body_id]
                seconds = round(time.monotonic() - started, 3)
                if isinstance(reply, ServerFault) and reply.kind is Cause.OUT_OF_TOKENS:
                    reply, tokens, began_at = out_of_tokens(body)
                if tokens:
                    call.usage += metering.priced(tokens, call.prices)
                    call.draws += not isinstance(reply, ServerFault) or tokens.completion > 1
                if not isinstance(reply, ServerFault):
                    self.throttle.widen()
                    self.dialect.left_out -= trying
                    self.dialect.left_out |= trying & left_out
                    return Received(*reply, seconds, notes, began_at or time.monotonic())
                if reply.kind is Cause.THROTTLED or reply.status in (503, 529):
                    self.throttle.narrow(stamp, 0.5)
                elif not is_retry and (reply.status or 0) >= 500:
                    # Weaker evidence of overload: the fault may lie with this one request.
                    self.throttle.narrow(stamp, 0.9)
            finally:
                self.throttle.leave()
            if trying or not self.dialect.learn(call, body, reply):
                return reply

    def give_up(self, trouble: str) -> None:
        """End the calls that are waiting. Those in flight are paid for, and go on."""
        self._trouble = trouble
        while self._waiting:
            self._waiting.pop().reschedule(0)
        self.throttle.reset()

    @asynccontextmanager
    async def until_given_up(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as wait:
                self._waiting.add(wait)
                try:
                    yield
                finally:
                    self._waiting.discard(wait)
        except TimeoutError:
            if not wait.expired():
                raise
            raise ModelUnavailable(self._trouble) from None
