"""Even spacing of requests within one process."""

import asyncio
import time


class Pacer:
    def __init__(self) -> None:
        self._next_turn: dict[str, float] = {}

    async def pace(self, key: str, per_minute: float) -> None:
        now = time.monotonic()
        turn = max(now, self._next_turn.get(key, now))
        self._next_turn[key] = turn + 60 / per_minute
        await asyncio.sleep(turn - now)
