"""One exchange with a model's server, through its maker's SDK.

The SDKs' typed replies are passed by: they cost several times the CPU for each event, and many
servers do not keep to them. Importing an SDK takes a second or more, so nothing imports this
module until a model is about to be called.
"""

import asyncio
import json
import os
import socket
import ssl
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

import aiohttp
import httpx2

from tripos.models import metering
from tripos.models.addresses import Endpoint
from tripos.models.faults import Cause, RequestFailed, ServerFault, diagnose
from tripos.models.patience import Patience
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import MALFORMED, Body, Output, Tokens
from tripos.models.reading import Exchange, answer_in
from tripos.models.receiving import Receiver, Watchdog, parse

_CONNECT_SECONDS = 10
# Servers under uvicorn, such as vLLM, close a connection after five idle seconds.
_IDLE_SECONDS = 4
_UNPACKING_SECONDS = 0.01
"""Long replies that end together are unpacked this far apart. Otherwise they would all be unpacked
before the first is stored, and nothing else would run on the event loop meanwhile."""
_NEVER_BY_PROXY = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
# The SDKs would fill these in from variables, whichever server the call is for.
_ONLY_IF_GIVEN = ("Authorization", "api-key", "OpenAI-Organization", "OpenAI-Project")
# A call may be silent for long, so only TCP can tell that its server's machine has gone. Its probes
# also keep a gateway from forgetting the connection. macOS calls the first of these TCP_KEEPALIVE.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 8}


class Connection:
    def __init__(self, endpoint: Endpoint, patience: Patience) -> None:
        self._provider = PROVIDERS[endpoint.api]
        self._sdk = import_module(self._provider.sdk)
        self._client = _client(self._sdk, endpoint)
        given = {name.lower() for name in endpoint.headers}
        absent = {name: self._sdk.omit for name in _ONLY_IF_GIVEN if name.lower() not in given}
        # They tell the server about this machine, and take a tenth of a call's CPU.
        absent |= dict.fromkeys(self._client.platform_headers(), self._sdk.omit)
        self._options = {"headers": {**absent, **endpoint.headers}}
        self._errors = (self._sdk.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError)
        self._patience = patience
        self._unpacking = asyncio.Lock()
        self._hides_thinking = False
        """Whether this model has been seen to think without sending a word of it."""

    async def send(self, request: Body, timeout: float | None) -> Exchange:
        sent = self._provider.write(request)
        receiver = Receiver(self._provider.stream())
        watchdog, fault = Watchdog(receiver, self._patience, timeout), None
        try:
            async with asyncio.timeout(None) as deadline:
                watchdog.start(deadline)
                response = await self._client.post(
                    self._provider.path,
                    cast_to=httpx2.Response,
                    content=json.dumps(sent).encode(),
                    options=self._options,
                    stream=True,
                )
                await receiver.read(response, deadline)
        except self._sdk.APIStatusError as error:
            return Exchange(self._fault(error))
        except TimeoutError:
            was_at_work = not watchdog.is_stalled and self._was_at_work(receiver, request)
            fault = ServerFault(Cause.TIMED_OUT if was_at_work else Cause.BROKEN, watchdog.reason)
        except self._errors as error:
            fault = self._fault(error)
        finally:
            watchdog.stop()
        if receiver.is_long:
            async with self._unpacking:
                await asyncio.sleep(_UNPACKING_SECONDS)
        document = None
        with suppress(*MALFORMED):
            document = receiver.document()
        fault = receiver.fault or (None if receiver.is_whole else fault)
        reply = fault or answer_in(self._provider, document, sent, receiver.headers, receiver.body)
        if isinstance(reply, ServerFault):
            return Exchange(reply, self._lost(request, sent, receiver, document, reply))
        output = reply.output
        self._hides_thinking |= bool(output.tokens and output.tokens.reasoning) and not (
            output.reasoning
        )
        return Exchange(reply, metering.billed(request, output), receiver.began_at)

    async def listed_models(self) -> list[Body]:
        """Empty if the server does not say."""
        with suppress(*self._errors, *MALFORMED):
            get = self._client.get("/models", cast_to=httpx2.Response, options=self._options)
            return [dict(model) for model in (await get).json()["data"]]
        return []

    async def request(self, method: str, path: str, body: Body | None, query: Body) -> Any:
        """This and the next two raise `RequestFailed`."""
        options: Body = {"options": {**self._options, "params": query}}
        if body:
            options["content"] = await asyncio.to_thread(lambda: json.dumps(body).encode())
        with self._failing():
            send = getattr(self._client, method)
            return parse((await send(path, cast_to=httpx2.Response, **options)).content)

    async def upload(self, name: str, data: bytes) -> str:
        """A file of requests for OpenAI's batches. Gives its id."""
        with self._failing():
            file = await self._client.files.create(
                file=(name, data), purpose="batch", extra_headers=self._options["headers"]
            )
        return str(file.id)

    async def rows(self, path: str) -> AsyncGenerator[Body, None]:
        """Of a JSON Lines file, as it is downloaded."""
        with self._failing():
            response = await self._client.get(
                path, cast_to=httpx2.Response, options=self._options, stream=True
            )
            try:
                # Its `aiter_lines` also ends a line at U+2028, which a JSON string may hold.
                rest = b""
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in filter(bytes.strip, lines):
                        yield dict(parse(line))
                if rest.strip():
                    yield dict(parse(rest))
            finally:
                await response.aclose()

    async def close(self) -> None:
        await self._client.close()

    def _was_at_work(self, receiver: Receiver, request: Body) -> bool:
        """Whether a call that ran out of time may have been a long reply. To ask for that again,
        until a short one came, would change the score."""
        has_begun = receiver.events > 0 and self._provider.announces_reply
        is_unseen = not request.get("stream") or self._hides_thinking
        return receiver.stream.has_text or has_begun or is_unseen

    def _lost(
        self, request: Body, sent: Body, receiver: Receiver, document: Any, fault: ServerFault
    ) -> Tokens | None:
        """The tokens of a try that failed, if it had begun to answer."""
        output = Output("", None, None)
        with suppress(*MALFORMED):
            output.tokens = self._provider.tokens(document.get("usage"))
            output = self._provider.read(document, sent)
        if document is None and receiver.body.startswith(b"{"):
            output.text = receiver.body.decode(errors="replace")
        is_reported = output.tokens and (output.tokens.prompt or output.tokens.completion)
        has_text = receiver.stream.has_text
        if not (is_reported or has_text or output.text or fault.kind is Cause.TIMED_OUT):
            return None
        return metering.billed(request, output, pieces=receiver.events * has_text, whole=False)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise RequestFailed(self._fault(error)) from None

    def _fault(self, error: BaseException) -> ServerFault:
        if not isinstance(error, self._sdk.APIStatusError):
            return _broken_connection(error)
        refusal = error.response
        text = refusal.text[:100_000]
        return diagnose(refusal.status_code, refusal.headers, parse(text.encode()), text)


