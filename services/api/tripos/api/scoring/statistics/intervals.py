"""A 95% score interval for a mean of bounded values, with the problem as the unit of sampling.

A mean is ruled out when the observed one lies over 1.96 standard errors from it, the error being
that of the likeliest distribution *with that mean*. That distribution may put weight on a worst
case that was never observed, so the interval stays open at 0%, at 100% and when all problems
score alike. With one attempt per problem this is Wilson's interval; for paired ones, Tango's.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

from tripos.schema.summary import Interval

Clusters = Mapping[tuple[float, int], float]
"""How many problems, or clusters of problems, have each (sum of scores, attempts)."""
Tally = Sequence[tuple[float, int, float]]
"""Rows of (a problem's total, its attempts, how many problems are like it)."""

Z = 1.959963984540054
_ONE_SIDED_Z = 1.6448536269514722
_BISECTIONS = 30


def interval(clusters: Clusters) -> Interval | None:
    """Around the pooled accuracy, or None when nothing is scored."""
    rows = tuple(sorted((right, n, count) for (right, n), count in clusters.items() if count and n))
    return _interval(rows) if rows else None


def spread(clusters: Clusters, squares: float) -> float | None:
    """The variance of an attempt's score about its problem's mean, pooled over the problems.
    `squares` is the sum of every attempt's squared score. None without repeats."""
    rows = [(points, n, count) for (points, n), count in clusters.items() if count and n]
    repeated = sum(n * count for _, n, count in rows if n > 1)
    if repeated * 2 <= sum(n * count for _, n, count in rows):
        return None
    within = squares - math.fsum(count * points**2 / n for points, n, count in rows)
    return max(round(within, 6), 0) / sum(count * (n - 1) for _, n, count in rows)


def rerun(clusters: Clusters, squares: float) -> tuple[float, Interval] | None:
    """How far chance in the sampling alone moves the accuracy on these same problems: its standard
    error, and a 95% interval for what endless repeats would score. None without repeats."""
    if (variance := spread(clusters, squares)) is None:
        return None
    attempts = sum(n * count for (_, n), count in clusters.items())
    accuracy = sum(points * count for (points, _), count in clusters.items()) / attempts
    error = math.sqrt(variance / attempts)
    # Attempts that all agree do not prove that they always would. As in Wilson's interval, each
    # end allows for the variance that a true score out there would add.
    reach = math.hypot(Z * error, Z**2 / attempts)
    return error, (max(accuracy - reach, 0.0), min(accuracy + reach, 1.0))


def wilson(events: int, trials: int) -> Interval:
    """For independent trials: the score interval alone, with no allowance for rare events."""
    middle = (events + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(events * (trials - events) / trials + Z**2 / 4) / (trials + Z**2)
    return middle - reach if events else 0.0, middle + reach if events < trials else 1.0


def lower_limit(rows: Tally) -> float:
    """The lower end for a mean of values that cannot be negative."""
    total = sum(value * count for value, _, count in rows)
    attempts = sum(n * count for _, n, count in rows)
    largest = max(n for _, n, _ in rows)
    if total <= 0:
        return 0.0
    # Under a mean m, the likeliest distribution weighs a problem by 1 / (1 + tilt * residual), and
    # the squared score statistic is tilt * (total - m * attempts). So fix the tilt that puts the
    # statistic on its limit, and look for the m at which the weighted residuals cancel. If they
    # do not by `high`, the rest of the weight goes to an unobserved problem that scores nothing.
    low, high = 0.0, total / (attempts + Z**2 * largest)
    for _ in range(_BISECTIONS):
        mean = (low + high) / 2
        slack = (total - mean * attempts) / Z**2
        balance = sum(count * (r := value - mean * n) / (slack + r) for value, n, count in rows)
        low, high = (mean, high) if balance > 0 else (low, mean)
    return low


# A run's summary asks again and again about subjects and levels that have not moved.
@lru_cache(maxsize=1024)
def _interval(rows: Tally) -> Interval:
    wrong = [(n - right, n, count) for right, n, count in rows]
    return min(lower_limit(rows), _rare(rows)), 1 - min(lower_limit(wrong), _rare(wrong))


def _rare(rows: Tally) -> float:
    """A Poisson lower limit, for when about three problems or fewer hold all the successes.

    There a score interval covers as little as 84%. The repair is Brown, Cai and DasGupta's (2001),
    with Wilson and Hilferty's cube root for the Poisson limit.
    """
    total = sum(value * count for value, _, count in rows)
    if not total:
        return 0.0
    events = total**2 / sum(value**2 * count for value, _, count in rows)
    if events > min(3.5, sum(count for _, _, count in rows) / 4):
        return 1.0
    mean = total / sum(n * count for _, n, count in rows)
    return mean * (1 - 1 / (9 * events) - _ONE_SIDED_Z / (3 * math.sqrt(events))) ** 3
