"""Curves of scores against each tag that holds numbers, and against cost."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from tripos.suites.tables import Cell, Curve, Point, Series, Table, TableRow


def curves(rows: Sequence[TableRow], benchmarks: Sequence[str]) -> Iterator[Curve]:
    """For each tag: the mean, if there are several benchmarks, and then each benchmark."""
    for tag in dict.fromkeys(key for row in rows for key in row.tags):
        placed = [(x, row) for row in rows if (x := _number(row.tags.get(tag))) is not None]
        if len({x for x, _ in placed}) < 2:
            continue
        lines = _lines(tag, sorted(placed, key=lambda pair: pair[0]))
        for benchmark in [None] * (len(benchmarks) > 1) + list(benchmarks):
            series = [
                Series(label=label, points=points)
                for label, line in lines.items()
                if (points := [p for x, row in line if (p := _point(x, row, benchmark))])
            ]
            if series:
                yield Curve(tag=tag, benchmark=benchmark, series=series)


def by_cost(table: Table) -> Curve | None:
    """Each row's mean against what solving a problem costs it, or its tokens if some row has no
    prices. A model's rows are one line, so that more samples can be weighed against a larger
    model. Repeats that only measure the accuracy, and the judge, are no part of that cost."""
    for tag, field in (
        ("cost per problem", "attempt_cost"),
        ("tokens per problem", "attempt_tokens"),
    ):
        lines = defaultdict(list)
        for row in table.rows:
            cells = row.cells.values()
            if all(cell.attempt_tokens for cell in cells):
                costs = [(getattr(cell, field) or 0) * (cell.k or 1) for cell in cells]
                if point := _point(float(f"{fmean(costs):.3g}") * all(costs), row, None):
                    lines[row.model or row.label].append(point)
        xs = [point.x for line in lines.values() for point in line]
        if len(xs) > 1 and all(xs):
            series = [
                Series(label=model, points=sorted(line, key=lambda point: point.x))
                for model, line in lines.items()
            ]
            only = table.benchmarks[0] if len(table.benchmarks) == 1 else None
            return Curve(tag=tag, benchmark=only, series=series)
    return None


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if math.isfinite(number) and abs(number) < 1e100 else None


def _lines(
    tag: str, placed: list[tuple[float, TableRow]]
) -> dict[str, list[tuple[float, TableRow]]]:
    """Rows join into a line if their model and other tags agree. Checkpoints often have a name
    each, so whichever of the two only keeps points apart is dropped."""

    def others(row: TableRow) -> str:
        return " ".join(f"{key}={value}" for key, value in sorted(row.tags.items()) if key != tag)

    namings: list[Callable[[TableRow], str]] = [
        lambda row: f"{row.model or ''} {others(row)}".strip(),
        others,
        lambda row: row.model or "",
        lambda row: "",
        lambda row: row.label,
    ]
    choices = []
    for naming in namings:
        lines = defaultdict(list)
        for x, row in placed:
            lines[naming(row)].append((x, row))
        if all(len({x for x, _ in line}) == len(line) for line in lines.values()):
            choices.append(lines)
    return next((c for c in choices if any(len(line) > 1 for line in c.values())), choices[0])


def _point(x: float, row: TableRow, benchmark: str | None) -> Point | None:
    of: TableRow | Cell = row if benchmark is None else row.cells[benchmark]
    score, run = (of.mean, None) if isinstance(of, TableRow) else (of.score, of.run)
    if score is None or of.interval is None:
        return None
    return Point(x=x, row=row.label, score=score, interval=of.interval, run=run, final=not of.notes)
