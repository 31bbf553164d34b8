"""A run's status, as a state machine: this table is every way in which it changes."""

from typing import Literal

from tripos.schema.summary import RunStatus

Event = Literal["start", "pause", "cancel", "finish", "reopen"]

TRANSITIONS: dict[Event, tuple[set[RunStatus], RunStatus]] = {
    # Someone submits, resumes, retries or re-judges it.
    "start": ({"running", "paused", "cancelled", "finished"}, "running"),
    # Someone asks, a job is blocked, a budget is spent, or a comparison is settled.
    "pause": ({"running"}, "paused"),
    "cancel": ({"running", "paused"}, "cancelled"),
    # Its last attempt ends, which may happen after it was told to stop.
    "finish": ({"running", "paused", "cancelled"}, "finished"),
    # It has attempts to do again.
    "reopen": ({"finished"}, "running"),
}


def after(status: RunStatus, event: Event) -> RunStatus | None:
    """`None` if the event means nothing to a run in this status."""
    sources, target = TRANSITIONS[event]
    return target if status in sources else None
