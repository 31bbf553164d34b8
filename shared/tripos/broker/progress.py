"""What a handler says while its job is under way: each step that it has paid for, and why it waits.

These functions find the job from the calling task, and do nothing outside a job.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from pydantic import JsonValue

from tripos.schema.usage import Usage


class Listener(Protocol):
    def record_step(self, entry: JsonValue, usage: Usage) -> None: ...

    async def steps_stored(self) -> None: ...

    def waiting(self, reason: str | None) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def record_step(entry: JsonValue, usage: Usage) -> None:
    """Have one step stored. A later try at the attempt finds `entry` in `SolveJob.steps`.

    `usage` is this step's alone. The outcome's usage is still that of the whole try.
    """
    if listener := _listener.get():
        listener.record_step(entry, usage)


async def steps_stored() -> None:
    """Wait until the paid steps would outlive this process. Call it before paying for another."""
    if listener := _listener.get():
        await listener.steps_stored()


def waiting(reason: str | None) -> None:
    """Say, in a sentence, why the job's call is held up; `None` once it has been answered."""
    if listener := _listener.get():
        listener.waiting(reason)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
