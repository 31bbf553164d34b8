"""Whether one run is better than another on the same problems."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from tripos.api.scoring.statistics.intervals import lower_limit
from tripos.schema import limits
from tripos.schema.summary import Finding, Interval

LEVEL = 0.05
_EXACT_STEPS = 300_000
"""Some 50 ms. A test that needs more has so many outcomes that the normal curve fits them."""
_MANY_SIZES, _MANY_TERMS = 8, 12
"""So has one of this many sizes of difference, with this many that weigh about alike."""

Differences = Mapping[tuple[Fraction, int], int]
"""How many clusters have each (weighted sum of B minus A, sum of weights)."""


class Paired(NamedTuple):
    """One problem's scores in two runs."""

    cluster: Hashable
    a: float
    b: float
    weight: int = 1


class Test(NamedTuple):
    interval: Interval
    p_value: float

    def finding(self, margin: float) -> Finding:
        """What it shows about a drop of more than `margin`."""
        low, high = self.interval
        return "worse" if high < -margin else "not_worse" if low > -margin else "not_shown"


def differences(problems: Iterable[Paired]) -> Differences:
    clusters = defaultdict(list)
    for cluster, a, b, weight in problems:
        clusters[cluster].append((a, b, weight))
    found: Counter[tuple[Fraction, int]] = Counter()
    for members, count in Counter(map(tuple, clusters.values())).items():
        change = sum((weight * (_share(b) - _share(a)) for a, b, weight in members), Fraction())
        found[change, sum(weight for _, _, weight in members)] += count
    return found


def mean(of: Differences) -> float:
    change = sum(d * count for (d, _), count in of.items())
    return float(change / sum(weight * count for (_, weight), count in of.items()))


def compare(worst: Differences, best: Differences | None = None) -> Test:
    """Where some scores are open, `worst` has them all against B and `best` all for it. The result
    then holds whatever they are."""
    low = _test(worst)
    if best is None or best == worst:
        return low
    high = _test(best)
    p_value = low.p_value if mean(worst) > 0 else high.p_value if mean(best) < 0 else 1.0
    return Test((low.interval[0], high.interval[1]), p_value)


@lru_cache(maxsize=4096)
def _share(score: float) -> Fraction:
    """Undo the rounding of points / attempts, so that equal differences are equal."""
    return Fraction(score).limit_denominator(limits.MAX_REPEAT)


def _test(of: Differences) -> Test:
    """The sign-flip test, and the score interval made to agree with it about zero."""
    sums: Counter[Fraction] = Counter()
    for (change, _), count in of.items():
        sums[change] += count
    p_value = sign_flip_test(sums)

    def end(sign: int, worst: float) -> float:
        rows = [(float(sign * d) + worst * w, w, count) for (d, w), count in of.items()]
        return sign * (lower_limit(rows) - worst)

    if p_value >= LEVEL:
        return Test((min(end(1, 1), 0.0), max(end(-1, 1), 0.0)), p_value)
    # The test weighs the differences seen, each with either sign, so the end nearer zero allows
    # for an unseen problem as adverse as the largest of them.
    largest = float(max(abs(d) / w for d, w in of))
    if mean(of) > 0:
        return Test((max(end(1, largest), 0.0), end(-1, 1)), p_value)
    return Test((end(1, 1), min(end(-1, largest), 0.0)), p_value)


def sign_flip_test(differences: Mapping[Fraction, int], exact_steps: int = _EXACT_STEPS) -> float:
    """The chance of a sum this far from zero if each difference were as likely negated.

    With one attempt per problem this is McNemar's exact test.
    """
    unit = math.lcm(*(d.denominator for d in differences))
    observed = abs(sum(int(d * unit) * count for d, count in differences.items()))
    if not observed:
        return 1.0
    sizes: Counter[int] = Counter()
    for d, count in differences.items():
        if d:
            sizes[int(abs(d) * unit)] += count
    variance = sum(size**2 * count for size, count in sizes.items())
    terms = variance**2 // sum(size**4 * count for size, count in sizes.items())
    if len(sizes) > _MANY_SIZES and terms >= _MANY_TERMS:
        exact_steps = 0
    sums, steps = {0: 1.0}, 0
    for size, count in sizes.items():
        steps += len(sums) * (count + 1)
        if steps > exact_steps:
            corrected = max(observed - math.gcd(*sizes), 0)
            return math.erfc(math.sqrt(corrected**2 / (2 * variance)))
        spread: defaultdict[int, float] = defaultdict(float)
        for heads in range(count + 1):
            chance, shift = _coin_tosses(heads, count), size * (2 * heads - count)
            for total, weight in sums.items():
                spread[total + shift] += weight * chance
        sums = spread
    return min(1.0, math.fsum(weight for total, weight in sums.items() if abs(total) >= observed))


def _coin_tosses(heads: int, tosses: int) -> float:
    ways = math.lgamma(tosses + 1) - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)
    return math.exp(ways - tosses * math.log(2))
