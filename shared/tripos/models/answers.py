"""Telling a model that thought and said nothing from a server that files answers as reasoning."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Answers:
    """Whether the finished replies of one model, asked in one way, say anything."""

    def __init__(self) -> None:
        self.last_at: float | None = None
        """When the latest came that did."""
        self.without: set[str] = set()
        """The problems whose replies have held only reasoning since then."""
        self._open_calls = 0
        self._changed = asyncio.Event()

    def saw_answer(self) -> None:
        self.last_at, self.without = time.monotonic(), set()

    @contextmanager
    def open_call(self) -> Iterator[None]:
        self._open_calls += 1
        try:
            yield
        finally:
            self._open_calls -= 1
            self._changed.set()

    async def any_since(self, moment: float) -> bool:
        """Waits for the calls that are still open, since answers may take longest."""
        while self._open_calls and (self.last_at or 0) < moment:
            self._changed.clear()
            await self._changed.wait()
        return (self.last_at or 0) >= moment
