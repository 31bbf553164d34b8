"""A table's statistics: the interval of a mean over benchmarks, and who is level with the best."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from statistics import fmean

from tripos.api.scoring.statistics.intervals import interval
from tripos.api.scoring.statistics.paired import sign_flip_test
from tripos.schema.summary import Interval

LEVEL = 0.05
_GRID = 960
"""Scores are counted in these parts of one, which the usual numbers of repeats divide."""
_EXACT_STEPS = 5000
"""A table makes a hundred tests, so each turns to the normal curve sooner than `compare` does."""


def mean_of_problems(scores: Iterable[float]) -> tuple[float, Interval] | None:
    """For scores from 0 to 1, one a problem."""
    tally = Counter(scores)
    clusters: Counter[tuple[int, int]] = Counter()
    for score, count in tally.items():
        clusters[round(score * _GRID), _GRID] += count
    if (span := interval(clusters)) is None:
        return None
    mean = math.fsum(score * count for score, count in tally.items()) / tally.total()
    return mean, (min(span[0], mean), max(span[1], mean))


def mean_of_benchmarks(scores: Sequence[tuple[float, Interval]]) -> tuple[float, Interval]:
    """Each side's distances add in squares, so the interval stays lopsided near 0% and 100%."""
    mean = fmean(score for score, _ in scores)
    below = math.hypot(*(score - low for score, (low, _) in scores)) / len(scores)
    above = math.hypot(*(high - score for score, (_, high) in scores)) / len(scores)
    return mean, (max(mean - below, 0.0), min(mean + above, 1.0))


def p_behind(benchmarks: Sequence[Mapping[float, int]]) -> float:
    """The two-sided p-value of a lead in the mean over benchmarks, or 1 if there is no lead.

    Each benchmark has how many of its problems show each difference in score.
    """
    weighted: Counter[Fraction] = Counter()
    for differences in benchmarks:
        problems = sum(differences.values())
        for difference, count in differences.items():
            weighted[Fraction(round(difference * _GRID), _GRID * problems)] += count
    if sum(difference * count for difference, count in weighted.items()) <= 0:
        return 1.0
    return sign_flip_test(weighted, _EXACT_STEPS)


def corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of each other model's test against the best.

    The best is known only from the results, so every pair of models counts as a comparison.
    """
    pairs = math.comb(len(p_values) + 1, 2)
    result, floor = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        result[at] = floor = max(floor, min(1.0, (pairs - rank) * p_values[at]))
    return result
