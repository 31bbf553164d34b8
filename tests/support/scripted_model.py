"""A scripted model server, for speed and for faults. It speaks four APIs, streamed or not.

    with ScriptedModel() as model:          # a thread of this process
        ... model.url ... model.calls
    python -m tests.support.scripted_model --port 0 --delay 2     # prints its URL; GET /stats

The default script answers with the sum of the whole numbers in the problem ("What is 2 + 3?"),
in three model calls and two executions. It boxes what the second one printed, so the answer is
right only if the code really ran. It needs nothing but the standard library.
"""

import argparse
import asyncio
import contextlib
import json
import re
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, cast

from tests.support import scripted_apis as apis

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@dataclass
class Call:
    path: str
    headers: dict[str, str]
    """Their names are in lower case."""
    body: dict[str, Any]
    number: int
    """Counts all calls to the server, from 1."""
    at: float

    @property
    def api(self) -> str:
        return apis.api_of(self.path)

    @property
    def messages(self) -> list[dict[str, Any]]:
        """In the form of chat completions."""
        return apis.messages_of(self.api, self.body)

    @property
    def problem(self) -> str:
        """The first user message."""
        return next((_text(m) for m in self.messages if m["role"] == "user"), "")

    @property
    def last(self) -> str:
        return _text(self.messages[-1])

    @property
    def turn(self) -> int:
        """How many times the model has already spoken in this chat."""
        return sum(m["role"] == "assistant" for m in self.messages)


@dataclass
class Reply:
    body: Any = None
    """Bytes are sent as they are. A chat completion is sent in the form that the request asked
    for, and anything else as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float | None = None
    """Overrides the server's delay."""
    prefix: bytes = b""
    events: list[bytes] | None = None
    """Sent as a stream, in place of the body."""
    breaks: Literal["drop", "end", "hang"] | None = None
    """What its stream does in place of its last `missing` events."""
    missing: int = 3


HANG = Reply(delay=86400)
DROP = Reply(status=0)
"""Closes the connection without a word."""

Script = Callable[[Call], Reply | str]


def says(
    content: Any, *, finish_reason: str | None = "stop", usage: Any = USAGE, **fields: Any
) -> Reply:
    """A completion. `fields` join its message, as `reasoning` or `tool_calls` do."""
    message = {"role": "assistant", "content": content, **fields}
    choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    envelope = {"id": "scripted", "object": "chat.completion", "created": 0, "model": "scripted"}
    return Reply({**envelope, "choices": choices, "usage": usage})


def calls_tool(name: str, arguments: Any, content: str | None = None, id: str = "call-1") -> Reply:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": encoded}}
    return says(content, finish_reason="tool_calls", tool_calls=[call])


def error(
    status: int, message: str = "scripted error", *, retry_after: Any = None, **fields: Any
) -> Reply:
    """An error in OpenAI's layout. `fields` are such as `code` and `param`."""
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply({"error": {"message": message, **fields}}, status, headers, delay=0)


def turns(*replies: Reply | str) -> Script:
    """Each chat gets these replies, turn by turn; the last one repeats."""
    return lambda call: replies[min(call.turn, len(replies) - 1)]


def in_order(*replies: Reply | str) -> Script:
    """The server's calls get these replies, whichever chat they are from; the last repeats."""
    return lambda call: replies[min(call.number, len(replies)) - 1]


def adds_up(call: Call) -> Reply | str:
    """The default script. Uses a tool if given one, and no code if Python is never mentioned."""
    numbers = [int(digits[:18]) for digits in re.findall("[0-9]+", call.problem)]
    tools = call.body.get("tools")
    if not tools and not any("python" in _text(m).lower() for m in call.messages[:2]):
        return f"The sum is \\boxed{{{sum(numbers)}}}."
    if call.turn >= 2:
        printed = re.search(r"total = (\d+)", call.last)
        return f"So the answer is \\boxed{{{printed[1] if printed else -1}}}.\n\nTERMINATE"
    code = f"print('total =', sum({numbers}))" if call.turn else f"print(sorted({numbers}))"
    if tools:
        name = tools[0].get("function", tools[0])["name"]
        return calls_tool(name, {"code": code}, id=f"call-{call.number}")
    return f"Let me compute.\n```python\n{code}\n```"


