"""Reading one response from the network, and deciding when to stop waiting for it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

import httpx2
from pydantic_core import from_json

from tripos.models.faults import Cause, ServerFault, diagnose
from tripos.models.patience import Patience
from tripos.models.providers.base import MALFORMED, Stream
from tripos.models.providers.pieces import Buffer

_CLOSING_SECONDS = 0.25
_START_BYTES = 2000
_MAX_BODY_BYTES = 64 * 2**20
_MAX_STREAM_BYTES = 512 * 2**20
_STREAM_STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")


class Receiver:
    """Reads one response, which may or may not be a stream, whatever was asked for or declared."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.is_stream = stream, False
        self.headers: Mapping[str, str] = {}
        self.body = bytearray()
        """Only its start, until `document` is called."""
        self._rest, self._size = Buffer(), 0
        self.fault: ServerFault | None = None
        self.began_at: float | None = None
        """When the first event came. A gateway may send its headers before it has a server."""
        self.chunks = 0
        self.events = 0
        """Pings and comments are not counted."""
        self._has_ended = False

    @property
    def is_whole(self) -> bool:
        """Whether the reply can do without the rest of the response."""
        return self._has_ended or self.stream.is_whole

    @property
    def is_long(self) -> bool:
        return self._rest.is_long or self.stream.is_long

    def document(self) -> Any:
        self.body += self._rest.take()
        return self.stream.document() if self.is_stream else parse(bytes(self.body))

    async def read(self, response: httpx2.Response, deadline: asyncio.Timeout) -> None:
        self.headers, chunks = response.headers, response.aiter_bytes()
        try:
            async for chunk in chunks:
                self._keep(chunk)
                if self.body.startswith(_STREAM_STARTS):
                    self.is_stream = True
                    return await self._read_events(response.request, chunks, deadline)
                if self._size > _MAX_BODY_BYTES:
                    self.fault = ServerFault(
                        Cause.BROKEN, f"a reply of over {_MAX_BODY_BYTES} bytes"
                    )
                    return
        finally:
            await response.aclose()

    def _keep(self, chunk: bytes) -> None:
        # Gateways send blank lines while they wait for the model.
        chunk = chunk if self.body else chunk.removeprefix(b"\xef\xbb\xbf").lstrip()
        self._size += len(chunk)
        if len(self.body) < _START_BYTES:
            self.body += chunk
        else:
            self._rest.add(chunk)

    async def _read_events(
        self, request: httpx2.Request, chunks: AsyncIterator[bytes], deadline: asyncio.Timeout
    ) -> None:
        declared = {"content-type": "text/event-stream"}
        response = httpx2.Response(
            200, headers=declared, content=self._counted(chunks), request=request
        )
        response.encoding = "utf-8"
        async for event in httpx2.EventSource(response, _MAX_BODY_BYTES):
            # What follows an error is read too: `response.failed` has the usage.
            if not event.data or event.event == "ping" or (self._has_ended and not self.fault):
                continue
            self.events += 1
            self.began_at = self.began_at or time.monotonic()
            if (event.data.startswith("[DONE]") or self._add(event)) and not self._has_ended:
                self._has_ended = True
                if not deadline.expired():
                    # A connection is used again only if it was read to its end.
                    deadline.reschedule(asyncio.get_running_loop().time() + _CLOSING_SECONDS)
        if not self.is_whole:
            self.fault = ServerFault(
                Cause.BROKEN, "its stream broke off before the reply was finished"
            )

    def _add(self, event: httpx2.ServerSentEvent) -> bool:
        data = parse(event.data.encode(errors="replace"))
        try:
            if not (
                data.get("error") or "error" in (event.event, data.get("type"), data.get("object"))
            ):
                return self.stream.add(data)
        except MALFORMED:
            pass  # A piece of the reply is lost, so the rest is of no use.
        self.fault = self.fault or diagnose(200, self.headers, data, event.data[:2000])
        return True

    async def _counted(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        size = len(self.body)
        yield bytes(self.body)
        async for chunk in chunks:
            self.chunks += 1
            if (size := size + len(chunk)) > _MAX_STREAM_BYTES:
                raise httpx2.ReadError(f"a stream of over {_MAX_STREAM_BYTES} bytes")
            yield chunk
        yield b"\n\n"  # Some servers leave out the blank line after their last event.


class Watchdog:
    """Ends a call that passes the user's limit, or from which nothing comes for too long.

    It counts its own ticks and not the clock's seconds. After this process was suspended, only one
    tick has passed, so what arrived meanwhile is read before anything is called silent.
    """

    def __init__(self, receiver: Receiver, patience: Patience, limit: float | None) -> None:
        self.is_stalled = False
        """Whether the model had begun to write, and then stopped."""
        self.reason = ""
        self._receiver, self._patience, self._limit = receiver, patience, limit
        self._tick = min(10, patience.silence, patience.progress, limit or 10) / 10
        self._ticks = self._chunks = self._events = self._heard_at = self._progressed_at = 0
        self._timer: asyncio.TimerHandle | None = None

    def start(self, deadline: asyncio.Timeout) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._tick, self._check, deadline)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _check(self, deadline: asyncio.Timeout) -> None:
        receiver, patience = self._receiver, self._patience
        self._ticks += 1
        if receiver.chunks != self._chunks:
            self._chunks, self._heard_at = receiver.chunks, self._ticks
        if receiver.events != self._events:
            self._events, self._progressed_at = receiver.events, self._ticks
        silent = self._since(self._heard_at) if receiver.stream.has_text else 0
        if silent >= patience.silence or (receiver.stream.is_whole and silent >= patience.probe):
            self.is_stalled, self.reason = True, f"its stream was silent for {silent:g} s"
        elif self._limit and self._since(0) >= self._limit:
            self.is_stalled = silent > self._limit / 2
            self.reason = f"no whole reply within the call timeout of {self._limit:g} s"
        elif not self._limit and self._since(self._progressed_at) >= patience.progress:
            self.reason = f"nothing came for {patience.progress:g} s; see --call-timeout"
        else:
            return self.start(deadline)
        if not deadline.expired():
            deadline.reschedule(0)

    def _since(self, tick: int) -> float:
        return round((self._ticks - tick) * self._tick, 6)


def parse(data: bytes) -> Any:
    """None if it is not JSON. Some servers send half a surrogate pair or a bare line break,
    which only the slower parser takes."""
    try:
        return from_json(data)
    except ValueError:
        with suppress(ValueError, RecursionError):
            return json.loads(data.decode(errors="replace"), strict=False)
    return None
