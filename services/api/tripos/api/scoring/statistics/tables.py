"""A table's statistics: the interval of a mean over benchmarks, and who is level with the best."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from statistics import fmean

from tripos.api.scoring.statistics.intervals import interval
from tripos.api.scoring.statistics.paired import sign_flip_test
from tripos.schema.summary import Interval

_GRID = 960
"""Scores are counted in these parts of one, which the usual numbers of repeats divide."""
_EXACT_STEPS = 5000
"""A table makes a hundred tests, so each turns to the normal curve sooner than `compare` does."""


def interval_of_sums(clusters: Iterable[tuple[float, int]]) -> Interval:
    """For each cluster's sum of scores from 0 to 1, and its number of problems."""
    tally: Counter[tuple[float, int]] = Counter()
    for (points, size), count in Counter(clusters).items():
        tally[round(points * _GRID), _GRID * size] += count
    return interval(tally) or (0.0, 1.0)


def mean_of_benchmarks(
    groups: Sequence[Sequence[tuple[float, Interval]]],
) -> tuple[float, Interval]:
    """Benchmarks that share problems are one group, and are taken to err together. The groups'
    distances add in squares on each side, so the interval stays lopsided near 0% and 100%."""
    count = sum(map(len, groups))
    mean = fmean(score for group in groups for score, _ in group)
    below = math.hypot(*(sum(score - low for score, (low, _) in group) for group in groups))
    above = math.hypot(*(sum(high - score for score, (_, high) in group) for group in groups))
    return mean, (max(mean - below / count, 0.0), min(mean + above / count, 1.0))


def p_behind(benchmarks: Sequence[Sequence[tuple[int, float]]]) -> float:
    """The two-sided p-value of a lead in the mean over benchmarks, or 1 if there is no lead.

    Each benchmark has, for each problem, its cluster and the difference in its score.
    """
    scale = math.lcm(*(len(problems) or 1 for problems in benchmarks))
    sums: defaultdict[int, int] = defaultdict(int)
    for problems in benchmarks:
        for cluster, difference in problems:
            if difference:
                sums[cluster] += round(difference * _GRID) * (scale // len(problems))
    if sum(sums.values()) <= 0:
        return 1.0
    leads = {Fraction(lead): count for lead, count in Counter(sums.values()).items()}
    return sign_flip_test(leads, _EXACT_STEPS)


def corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of each other model's test against the best.

    The best is known only from the results, so every pair of models counts as a comparison.
    """
    pairs = math.comb(len(p_values) + 1, 2)
    result, floor = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        result[at] = floor = max(floor, min(1.0, (pairs - rank) * p_values[at]))
    return result
