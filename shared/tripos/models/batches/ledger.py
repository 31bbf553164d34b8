"""What batches have brought for one attempt, and what its job asks of the next one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

from pydantic import JsonValue

from tripos.broker import progress
from tripos.schema.batches import BatchRequest, BatchResult
from tripos.schema.usage import Usage

_current: ContextVar["Ledger | None"] = ContextVar("ledger", default=None)


class Ledger:
    """Its steps are the results, and a mark for each that a job has read and counted."""

    def __init__(self, steps: list[JsonValue]) -> None:
        self.other_steps: list[JsonValue] = []
        self.requests: list[BatchRequest] = []
        self.has_read = False
        self._tries: defaultdict[str, list[BatchResult]] = defaultdict(list)
        self._counted: set[str] = set()
        self._taken: set[str] = set()
        for step in steps:
            if isinstance(step, dict) and "batch_key" in step:
                result = BatchResult.model_validate(step)
                self._tries[result.batch_key].append(result)
            elif isinstance(step, dict) and "batch_read" in step:
                self._counted.add(str(step["batch_read"]))
                if step["ends"]:
                    self._tries.pop(str(step["key"]), None)
                if step["is_kept"]:
                    self._taken.add(str(step["key"]))
            else:
                self.other_steps.append(step)

    @property
    def has_results(self) -> bool:
        return bool(self._tries)

    @property
    def has_unread(self) -> bool:
        return any(not self.is_counted(each) for tries in self._tries.values() for each in tries)

    def take(self, digest: str) -> tuple[str, list[BatchResult]]:
        """A call's key, and its tries so far. Equal calls, such as a jury's, get different keys.
        A reply that was kept is never given again, since its caller stores it as its own step."""
        key = next(key for n in count() if (key := f"{digest}-{n}") not in self._taken)
        self._taken.add(key)
        return key, self._tries.get(key, [])

    def is_counted(self, result: BatchResult) -> bool:
        return result.id in self._counted

    def mark(
        self, result: BatchResult, usage: Usage, *, ends: bool = False, is_kept: bool = False
    ) -> None:
        """After a result that `ends` its call, the same call would begin afresh."""
        self.has_read = True
        self._counted.add(result.id)
        mark: JsonValue = {
            "batch_read": result.id,
            "key": result.batch_key,
            "ends": ends or is_kept,
            "is_kept": is_kept,
        }
        progress.record_step(mark, usage)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


def current() -> Ledger | None:
    """None for a call that is no part of a run, and so has nowhere to wait."""
    return _current.get()
