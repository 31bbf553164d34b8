"""What the dispatcher last saw, by which a summary says what its run is waiting for."""

import time
from dataclasses import dataclass, field

from tripos.api.db.runs import Run
from tripos.broker.base import slots
from tripos.schema.jobs import RULES, Queue, judging_queue, solving_queue
from tripos.schema.status import Status

_HELD_UP_SECONDS = 2
_SILENT_SECONDS = 20


@dataclass
class Waits:
    status: Status | None = None
    trouble: str | None = None
    """Why the dispatcher cannot go on."""
    heard_at: dict[str, float] = field(default_factory=dict)
    """When each run that this process dispatches last got anything back."""
    in_batches: set[str] = field(default_factory=set)
    """The runs that have calls in batches, and may well be silent for hours."""

    def of(self, run: Run) -> str | None:
        if self.trouble or (status := self.status) is None:
            return self.trouble
        if status.suspended:
            return "The workers are suspended. `rq resume` lets them go on."
        for queue in queues_needed(run):
            if not slots(status, queue):
                serves = f" that serves {queue.model!r}" if status.slots(queue.role) else ""
                return f"Waiting for a {queue.role} worker{serves}."
        held = [worker.runs[run.id] for worker in status.workers if run.id in worker.runs]
        if (waits := [wait for wait in held if wait]) and len(waits) == len(held):
            latest = min(waits, key=lambda wait: wait.seconds)
            if latest.seconds >= _HELD_UP_SECONDS:
                count = sum(wait.jobs for wait in waits)
                calls = (
                    "The run's one call has" if count == 1 else f"All {count} calls of the run have"
                )
                return f"{calls} been waiting for {_span(latest.seconds)}. {latest.reason}"
        silence = time.monotonic() - self.heard_at.get(run.id, time.monotonic())
        if silence >= _SILENT_SECONDS and run.id not in self.in_batches:
            awaited = "a reply" if held or any(w.stock for w in status.workers) else "a free slot"
            return f"The run has been waiting for {awaited} for {_span(silence)}."
        return None


def queues_needed(run: Run) -> list[Queue]:
    queues = [solving_queue(run.settings.model)] if run.has_solving_left else []
    return [*queues, RULES, judging_queue(run.settings)]


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
