"""One exchange with a model's server, through its maker's SDK.

The SDKs' typed replies are passed by: they cost several times the CPU for each event, and many
servers do not keep to them. Importing an SDK takes a second or more, so nothing imports this
module until a model is about to be called.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

import aiohttp
import httpx2
from pydantic_core import from_json

from tripos.models.addresses import Endpoint
from tripos.models.faults import Cause, ServerFault, diagnose
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import MALFORMED, Body, Output, Stream

_CONNECT_SECONDS = 10
_CLOSING_SECONDS = 0.25
_MAX_BODY_BYTES = 64 * 2**20
_MAX_STREAM_BYTES = 512 * 2**20
# Servers under uvicorn, such as vLLM, close a connection after five idle seconds.
_LIMITS = httpx2.Limits(max_connections=100_000, keepalive_expiry=4)
_NEVER_BY_PROXY = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
# The SDKs would fill these in from variables, whichever server the call is for.
_ONLY_IF_GIVEN = ("Authorization", "api-key", "OpenAI-Organization", "OpenAI-Project")
_STREAM_STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")


class Answered(NamedTuple):
    output: Output
    model: str
    """The server's own name for it."""


class Connection:
    def __init__(self, endpoint: Endpoint, silence: float) -> None:
        self._provider = PROVIDERS[endpoint.api]
        self._sdk = import_module(self._provider.sdk)
        self._client = _client(self._sdk, endpoint)
        given = {name.lower() for name in endpoint.headers}
        absent = {name: self._sdk.omit for name in _ONLY_IF_GIVEN if name.lower() not in given}
        self._options = {"headers": {**absent, **endpoint.headers}}
        self._errors = (self._sdk.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError)
        self._silence = silence

    async def send(self, request: Body, timeout: float) -> Answered | ServerFault:
        sent = self._provider.write(request)
        reader = _Reader(self._provider.stream(), self._silence)
        try:
            async with asyncio.timeout(timeout) as deadline:
                response = await self._client.post(
                    self._provider.path,
                    cast_to=httpx2.Response,
                    content=json.dumps(sent).encode(),
                    options=self._options,
                    stream=True,
                )
                await reader.read(response, deadline)
        except self._sdk.APIStatusError as error:
            refusal = error.response
            text = refusal.text[:100_000]
            return diagnose(refusal.status_code, refusal.headers, _parse(text.encode()), text)
        except TimeoutError:
            if not reader.is_whole and reader.went_silent:
                # It may be a server that thinks in silence, so the next try waits longer.
                self._silence = max(self._silence, reader.silence * 4)
                return ServerFault(Cause.BROKEN, f"its stream was silent for {reader.silence:g} s")
            if not reader.is_whole:
                return ServerFault(
                    Cause.BROKEN, f"no reply within the call timeout of {timeout:g} s"
                )
        except self._errors as error:
            if not reader.is_whole:
                return _broken_connection(error)
        return reader.fault or self._answer(reader, sent)

    async def listed_models(self) -> list[Body]:
        """Empty if the server does not say."""
        with suppress(*self._errors, *MALFORMED):
            get = self._client.get("/models", cast_to=httpx2.Response, options=self._options)
            return [dict(model) for model in (await get).json()["data"]]
        return []

    async def close(self) -> None:
        await self._client.close()

    def _answer(self, reader: "_Reader", sent: Body) -> Answered | ServerFault:
        document = None
        with suppress(*MALFORMED):
            document = reader.document()
            choice = (document.get("choices") or [{}])[0]
            if error := document.get("error") or choice.get("error"):
                return diagnose(200, reader.headers, {"error": error})
            return Answered(self._provider.read(document, sent), str(document.get("model") or ""))
        return diagnose(200, reader.headers, document, reader.body[:2000].decode(errors="replace"))


