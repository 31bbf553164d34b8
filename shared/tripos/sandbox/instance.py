"""The worker's side of one sandbox."""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tripos.runtime.settings import Settings
from tripos.sandbox.base import Execution, Language, SandboxError
from tripos.sandbox.guest import protocol
from tripos.schema.private import without_python_home

GUEST = Path(__file__).with_name("guest")
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "USER": "sandbox",
    "MPLBACKEND": "Agg",
    # Thread pools do not survive a fork, and each thread's arena counts against the memory limit.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}

RETRY_DELAYS = (0, 1, 3)
SILENT_SECONDS = 120
"""A sandbox that says nothing for so long is broken. It speaks every few seconds while it works."""


class Starved(SandboxError):
    """Trying again would only add to the load."""


class Snippet(NamedTuple):
    code: str
    language: Language
    timeout: float
    bare: bool = False
    """It is given one file and gives one back, in place of a packed folder."""


class Frame(NamedTuple):
    message: dict[str, Any]
    folder: bytes


def execution_of(reply: Frame) -> Execution:
    ran = reply.message["execution"]
    execution = Execution(**ran | {"output": without_python_home(ran["output"])})
    if reply.message["starved"]:
        raise Starved(
            f"The machine is too busy: in {execution.seconds:.0f} s, the code did not get its "
            "time on a core. Retry the attempt when there is less load."
        )
    return execution


class Channel(Protocol):
    """The standard streams of a supervisor, in a process or in a container."""

    def write(self, data: bytes) -> None: ...

    async def drain(self) -> None: ...

    async def receive(self, size: int) -> bytes:
        """Exactly so much, or EOFError."""

    async def close(self, folder: str | None) -> str:
        """End the supervisor and all it started. Returns what it wrote to standard error."""


Launcher = Callable[[], Awaitable[Channel]]


def guest_config(
    backend: str, parent: str, settings: Settings, cores: int, toolchain: Sequence[str] = ()
) -> protocol.Config:
    return protocol.Config(
        backend=backend,
        parent=parent,
        memory_mb=settings.sandbox_memory_mb,
        # Enough for a process pool, which starts a worker for each core.
        tasks=124 + 2 * cores,
        cores=cores,
        sessions=0,
        site="",
        # An installed Tripos lies among the libraries, with the answers to its demo.
        hidden=[os.path.realpath(settings.home), str(GUEST.resolve().parents[1] / "problems")],
        toolchain=list(toolchain),
        landlock=protocol.NEWEST_LANDLOCK,
    )


class Instance:
    """Any failure closes it, and so does cancelling a call that waits for its reply."""

    def __init__(self, channel: Channel, on_close: Callable[["Instance"], None]) -> None:
        self.versions: dict[str, str] = {}
        self.warm: set[str] = set()
        self.room_for_sessions = 0
        self._channel, self._on_close = channel, on_close
        self._folder: str | None = None
        self._closing: asyncio.Task[str] | None = None

    async def start(self, config: protocol.Config) -> None:
        sources = {path.stem: path.read_text("utf-8") for path in GUEST.glob("*.py")}
        if config["sessions"]:
            config = {**config, "site": (GUEST / "site/sitecustomize.py").read_text("utf-8")}
        hello, _ = await self._ask(json.dumps([sources, config]).encode() + b"\n")
        self.versions, self._folder = hello["versions"], hello["folder"]
        self.room_for_sessions = hello["room"]

    async def warm_up(self, flavour: str, *, wait: bool = True) -> None:
        if flavour not in self.warm:
            await self._ask(protocol.encode({"flavour": flavour, "wait": wait}))
            if wait:
                self.warm.add(flavour)

    async def run(self, snippet: Snippet, flavour: str, folder: bytes) -> tuple[Execution, bytes]:
        reply = await self._ask(protocol.encode({**snippet._asdict(), "flavour": flavour}, folder))
        return execution_of(reply), reply.folder

    async def send(self, message: dict[str, Any], folder: bytes) -> None:
        """For a sandbox of sessions, which a cancelled caller must not take from the others."""
        async with self._closing_on_failure():
            self._channel.write(protocol.encode(message, folder))
            await self._channel.drain()

    def post(self, message: dict[str, Any]) -> None:
        """Send what needs no reply, and does not matter to a sandbox that has gone."""
        with contextlib.suppress(EOFError):
            self._channel.write(protocol.encode(message))

    async def receive(self) -> Frame:
        async with self._closing_on_failure():
            text, folder = protocol.HEADER.unpack(await self._channel.receive(protocol.HEADER.size))
            if text + folder > 2 * protocol.CARRIED_BYTES:
                raise ValueError("its reply makes no sense")
            body = await self._channel.receive(text + folder)
            return Frame(json.loads(body[:text]), body[text:])

    def close(self) -> asyncio.Task[str]:
        """A task, so that a cancelled caller still leaves nothing running."""
        if not self._closing:
            self._closing = asyncio.create_task(self._channel.close(self._folder))
            self._closing.add_done_callback(lambda _: self._on_close(self))
        return self._closing

    async def _ask(self, request: bytes) -> Frame:
        try:
            async with self._closing_on_failure(), asyncio.timeout(SILENT_SECONDS) as silence:
                self._channel.write(request)
                await self._channel.drain()
                while not (reply := await self.receive()).message:
                    silence.reschedule(asyncio.get_running_loop().time() + SILENT_SECONDS)
                return reply
        except asyncio.CancelledError:
            self.close()
            raise

    @contextlib.asynccontextmanager
    async def _closing_on_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError) as error:
            last_words = (await asyncio.shield(self.close())).strip().splitlines()[-1:]
            silence = "it stopped answering" if isinstance(error, TimeoutError) else "it exited"
            raise SandboxError(f"The sandbox failed: {''.join(last_words) or silence}") from error
