"""A limit on calls in flight that falls when a server is overloaded and rises when it is not."""

import asyncio
import math
from collections import deque


class Throttle:
    def __init__(self, ceiling: float = math.inf) -> None:
        self.limit = self._ceiling = ceiling
        self.in_flight = 0
        self._cuts = 0
        self._queue: deque[asyncio.Future[None]] = deque()

    @property
    def is_holding_back(self) -> bool:
        """Whether a call would have to wait because the server is overloaded."""
        return self.in_flight + 1 > self.limit < self._ceiling

    async def enter(self, *, at_once: bool = False) -> int:
        """Wait for a place, first come first served. Returns a stamp for `narrow`."""
        if at_once:
            self.in_flight += 1
            return self._cuts
        place = asyncio.get_running_loop().create_future()
        self._queue.append(place)
        self._admit()
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():
                self.leave()
            raise
        return self._cuts

    def leave(self) -> None:
        self.in_flight -= 1
        self._admit()

    def narrow(self, stamp: int, factor: float) -> None:
        """Calls that entered before the last cut say nothing of the limit since, so a burst of
        errors cuts it once."""
        if stamp == self._cuts:
            self._cuts += 1
            self.limit = max(1.0, min(self.limit, self.in_flight) * factor)

    def widen(self) -> None:
        """Over a full round of answers the limit grows by a quarter, and by one at least."""
        self.limit = min(self._ceiling, self.limit + max(0.25, 1 / self.limit))

    def reset(self) -> None:
        self.limit = self._ceiling

    def _admit(self) -> None:
        while self._queue and self.in_flight + 1 <= self.limit:
            if not (place := self._queue.popleft()).done():
                self.in_flight += 1
                place.set_result(None)
