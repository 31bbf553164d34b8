"""A worker's sandbox, which is opened when it is first wanted and tried again if that fails."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Self

from tripos.runtime.settings import Settings
from tripos.sandbox import backends
from tripos.sandbox.base import Sandbox

OpenSandbox = Callable[[Settings], AbstractAsyncContextManager[Sandbox]]


class LazySandbox:
    def __init__(self, settings: Settings, open_sandbox: OpenSandbox | None = None) -> None:
        self._settings, self._open = settings, open_sandbox
        self._holder: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        self._closing.set()
        if self._holder:
            if not self._ready.done():
                self._holder.cancel()
            await asyncio.wait([self._holder])

    def start(self) -> None:
        self._ready: asyncio.Future[Sandbox | Exception] = asyncio.Future()
        self._holder = asyncio.create_task(self._hold())

    async def get(self) -> Sandbox:
        if self._holder is None:
            self.start()
        ready = self._ready
        opened = await asyncio.shield(ready)
        if isinstance(opened, Exception):
            if ready is self._ready:
                self._holder = None
            raise opened
        return opened

    async def _hold(self) -> None:
        """In a task of its own, so that it outlives the job that first wanted it."""
        try:
            async with (self._open or backends.open_sandbox)(self._settings) as sandbox:
                self._ready.set_result(sandbox)
                await self._closing.wait()
        except Exception as error:
            if self._ready.done():
                raise
            self._ready.set_result(error)
