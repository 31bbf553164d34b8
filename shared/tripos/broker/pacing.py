"""Even spacing of requests."""

import asyncio
import time
from collections import defaultdict


class Pacer:
    """Within one process, unless a subclass books the turns somewhere that others share."""

    def __init__(self) -> None:
        self._next_turn: dict[str, float] = {}
        self._booking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def pace(self, key: str, per_minute: float) -> None:
        """Wait until one more request under `key` stays within `per_minute`."""
        # One at a time, so that a worker that stops leaves no long line of booked turns.
        async with self._booking[key]:
            await asyncio.sleep(await self._book_turn(key, 60 / per_minute))

    async def _book_turn(self, key: str, gap: float) -> float:
        """Gives the seconds until that turn."""
        now = time.monotonic()
        turn = max(now, self._next_turn.get(key, now))
        self._next_turn[key] = turn + gap
        return turn - now
