"""Workspaces whose variables last: each is a live process, in a sandbox that holds many."""

import asyncio
import itertools
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import Any

from tripos.sandbox.base import Execution, Language, SandboxError
from tripos.sandbox.guest.protocol import MOST_SESSIONS
from tripos.sandbox.instance import (
    RETRY_DELAYS,
    SILENT_SECONDS,
    Frame,
    Instance,
    Starved,
    execution_of,
)

log = logging.getLogger(__name__)

_REBUILT = (
    "[sandbox] The session was rebuilt by running your earlier code again, which printed something "
    "else this time. Values that depend on time or chance may have changed.\n"
)


class SharedSandbox:
    """One sandbox that holds sessions. Their snippets run side by side."""

    def __init__(self, start: Callable[[], Awaitable[Instance]]) -> None:
        self.replies: dict[int, asyncio.Queue[Frame | SandboxError]] = {}
        self.failure: SandboxError | None = None
        self._instance: Instance | None = None
        self._started = asyncio.Event()
        self._reading = asyncio.create_task(self._read(start))

    async def started(self) -> None:
        await self._started.wait()
        if self.failure:
            raise SandboxError(str(self.failure))

    async def ask(self, session: int, request: dict[str, Any], folder: bytes = b"") -> Frame:
        await self.started()
        assert self._instance
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                await self._instance.send({**request, "session": session}, folder)
            while True:
                async with asyncio.timeout(SILENT_SECONDS):
                    reply = await self.replies[session].get()
                if isinstance(reply, SandboxError):
                    raise SandboxError(str(reply))
                if "gone" in reply.message:
                    raise SandboxError(f"A session was lost: {reply.message['gone']}")
                if reply.message:
                    return reply
        except TimeoutError as error:
            self.close()
            raise SandboxError("The sandbox failed: it stopped answering") from error

    def end(self, session: int) -> None:
        del self.replies[session]
        if self._instance and not self.failure:
            self._instance.post({"session": session, "end": True})

    def close(self) -> asyncio.Task[None]:
        if not self.failure:
            self._fail(SandboxError("The sandbox has been closed."))
            self._reading.cancel()
        return self._reading

    async def _read(self, start: Callable[[], Awaitable[Instance]]) -> None:
        try:
            self._instance = await start()
            self._started.set()
            while True:
                reply = await self._instance.receive()
                if replies := self.replies.get(reply.message.pop("session")):
                    replies.put_nowait(reply)
        except SandboxError as error:
            self._fail(error)
        finally:
            if self._instance:
                await asyncio.shield(self._instance.close())

    def _fail(self, error: SandboxError) -> None:
        self.failure = error
        self._started.set()
        for replies in self.replies.values():
            replies.put_nowait(error)


class SharedSandboxes:
    """Starts a sandbox when those that there are have no room for another session."""

    def __init__(self, start: Callable[[], Awaitable[Instance]]) -> None:
        self.capacity = MOST_SESSIONS
        self.closed = False
        self._start = start
        self._sandboxes: list[SharedSandbox] = []
        self._numbers = itertools.count()

    def place(self) -> tuple[SharedSandbox, int]:
        if self.closed:
            raise SandboxError("The sandbox has been closed.")
        self._sandboxes = [sandbox for sandbox in self._sandboxes if not sandbox.failure]
        sandbox = next(
            (sandbox for sandbox in self._sandboxes if len(sandbox.replies) < self.capacity), None
        )
        if sandbox is None:
            self._sandboxes.append(sandbox := SharedSandbox(self._start))
        number = next(self._numbers)
        sandbox.replies[number] = asyncio.Queue()
        return sandbox, number

    def release(self, sandbox: SharedSandbox, number: int) -> None:
        sandbox.end(number)
        if self.capacity == 1:  # Nothing but the container kept it from the next session.
            sandbox.close()

    async def close(self) -> None:
        self.closed = True
        await asyncio.gather(
            *(sandbox.close() for sandbox in self._sandboxes), return_exceptions=True
        )


@dataclass(frozen=True)
class _Step:
    code: str
    language: Language
    execution: Execution


class Session:
    """Remembers how its process came to be as it is, so that it can make another like it."""

    def __init__(
        self,
        sandboxes: SharedSandboxes,
        turn: Callable[[], AbstractAsyncContextManager[Callable[[], None]]],
        timeout: float,
    ) -> None:
        self._sandboxes, self._turn, self._timeout = sandboxes, turn, timeout
        self._lock = asyncio.Lock()
        self._place: tuple[SharedSandbox, int] | None = None
        self._killed = False
        self._start_from(b"")

    def _start_from(self, folder: bytes) -> None:
        self._folder = folder
        self._seed = random.SystemRandom().getrandbits(32)
        self._steps: list[_Step] = []

    def close(self) -> None:
        if self._place:
            self._sandboxes.release(*self._place)
        self._place = None

    async def run(self, code: str, language: Language = "python") -> Execution:
        async with self._lock:
            self._killed = False
            for delay in RETRY_DELAYS:
                try:
                    return await self._run_once(code, language)
                except SandboxError as error:
                    if self._sandboxes.closed or isinstance(error, Starved):
                        raise
                    log.info("Rebuilding a session. %s", error)
                await asyncio.sleep(delay)
            return await self._run_once(code, language)

    async def _run_once(self, code: str, language: Language) -> Execution:
        new = self._place is None
        self._place = sandbox, number = self._place or self._sandboxes.place()
        try:
            await sandbox.started()
            async with self._turn() as starting:
                starting()
                faithful = not new or await self._build(sandbox, number)
                reply = await sandbox.ask(number, _request(code, language, self._timeout))
            # Short of memory, the kernel may kill any process. If it happens twice, it is the code.
            if reply.message.get("killed") and not self._killed:
                self._killed = True
                raise SandboxError("Its process was killed.")
            execution = execution_of(reply)
        except BaseException:
            self.close()
            raise
        if reply.message.get("lost"):
            self.close()
            self._start_from(reply.folder)
        else:
            self._steps.append(_Step(code, language, execution))
        return execution if faithful else replace(execution, output=_REBUILT + execution.output)

    async def _build(self, sandbox: SharedSandbox, number: int) -> bool:
        """Start a process and run the earlier snippets again. Says whether they did as before."""
        await sandbox.ask(number, {"seed": self._seed}, self._folder)
        faithful = True
        for step in self._steps:
            # With time to spare, since it may have ended just within the limit.
            request = _request(step.code, step.language, 2 * self._timeout, replay=True)
            reply = await sandbox.ask(number, request)
            again, before = execution_of(reply), step.execution
            if reply.message.get("lost"):
                raise SandboxError("A session was lost, and its code did not run a second time.")
            faithful &= (again.exit_code, again.output) == (before.exit_code, before.output)
        return faithful


def _request(code: str, language: Language, timeout: float, replay: bool = False) -> dict[str, Any]:
    return {"code": code, "language": language, "timeout": timeout, "replay": replay}
