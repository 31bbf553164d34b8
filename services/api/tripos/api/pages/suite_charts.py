"""Where a sweep's marks go, in per cent of its box, so that it fits any width with no script."""

import math
from typing import NamedTuple

from tripos.suites.tables import Curve, Point

_LABEL_GAP = 16
_MARGIN = 4
_DODGE = 1.2


class Mark(NamedTuple):
    point: Point
    x: float
    y: float
    low: float
    high: float


class Chart(NamedTuple):
    curve: Curve
    lines: list[tuple[str, list[Mark]]]
    across: list[tuple[str, float]]
    """Each label of the tag's axis, and its place."""
    down: list[tuple[int, float]]
    logarithmic: bool
    names_points: bool


def chart(curve: Curve, *, names_points: bool = False) -> Chart:
    points = [point for series in curve.series for point in series.points]
    xs = sorted({point.x for point in points})
    logarithmic = xs[0] > 0 and xs[-1] / xs[0] >= 30 and xs[len(xs) // 2] < xs[-1] / 4
    scale = math.log if logarithmic else float
    least, most = (100 * f(end for p in points for end in p.interval) for f in (min, max))
    step = next(s for s in (1, 2, 5, 10, 20, 25) if most - least <= 4 * s)
    bottom = min(step * math.floor(least / step), 100 - step)
    top = max(step * math.ceil(most / step - 1e-9), bottom + step)

    def across(x: float) -> float:
        width = scale(xs[-1]) - scale(xs[0])
        share = (scale(x) - scale(xs[0])) / width if width else 0.5
        return _MARGIN + share * (100 - 2 * _MARGIN)

    def down(share: float) -> float:
        return round(100 * (top - 100 * share) / (top - bottom), 2)

    lines = []
    for at, series in enumerate(curve.series):
        # So that the intervals of two lines at one value do not hide each other.
        shift = (at - (len(curve.series) - 1) / 2) * min(_DODGE, _MARGIN / len(curve.series))
        marks = [
            Mark(p, round(across(p.x) + shift, 2), down(p.score), *map(down, p.interval))
            for p in series.points
        ]
        lines.append((series.label, marks))
    labels: list[tuple[str, float]] = []
    for x in xs:
        if not labels or across(x) - labels[-1][1] >= _LABEL_GAP:
            labels.append(
                (
                    f"{x:,.10f}".rstrip("0").rstrip(".") if abs(x) >= 1e-5 else f"{x:.10g}",
                    round(across(x), 2),
                )
            )
    ticks = [(tick, down(tick / 100)) for tick in range(bottom, top + 1, step)]
    return Chart(curve, lines, labels, ticks, logarithmic, names_points)
