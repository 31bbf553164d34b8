"""Whether one run is better than another on the same problems."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal

from tripos.api.scoring.statistics.intervals import lower_limit
from tripos.schema import limits
from tripos.schema.summary import Interval

_LEVEL = 0.05
_EXACT_STEPS = 300_000
"""Some 50 ms. A test that needs more has so many outcomes that the normal curve fits them."""

Differences = Mapping[Fraction, int]


def compare(a: Sequence[float], b: Sequence[float]) -> tuple[float, Interval, float, str]:
    """B minus A over the problems' mean scores: difference, interval, p-value and a sentence."""
    differences: Counter[Fraction] = Counter()
    for (before, after), count in Counter(zip(a, b, strict=True)).items():
        differences[_share(after) - _share(before)] += count
    if not differences:
        return 0.0, (-1.0, 1.0), 1.0, "The runs have no scored problem in common."
    difference = float(sum(d * count for d, count in differences.items()) / len(a))
    p_value = sign_flip_test(differences)
    low, high = _interval(differences, difference, p_value < _LEVEL)
    sentence = _conclusion(
        difference, (low, high), p_value, len(a), len(a) - differences[Fraction()]
    )
    return difference, (low, high), p_value, sentence


def against_margin(interval: Interval, margin: float) -> Literal["worse", "not_worse", "not_shown"]:
    """What the interval of B minus A shows about a drop of more than `margin`."""
    low, high = interval
    return "worse" if high < -margin else "not_worse" if low > -margin else "not_shown"


def _share(score: float) -> Fraction:
    """Undo the rounding of correct / scored, so that equal differences are equal."""
    return Fraction(score).limit_denominator(limits.MAX_REPEAT)


def _interval(differences: Differences, difference: float, significant: bool) -> Interval:
    """The score interval, made to agree with the exact test about zero."""

    def end(sign: int, worst: float) -> float:
        rows = [(float(sign * d) + worst, 1, count) for d, count in differences.items()]
        return sign * (lower_limit(rows) - worst)

    if not significant:
        return min(end(1, 1), 0.0), max(end(-1, 1), 0.0)
    # The test weighs the differences seen, each with either sign, so the end nearer zero allows
    # for an unseen problem as adverse as the largest of them.
    largest = float(max(map(abs, differences)))
    if difference > 0:
        return max(end(1, largest), 0.0), end(-1, 1)
    return end(1, 1), min(end(-1, largest), 0.0)


def sign_flip_test(differences: Differences, exact_steps: int = _EXACT_STEPS) -> float:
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
    sums, steps = {0: 1.0}, 0
    for size, count in sizes.items():
        steps += len(sums) * (count + 1)
        if steps > exact_steps:
            variance = sum(size**2 * count for size, count in sizes.items())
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


def _conclusion(
    difference: float, interval: Interval, p_value: float, shared: int, differing: int
) -> str:
    problems = f"{shared:,} shared problem{'s' * (shared != 1)}"
    span = f"95% interval {100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}"
    if not difference:
        return f"A and B score the same on {problems}, which does not prove them equal ({span})."
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    points = abs(100 * difference)
    gap = f"{points:.1f}" if points >= 0.05 else "under 0.1"
    lead = f"B scores {gap} points {'higher' if difference > 0 else 'lower'} than A on {problems}"
    if p_value < _LEVEL:
        return f"{lead}, which is more than noise ({span}, {p})."
    # Five differences, all one way, still give p = 1/16.
    few = f" They differ on only {differing}: too few to tell." if differing <= 5 else ""
    return f"{lead}, which could be noise ({span}, {p}).{few}"
