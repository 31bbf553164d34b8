"""The time that counts against a snippet: what it would have taken on an idle machine.

That is its processor time, shared among the processes that run side by side, plus the time in which
none of them wanted a core. The second is sampled. The kernel's own figure for the wait, in
`schedstat`, is optional and is lost with each process that ends.
"""

from __future__ import annotations

import time

from . import processes


class SnippetClock:
    def __init__(self, cores: int, pids: list[int]) -> None:
        """`pids` are the processes that were there before the snippet."""
        self._cores = cores
        self._started = self._sampled = time.monotonic()
        self._used = processes.processor_seconds(pids)
        self._counted = 0.0
        self._abreast = 1

    @property
    def wall(self) -> float:
        return time.monotonic() - self._started

    @property
    def counted(self) -> float:
        return min(self._counted, self._sampled - self._started)

    def sample(self, pids: list[int]) -> None:
        """Where there is no /proc, no process is found, and all time counts."""
        runnable = sum(map(processes.wants_core, pids))
        now, used = time.monotonic(), processes.processor_seconds(pids)
        abreast = min(runnable, self._cores)
        self._counted += max(0, used - self._used) / max(1, abreast, self._abreast)
        if not runnable:
            self._counted += now - self._sampled
        self._sampled, self._used, self._abreast = now, used, abreast
