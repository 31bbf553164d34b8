"""How many more repeats or problems would settle a comparison, if its gap is as it appears."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from tripos.api.scoring.statistics.intervals import Z
from tripos.api.scoring.statistics.paired import Differences, mean
from tripos.schema import limits

_POWER_Z = 0.8416
"""For a chance of four in five that the question is then settled."""
_WORTH_TRYING = 0.15
"""Below this chance that endless repeats would settle it, none are advised."""
_FEWEST = 6
"""Five differences, all one way, still give p = 1/16."""


class Noise(NamedTuple):
    """What sampling adds to the variance of the difference, from one of the compared runs."""

    variance: float
    """With one attempt at each problem."""
    repeat: int


class Need(NamedTuple):
    repeat: int | None
    """For every run. None if no number will do."""
    likely: bool
    """False if the gap would have to be larger than it appears, as it well may be."""
    times: float
    """Or this many times the problems, with the repeats as they are."""


def variance(differences: Differences) -> float:
    """Of the mean difference, over other problems and other attempts."""
    middle, clusters = mean(differences), sum(differences.values())
    squares = sum(n * (float(d) - middle * w) ** 2 for (d, w), n in differences.items())
    weight = sum(n * w for (_, w), n in differences.items())
    return squares / weight**2 * clusters / max(clusters - 1, 1)


def need(differences: Differences, noises: Sequence[Noise], margin: float = 0) -> Need | None:
    """None if the difference lies on the margin, which nothing could be shown to differ from.

    The variance has a part from sampling, which repeats shrink, and a part from how the problems
    differ, which only more problems do.
    """
    gap = abs(mean(differences) + margin)
    if gap < 1e-9:
        return None
    weight, squares = (sum(n * w**k for (_, w), n in differences.items()) for k in (1, 2))
    clusters = weight**2 / squares
    # A score interval takes the variance at the margin, where a problem that was not drawn may
    # have lost everything. The sign-flip test takes the variance about zero.
    unseen = gap * (1 if margin else gap) / clusters

    def noise(repeat: int) -> float:
        return sum(each.variance / max(repeat, each.repeat) for each in noises)

    whole = variance(differences)
    lasting = max(whole - noise(1), 0) + unseen

    def settles(repeat: int) -> bool:
        return gap >= Z * math.sqrt(lasting + noise(repeat)) + _POWER_Z * math.sqrt(noise(repeat))

    # The gap and the lasting variance are estimates too. With that variance one standard error
    # lower, this is the chance that the gap will have moved far enough, either way.
    hoped = max(whole * (1 - math.sqrt(2 / clusters)) - noise(1), 0)

    def chance(repeat: int) -> float:
        spread = math.sqrt(max(noise(1) - noise(repeat), 1e-18))
        bar = Z * math.sqrt(hoped + unseen + noise(repeat))
        return sum(NormalDist().cdf((side - bar) / spread) for side in (gap, -gap))

    times = ((Z * math.sqrt(whole + unseen) + _POWER_Z * math.sqrt(whole)) / gap) ** 2
    times = max(times, _FEWEST / clusters, 1.2)
    more = range(min((each.repeat for each in noises), default=1) + 1, limits.MAX_REPEAT + 1)
    if not noises or not more or clusters < _FEWEST:
        return Need(None, False, times)
    if repeat := next(filter(settles, more), None):
        return Need(repeat, True, times)
    if (at_best := chance(more[-1])) < _WORTH_TRYING:
        return Need(None, False, times)
    return Need(next(n for n in more if chance(n) >= 0.8 * at_best), False, times)
