"""What is known of a problem's attempts, and how far the rest could move its score."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from tripos.api.scoring.statistics.intervals import interval
from tripos.schema.summary import Interval

_DIGITS = 3
"""An interval takes time for each distinct total, so partial credit is rounded for it."""


class Outcomes(NamedTuple):
    """Of one problem's attempts, or of a cluster's."""

    total: int = 0
    correct: int = 0
    incorrect: int = 0
    undecided: int = 0
    failed: int = 0
    overtaken: int = 0
    """Pending, although attempts that were sent later have ended. Slow attempts are more often
    wrong, so these cannot be left out as the attempts that were never sent can."""
    points: float = 0

    @classmethod
    def sum(cls, parts: Iterable["Outcomes"]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))

    def times(self, count: int) -> "Outcomes":
        return Outcomes._make(value * count for value in self)

    @property
    def decided(self) -> int:
        return self.correct + self.incorrect

    @property
    def scored(self) -> int:
        return self.decided + self.undecided

    @property
    def ended(self) -> int:
        return self.scored + self.failed

    @property
    def open(self) -> int:
        """Attempts that could have had any score."""
        return self.undecided + self.failed + self.overtaken

    @property
    def tried(self) -> int:
        return self.decided + self.open

    @property
    def score(self) -> float:
        return self.points / self.scored

    @property
    def least(self) -> float:
        return self.points / self.tried

    @property
    def most(self) -> float:
        return (self.points + self.open) / self.tried


class Front(NamedTuple):
    """How far the ended attempts reach in a run's order. The greatest of the problems' own."""

    rounds: int
    place: int

    def outcomes(self, counts: Sequence[Any], later: bool) -> Outcomes:
        """Of a problem that each round sends `later` than the front's own, or not. `counts` are
        the other fields of `Outcomes`."""
        total, correct, incorrect, undecided, failed, points = counts
        behind = min(total, self.rounds - later) - correct - incorrect - undecided - failed
        return Outcomes(total, correct, incorrect, undecided, failed, max(behind, 0), points)


def covering_interval(clusters: Mapping[Outcomes, int]) -> Interval | None:
    """Its lower end takes every open attempt for wrong, and its upper end for right."""
    least: Counter[tuple[float, int]] = Counter()
    most: Counter[tuple[float, int]] = Counter()
    for each, count in clusters.items():
        points = round(each.points, _DIGITS)
        least[points, each.tried] += count
        most[points + each.open, each.tried] += count
    low, high = interval(least), interval(most)
    return (low[0], high[1]) if low and high and any(each.scored for each in clusters) else None


def bounds(whole: Outcomes) -> Interval | None:
    """The score if every failed and undecided attempt were wrong, and if every one were right."""
    ended = whole._replace(overtaken=0)
    return (ended.least, ended.most) if ended.tried else None
