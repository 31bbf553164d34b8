"""Whether B is worse than A by more than a margin, by a test that may look after every problem.

Two gamblers bet on each problem's difference, one that it falls below minus the margin and one
that it does not. Where a gambler is wrong on average, the chance that their wealth ever grows
forty times is at most 1 in 40 (Ville's inequality), however often it is looked at. Each spreads
their wealth over several stakes, since the best one depends on the unknown size of the effect.
"""

import math
from typing import Literal, Self

from pydantic import Field

from tripos.schema.fields import Record
from tripos.schema.summary import Finding

RISK = 0.025
"""Of each false finding. The test of a finished run has as much again, which makes 5%."""
_STAKES = (0.06, 0.12, 0.2, 0.3, 0.45, 0.7)
"""Shares of wealth that the worst possible difference would lose. Near the best stake, which is
the effect over the variance, for effects of 2 to 20 points."""


def stages(repeat: int) -> list[int]:
    """The test starts afresh on the problems' means over 1, 2, 4... rounds, and over all. So the
    problem stays the unit, and its repeats are never taken for independent evidence."""
    return [*(2**n for n in range((repeat - 1).bit_length())), repeat]


class Sequential(Record):
    """The test so far. It is stored with the run, so that each problem is read once a stage."""

    margin: float
    repeat: int
    rounds: int = 1
    place: int = -1
    """Of the last problem that this stage has read."""
    problems: int = 0
    total: float = 0
    worse: list[float] = Field(default_factory=lambda: [0.0] * len(_STAKES))
    """The logarithm of each stake's growth."""
    not_worse: list[float] = Field(default_factory=lambda: [0.0] * len(_STAKES))
    outcome: Literal["open", Finding] = "open"
    incomplete: bool = False
    """As in `GateReport`."""

    def afresh(self, rounds: int = 1) -> Self:
        return type(self)(margin=self.margin, repeat=self.repeat, rounds=rounds)

    def next_stage(self) -> Self | None:
        return next((self.afresh(n) for n in stages(self.repeat) if n > self.rounds), None)

    def observe(self, least: float, most: float, seen: float | None) -> None:
        """One more problem's B minus A: the least and the most that its open attempts allow, and
        that of its scored attempts, if both runs have some. Each gambler gets the less kind."""
        if seen is not None:
            self.problems += 1
            self.total += seen
        margin = self.margin
        for n, stake in enumerate(_STAKES):
            self.worse[n] += math.log1p(-stake * (most + margin) / (1 + margin))
            self.not_worse[n] += math.log1p(stake * (least + margin) / max(1 - margin, 0.5))
        goal = len(_STAKES) / (RISK * self._share)
        if sum(map(math.exp, self.worse)) >= goal:
            self.outcome = "worse"
        elif sum(map(math.exp, self.not_worse)) >= goal:
            self.outcome = "not_worse"

    @property
    def _share(self) -> float:
        """Of the risk. The first stage has half, since stopping there saves the most."""
        later = len(stages(self.repeat)) - 1
        return 1 if not later else 0.5 if self.rounds == 1 else 0.5 / later
