"""What two runs' outcomes on the same problems show, whatever their open attempts scored."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from tripos.api.scoring.statistics import paired
from tripos.api.scoring.statistics.outcomes import Outcomes
from tripos.api.scoring.statistics.paired import Differences, Paired, Test


class Shared(NamedTuple):
    """A problem that both runs have."""

    cluster: Hashable
    a: Outcomes
    b: Outcomes
    benchmark: int = 0
    """Each benchmark weighs alike, however many problems it has."""


class Evidence:
    def __init__(self, problems: Sequence[Shared]) -> None:
        self._problems = problems
        self._tried = [each for each in problems if each.a.tried and each.b.tried]
        self.scored = [each for each in problems if each.a.scored and each.b.scored]

    @cached_property
    def _sums(self) -> tuple[Outcomes, Outcomes]:
        problems = self._problems
        return Outcomes.sum(each.a for each in problems), Outcomes.sum(each.b for each in problems)

    @cached_property
    def both(self) -> Outcomes:
        """Of every attempt that either run has at the shared problems."""
        return Outcomes.sum(self._sums)

    @cached_property
    def seen(self) -> Differences:
        """Of the accuracies, which leave failed attempts out."""
        return _differences(self.scored, lambda a: a.score, lambda b: b.score)

    @cached_property
    def worst(self) -> Differences:
        return _differences(self._tried, lambda a: a.most, lambda b: b.least)

    @cached_property
    def best(self) -> Differences:
        return _differences(self._tried, lambda a: a.least, lambda b: b.most)

    @cached_property
    def test(self) -> Test:
        if not self._tried:
            return Test((-1.0, 1.0), 1.0)
        (low, high), p_value = paired.compare(self.worst, self.best)
        seen = paired.mean(self.seen) if self.scored else low
        return Test((min(low, seen), max(high, seen)), p_value)

    def is_incomplete(self, margin: float) -> bool:
        """Whether B is not shown to be worse only for want of results."""
        if self.test.finding(margin) != "not_shown":
            return False
        a, b = self._sums
        # Rules leave a few attempts of any run undecided, so only A's excess counts against B.
        excess = max(1 - b.undecided / b.total * a.total / a.undecided, 0) if a.undecided else 0
        adverse = _differences(
            self._problems,
            lambda a: (a.points + a.total - a.scored + excess * a.undecided) / a.total,
            lambda b: b.points / b.total,
        )
        return paired.compare(adverse).finding(margin) == "worse"


def _differences(
    problems: Sequence[Shared], of_a: Callable[[Outcomes], float], of_b: Callable[[Outcomes], float]
) -> Differences:
    sizes = Counter(each.benchmark for each in problems)
    scale = math.lcm(*sizes.values())
    return paired.differences(
        Paired(cluster, of_a(a), of_b(b), scale // sizes[benchmark])
        for cluster, a, b, benchmark in problems
    )
