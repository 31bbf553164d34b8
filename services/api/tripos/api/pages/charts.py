"""Where a chart's marks go, in per cent of its box, so that it fits any width with no script."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from tripos.schema.analysis import TokenCurve
from tripos.schema.comparison import Comparison
from tripos.schema.summary import Score


class CurveDot(NamedTuple):
    k: int
    value: float
    x: float
    y: float


class Curves(NamedTuple):
    lines: dict[str, list[CurveDot]]
    ticks: list[tuple[int, float]]
    """Each gridline's percentage, and its height."""


def curves(**series: Mapping[str, float]) -> Curves:
    """Scores against k, which goes by its logarithm once there are gaps between the ks."""
    ks = [int(k) for scores in series.values() for k in scores]
    least, top = min(ks), max(ks)
    values = [100 * value for scores in series.values() for value in scores.values()]
    step = next(s for s in (5, 10, 20, 25) if max(values) - min(values) <= 4 * s)
    low = min(step * math.floor(min(values) / step), 100 - step)
    high = max(step * math.ceil(max(values) / step - 1e-9), low + step)

    def across(k: int) -> float:
        if top <= 9 or top == least:
            return round(100 * (k - least) / max(top - least, 1), 2)
        return round(100 * math.log(k / least, top / least), 2)

    def down(value: float) -> float:
        return round(100 * (high - value) / (high - low), 2)

    lines = {
        name: sorted(CurveDot(int(k), v, across(int(k)), down(100 * v)) for k, v in scores.items())
        for name, scores in series.items()
    }
    return Curves(lines, [(tick, down(tick)) for tick in range(low, high + 1, step)])


def by_tokens(curve: TokenCurve) -> Curves:
    return curves(**{"pass": {str(point.tokens): point.accuracy for point in curve.points}})


def labelled(line: list[CurveDot]) -> list[CurveDot]:
    """The points whose labels have room on a narrow screen, the last among them."""
    kept = [line[-1]]
    for point in reversed(line):
        if kept[-1].x - point.x >= 3.2 * len(f"{kept[-1].k:,}") + 3:
            kept.append(point)
    return kept[::-1]


def weakest(scores: Mapping[str, Score], room: int) -> list[str]:
    """The names in their own order if all have room, and else the weakest first."""
    if len(scores) <= room:
        return list(scores)
    ranked = sorted(
        scores, key=lambda name: (scores[name].accuracy is None, scores[name].accuracy or 0)
    )
    return ranked[:room]


def reach(comparison: Comparison) -> float:
    """How far an axis must go each side of zero to hold the difference's interval."""
    widest = max(map(abs, comparison.interval))
    return next((r for r in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if widest <= r), 1.0)