class _Reader:
    """Reads one response, which may or may not be a stream, whatever was asked for or declared."""

    def __init__(self, stream: Stream, silence: float) -> None:
        self.silence, self.went_silent = silence, False
        self.headers: Mapping[str, str] = {}
        self.body = bytearray()
        self.fault: ServerFault | None = None
        self._stream, self._is_stream, self._has_ended = stream, False, False
        self._heard_at = time.monotonic()
        self._watch: asyncio.TimerHandle | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the reply can do without the rest of the response."""
        return self._has_ended or self._stream.is_whole

    def document(self) -> Any:
        return self._stream.document() if self._is_stream else _parse(bytes(self.body))

    async def read(self, response: httpx2.Response, deadline: asyncio.Timeout) -> None:
        self.headers, chunks = response.headers, response.aiter_bytes()
        try:
            async for chunk in chunks:
                # Gateways send blank lines while they wait for the model.
                self.body += chunk if self.body else chunk.removeprefix(b"\xef\xbb\xbf").lstrip()
                if self.body.startswith(_STREAM_STARTS):
                    self._is_stream = True
                    self._check_silence(deadline)
                    return await self._read_events(response.request, chunks, deadline)
                if len(self.body) > _MAX_BODY_BYTES:
                    self.fault = ServerFault(
                        Cause.BROKEN, f"a reply of over {_MAX_BODY_BYTES} bytes"
                    )
                    return
        finally:
            if self._watch:
                self._watch.cancel()
            await response.aclose()

    async def _read_events(
        self, request: httpx2.Request, chunks: AsyncIterator[bytes], deadline: asyncio.Timeout
    ) -> None:
        declared = {"content-type": "text/event-stream; charset=utf-8"}
        response = httpx2.Response(
            200, headers=declared, content=self._heard(chunks), request=request
        )
        async for event in httpx2.EventSource(response, _MAX_BODY_BYTES):
            if self._has_ended or not event.data:
                continue
            self._has_ended = event.data.startswith("[DONE]") or self._add(event)
            if self._has_ended and not deadline.expired():
                # A connection is used again only if it was read to its end.
                deadline.reschedule(asyncio.get_running_loop().time() + _CLOSING_SECONDS)
        if not self.is_whole:
            self.fault = ServerFault(
                Cause.BROKEN, "its stream broke off before the reply was finished"
            )

    def _add(self, event: httpx2.ServerSentEvent) -> bool:
        data = _parse(event.data.encode(errors="replace"))
        if event.event == "ping":
            return False
        try:
            if not (
                data.get("error") or "error" in (event.event, data.get("type"), data.get("object"))
            ):
                return self._stream.add(data)
        except MALFORMED:
            pass  # A piece of the reply is lost, so the rest is of no use.
        self.fault = diagnose(200, self.headers, data, event.data[:2000])
        return True

    async def _heard(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        size = len(self.body)
        self._heard_at = time.monotonic()
        yield bytes(self.body)
        async for chunk in chunks:
            self._heard_at = time.monotonic()
            if (size := size + len(chunk)) > _MAX_STREAM_BYTES:
                raise httpx2.ReadError(f"a stream of over {_MAX_STREAM_BYTES} bytes")
            yield chunk
        yield b"\n\n"  # Some servers leave out the blank line after their last event.

    def _check_silence(self, deadline: asyncio.Timeout) -> None:
        """A timer that looks now and then costs far less than one that each event sets anew."""
        if self._stream.has_text and time.monotonic() - self._heard_at >= self.silence:
            self.went_silent = not deadline.expired()
            if self.went_silent:
                deadline.reschedule(0)
        else:
            loop = asyncio.get_running_loop()
            self._watch = loop.call_later(self.silence / 10, self._check_silence, deadline)


def _client(sdk: Any, endpoint: Endpoint) -> Any:
    """On aiohttp, an event costs a third of what it does on the SDKs' default transport. A
    redirect is not followed, since it would take the key somewhere else."""
    http = sdk.DefaultAioHttpClient(limits=_LIMITS, follow_redirects=False, mounts=_NEVER_BY_PROXY)
    common = {
        "api_key": "unused",  # Each request carries the endpoint's own headers.
        "http_client": http,
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS, pool=_CONNECT_SECONDS),
        "default_query": endpoint.query,
    }
    if sdk.__name__ == "anthropic":
        return sdk.AsyncAnthropic(base_url=endpoint.address, open_telemetry=False, **common)
    if endpoint.azure_version:
        return sdk.AsyncAzureOpenAI(
            azure_endpoint=endpoint.address,
            azure_deployment=endpoint.model,
            api_version=endpoint.azure_version,
            **common,
        )
    return sdk.AsyncOpenAI(base_url=endpoint.address, **common)


def _parse(data: bytes) -> Any:
    """None if it is not JSON. Some servers send half a surrogate pair or a bare line break,
    which only the slower parser takes."""
    try:
        return from_json(data)
    except ValueError:
        with suppress(ValueError, RecursionError):
            return json.loads(data.decode(errors="replace"), strict=False)
    return None


def _broken_connection(error: BaseException) -> ServerFault:
    """The SDK's own error says only "Connection error"."""
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return ServerFault(Cause.UNREACHABLE, f"no connection within {_CONNECT_SECONDS} s")
    if isinstance(error, aiohttp.ClientConnectorError):
        return ServerFault(Cause.UNREACHABLE, str(error.os_error))
    # The full text of this kind has the proxy's URL, password and all.
    words = error.message if isinstance(error, aiohttp.ClientResponseError) else error
    return ServerFault(Cause.BROKEN, f"{type(error).__name__}: {words}")
