"""Choosing among problems: by subject, level and id, or at random."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tripos.problems.fields import subject_key
from tripos.problems.math_ids import task_id
from tripos.problems.rows import listed
from tripos.schema.errors import InputError
from tripos.schema.problem import Problem

_VALUES_NAMED = 1000


class Candidate(NamedTuple):
    position: int
    id: str
    subject: str | None
    level: int | None


class _Filter:
    def __init__(self, what: str, wanted: Iterable[object], key: Callable[[str], str]) -> None:
        self.what, self._key = what, key
        self.wanted = {key(_shown(value)): _shown(value) for value in wanted}
        self._unmet = dict(self.wanted)
        self._had: set[str] = set()

    def passes(self, candidate: Candidate) -> bool:
        value = _shown(getattr(candidate, self.what))
        if len(self._had) < _VALUES_NAMED:
            self._had.add(value)
        self._unmet.pop(key := self._key(value), None)
        return key in self.wanted

    def check(self) -> None:
        if self._unmet:
            had = sorted(self._had)
            there = listed(had) if len(had) < _VALUES_NAMED else f"{listed(had[:12])} and more"
            raise InputError(
                f"no problem has the {self.what} {listed(map(repr, self._unmet.values()))}; "
                f"the {self.what}s are {there}"
            )


def _shown(value: object) -> str:
    return "?" if value is None else str(value)


@dataclass(frozen=True)
class Selection:
    """What a run wants of a source. Applied while it is read, it lets a source be of any size."""

    subjects: Sequence[str] = ()
    levels: Sequence[int | None] = ()
    ids: Sequence[str] = ()
    subsample: int | float | None = None
    """An integer is a count, a float a fraction."""
    seed: int = 0
    model: str | None = None
    """Whose responses to keep, where a file has several models' to one problem."""

    @property
    def is_everything(self) -> bool:
        return not (self.subjects or self.levels or self.ids or self.subsample)

    def passing(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """Those that pass every filter. A value that matches none is an error, at the end."""
        filters = [
            _Filter("subject", self.subjects, subject_key),
            _Filter("level", self.levels, str),
            _Filter("id", self.ids, task_id),
        ]
        filters = [each for each in filters if each.wanted]
        seen = kept = 0
        for candidate in candidates:
            seen += 1
            if False not in [each.passes(candidate) for each in filters]:
                kept += 1
                yield candidate
        for each in filters:
            each.check()
        if seen and not kept:
            raise InputError("no problem passes all of the filters at once")

    def sample_size(self, problems: int) -> int:
        size = self.subsample
        if size is None:
            return problems
        if not size > 0 or (isinstance(size, float) and size > 1):
            raise InputError(f"a subsample is a count from 1, or a fraction up to 1.0, not {size}")
        return size if isinstance(size, int) else max(1, int(problems * size + 0.5))

    def rank(self, label: str) -> bytes:
        """A sample is the first so many by this. So a larger sample holds a smaller one, and
        neither the file's order nor the version of Python changes it."""
        return hashlib.sha256(f"{self.seed}:{task_id(label)}".encode()).digest()


def select(
    problems: Sequence[Problem],
    *,
    subjects: Iterable[str] = (),
    levels: Iterable[int | None] = (),
    ids: Iterable[str] = (),
) -> list[Problem]:
    """The problems that pass every filter, in order. A value that matches none is an error."""
    named = [
        problem if problem.id is not None else problem.model_copy(update={"id": str(position)})
        for position, problem in enumerate(problems, 1)
    ]
    candidates = (Candidate(n, p.id or "", p.subject, p.level) for n, p in enumerate(named))
    selection = Selection(list(subjects), list(levels), list(ids))
    return [named[each.position] for each in selection.passing(candidates)]


def subsample(problems: Sequence[Problem], size: int | float | None, seed: int = 0) -> list[int]:
    """The sorted positions of a random sample: an integer is a count, a float a fraction."""
    positions = range(len(problems))
    if size is None:
        return list(positions)
    selection = Selection(subsample=size, seed=seed)
    ranked = sorted(positions, key=lambda at: selection.rank(problems[at].id or str(at + 1)))
    return sorted(ranked[: selection.sample_size(len(problems))])
