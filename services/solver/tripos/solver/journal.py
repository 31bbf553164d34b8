"""What an attempt has already paid for, so that a later try goes on from the same turn."""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from tripos.broker import progress
from tripos.models import Completion
from tripos.sandbox.base import Execution
from tripos.schema.fields import Record
from tripos.schema.jobs import SolveJob
from tripos.schema.usage import Usage


class Key(NamedTuple):
    request: str
    """A digest of what was asked."""
    repeat: int
    """How often the attempt had asked the very same before."""


class _Step(Record):
    key: Key
    reply: Completion | None = None
    execution: Execution | None = None


class Journal:
    """The strategy runs again from its start, and a step that it asks for again is answered from
    here. Steps are found by what was asked, not by position, since calls may run side by side.
    Executions are kept too: run afresh, they could print something that the model never saw."""

    def __init__(self, job: SolveJob) -> None:
        self._asked: Counter[str] = Counter()
        self._earlier: dict[Key, _Step] = {}
        # A step that cannot be read is paid for again, which is better than a failed attempt.
        for entry in job.steps:
            with suppress(ValidationError):
                step = _Step.model_validate(entry)
                self._earlier.setdefault(step.key, step)

    def key(self, *request: object) -> Key:
        digest = hashlib.blake2b(json.dumps(request).encode(), digest_size=12).hexdigest()
        self._asked[digest] += 1
        return Key(digest, self._asked[digest] - 1)

    def reply(self, key: Key) -> Completion | None:
        return step.reply if (step := self._earlier.pop(key, None)) else None

    def execution(self, key: Key) -> Execution | None:
        return step.execution if (step := self._earlier.pop(key, None)) else None

    def add(self, key: Key, done: Completion | Execution, usage: Usage) -> None:
        if isinstance(done, Completion):
            step = _Step(key=key, reply=done)
        else:
            step = _Step(key=key, execution=done)
        progress.record_step(step.model_dump(mode="json", exclude_defaults=True), usage)