def _client(sdk: Any, endpoint: Endpoint) -> Any:
    """On aiohttp, an event costs a third of what it does on the SDKs' default transport. A
    redirect is not followed, since it would take the key somewhere else."""
    http = sdk.DefaultAioHttpClient(follow_redirects=False, mounts=_NEVER_BY_PROXY)
    # The SDKs' transport takes `socket_options` and ignores them, but it can be given its session.
    for transport in filter(None, (http._transport, *http._mounts.values())):
        transport.client = partial(_session, transport.ssl_context)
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


def _session(context: ssl.SSLContext) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=context, socket_factory=_socket
    )
    return aiohttp.ClientSession(connector=connector)


def _socket(address: aiohttp.AddrInfoType) -> socket.socket:
    opened = socket.socket(*address[:3])
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEP_ALIVE.items():
        if option := getattr(socket, name, None):
            opened.setsockopt(socket.IPPROTO_TCP, option, value)
    return opened


def _broken_connection(error: BaseException) -> ServerFault:
    """The SDK's own error says only "Connection error"."""
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return ServerFault(Cause.UNREACHABLE, f"no connection within {_CONNECT_SECONDS} s")
    if isinstance(error, aiohttp.ClientConnectorError):
        # The error's own text has the address.
        cause = error.os_error
        is_plain = type(cause).__module__ == "builtins" and cause.errno
        words = os.strerror(cause.errno or 0) if is_plain else str(cause)
        return ServerFault(Cause.UNREACHABLE, words)
    # The full text of this kind has the proxy's URL, password and all.
    said = error.message if isinstance(error, aiohttp.ClientResponseError) else error
    return ServerFault(Cause.BROKEN, f"{type(error).__name__}: {said}")
