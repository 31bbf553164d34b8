"""How many jobs a worker process may have in hand. Its calls are safe on any thread."""

import math
import threading

from tripos.schema.jobs import Queue, Ticket

_LOOK_SECONDS = 0.05


class Slots:
    def __init__(self, each_queue: int) -> None:
        self._each_queue = each_queue
        self._held: dict[str, tuple[Queue, float]] = {}
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def jobs(self, queue: Queue | None = None) -> list[str]:
        with self._changed:
            return [job for job, (its, _) in self._held.items() if queue in (None, its)]

    def wait_for_room(self, queue: Queue) -> bool:
        """Waits only a moment, and says whether there is room."""

        def has_room() -> bool:
            return len(self.jobs(queue)) < self._each_queue and len(self._held) < self._limit()

        with self._changed:
            return self._changed.wait_for(has_room, _LOOK_SECONDS)

    def occupy(self, queue: Queue, ticket: Ticket) -> bool:
        """Wait until the job may run, and say whether it will be kept alone.

        A job whose workers keep dying gets fewer neighbours each time. Running each such job alone
        at once would be simpler, but 200 long chats would then take hours.
        """
        strikes = ticket.strikes
        limit = max(1, self._each_queue // 4 ** (strikes - 1)) if strikes > 1 else math.inf
        with self._changed:
            self._held[ticket.job] = queue, limit
            self._changed.wait_for(lambda: len(self._running) < self._limit())
            self._running.add(ticket.job)
        return limit == 1

    def release(self, job: str) -> None:
        with self._changed:
            self._held.pop(job, None)
            self._running.discard(job)
            self._changed.notify_all()

    def _limit(self) -> float:
        return min((limit for _, limit in self._held.values()), default=math.inf)