def thinking_first(characters: int) -> Script:
    """The default script, with that much reasoning before each reply."""

    def script(call: Call) -> Reply:
        reply = adds_up(call)
        reply = says(reply) if isinstance(reply, str) else reply
        reply.body["choices"][0]["message"]["reasoning_content"] = "hmm " * (characters // 4)
        return reply

    return script


def _text(message: Mapping[str, Any]) -> str:
    return apis.text_of(message.get("content"))


class ScriptedModel:
    """`script` and `delay` may be changed while it runs. With a `key`, other keys get a 401.

    A stream has an event for each `piece` characters, `gap` seconds apart. With `streams` false,
    a request for one is ignored. `listing` is the `data` of `GET /v1/models`. Set
    `waits_for` to hold every reply back until that many calls have come.
    """

    def __init__(
        self,
        script: Script = adds_up,
        *,
        delay: float = 0,
        host: str = "127.0.0.1",
        port: int = 0,
        key: str | None = None,
        record: bool = True,
        streams: bool = True,
        piece: int = 24,
        gap: float = 0,
        listing: list[dict[str, Any]] | None = None,
    ) -> None:
        self.streams, self.piece, self.gap, self.listing = streams, piece, gap, listing
        self.script, self.delay, self.host, self.port, self.key = script, delay, host, port, key
        self.calls = self.in_flight = self.peak = 0
        self.chats: Counter[str] = Counter()
        """First-turn calls, by problem."""
        self.peers: Counter[str] = Counter()
        """Calls, by the address that they came from."""
        self.log: list[Call] = []
        self.waits_for = 0
        self._held_back: list[Callable[[], None]] = []
        self._record = record
        self._transports: set[asyncio.Transport] = set()

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}/v1"

    def __enter__(self) -> Self:
        listener = socket.create_server((self.host, self.port), backlog=4096)
        self.port = listener.getsockname()[1]
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *exc: object) -> None:
        """Entering again listens on the same port, as a restarted server would."""
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self, listener: socket.socket) -> None:
        server = await self._loop.create_server(
            lambda: _Connection(self), sock=listener, backlog=4096
        )
        await self._stop.wait()
        server.close()
        await asyncio.sleep(0.001)
        for transport in list(self._transports):
            transport.abort()
        await asyncio.sleep(0)

    def _answer(self, path: str, headers: dict[str, str], body: bytes, peer: str) -> Reply:
        if path.endswith("/stats"):
            names = ("calls", "in_flight", "peak", "chats", "peers")
            return Reply({name: getattr(self, name) for name in names}, delay=0)
        if path.partition("?")[0].endswith("/models") and self.listing is not None:
            return Reply({"object": "list", "data": self.listing}, delay=0)
        if not apis.api_of(path):
            return error(404, "no such route")
        self.calls += 1
        self.peers[peer] += 1
        self.peak = max(self.peak, self.in_flight + 1)
        call = Call(path, headers, json.loads(body), self.calls, time.monotonic())
        if self._record:
            self.log.append(call)
        if call.turn == 0:
            self.chats[call.problem] += 1
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            given = headers.get("authorization", "").removeprefix("Bearer ")
            return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
        reply = self.script(call)
        reply = says(reply) if isinstance(reply, str) else reply
        if reply.status != 200 or not apis.is_completion(reply.body):
            return reply
        whole = apis.document(call.api, reply.body)
        if self.streams and call.body.get("stream"):
            return replace(reply, events=apis.events(call.api, whole, call.body, self.piece))
        return replace(reply, body=whole)


class _Connection(asyncio.Protocol):
    """Just enough HTTP/1.1 for clients that send a Content-Length and wait for each reply."""

    def __init__(self, model: ScriptedModel) -> None:
        self.model = model
        self.buffer = b""
        self.timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.peer = (transport.get_extra_info("peername") or ("",))[0]
        self.model._transports.add(self.transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.model._transports.discard(self.transport)
        self._settle()

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, blank, body = self.buffer.partition(b"\r\n\r\n")
        if not blank:
            return
        request, *lines = head.decode("latin-1").split("\r\n")
        headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
        if len(body) < int(headers.get("content-length", 0)):
            return
        self.buffer = b""
        reply = self.model._answer(request.split()[1], headers, body, self.peer)
        if self.model.waits_for and reply.status == 200:
            self._hold_back(reply)
        elif delay := self.model.delay if reply.delay is None else reply.delay:
            self.model.in_flight += 1
            self.timer = asyncio.get_running_loop().call_later(delay, self._send, reply)
        else:
            self._send(reply)

    def _hold_back(self, reply: Reply) -> None:
        model = self.model
        model._held_back.append(lambda: self._send(reply))
        model.peak = max(model.peak, len(model._held_back))
        if len(model._held_back) == model.waits_for:
            model.waits_for = 0
            while model._held_back:
                model._held_back.pop(0)()

    def _settle(self) -> None:
        if self.timer:
            self.timer.cancel()
            self.timer = None
            self.model.in_flight -= 1

    def _send(self, reply: Reply) -> None:
        self._settle()
        if not reply.status:
            self.transport.abort()
            return
        if reply.events is None:
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            body = reply.prefix + body
            own = {"Content-Type": "application/json", "Content-Length": len(body)}
            self.transport.write(_head(reply, own) + body)
            return
        events = reply.events[: -reply.missing] if reply.breaks else reply.events
        chunks = [b"%x\r\n%s\r\n" % (len(e), e) for e in filter(None, (reply.prefix, *events))]
        chunks += [b"0\r\n\r\n"] if reply.breaks in (None, "end") else []
        head = _head(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._trickle(
            iter([head, *chunks] if self.model.gap else [b"".join([head, *chunks])]), reply
        )

    def _trickle(self, chunks: Iterator[bytes], reply: Reply, due: float | None = None) -> None:
        self._settle()
        for chunk in chunks:
            self.transport.write(chunk)
            if self.model.gap and chunk != b"0\r\n\r\n":
                loop = asyncio.get_running_loop()
                due = (due or loop.time()) + self.model.gap
                self.model.in_flight += 1
                self.timer = loop.call_at(due, self._trickle, chunks, reply, due)
                return
        if reply.breaks == "drop":
            self.transport.close()


def _head(reply: Reply, headers: Mapping[str, Any]) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in {**headers, **reply.headers}.items())
    return f"HTTP/1.1 {reply.status} Scripted\r\n{lines}\r\n".encode()


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the default script until stopped.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds for each model call")
    parser.add_argument("--key", help="the only API key to accept")
    parser.add_argument("--events", type=int, help="stream each reply as about this many events")
    parser.add_argument("--gap", type=float, default=0, help="seconds between a stream's events")
    options = vars(parser.parse_args())
    if count := options.pop("events"):
        options |= {"script": thinking_first(count * 4), "piece": 4}
    with ScriptedModel(**options, record=False) as model:
        print(model.url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()


if __name__ == "__main__":
    main()
