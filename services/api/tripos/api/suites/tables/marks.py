"""Which figures of a table are the best, or cannot be told from it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from tripos.api.scoring.statistics import tables as statistics
from tripos.api.scoring.statistics.paired import LEVEL
from tripos.api.suites.tables.reading import Scores
from tripos.suites.tables import Cell, TableRow

_UNMARKED = (
    "not marked as best, though its attempts with no score could make it level with the best"
)


def mark(
    figures: Mapping[str, Cell | TableRow],
    scores: Mapping[str, Sequence[Scores]],
    cluster: Mapping[int, int],
) -> None:
    """`scores` has what each figure is the mean of. A mark is earned by what a run is sure of, so
    every attempt that has no score counts as wrong. An unfinished figure gets none."""
    sure = {
        label: fmean(each.sure for each in parts)
        for label, parts in scores.items()
        if all(each.figure for each in parts)
    }
    if not sure:
        return
    best = max(sure, key=sure.__getitem__)
    others = [label for label in sure if label != best]

    def p_behind(label: str, end: int) -> float:
        leads = [
            [
                (cluster[key], ahead.ranges[key][0] - behind.ranges[key][end])
                for key in ahead.ranges.keys() & behind.ranges.keys()
            ]
            for ahead, behind in zip(scores[best], scores[label], strict=True)
        ]
        return statistics.p_behind(leads)

    def is_open(label: str) -> bool:
        return any(low != high for each in scores[label] for low, high in each.ranges.values())

    at_worst = [p_behind(label, 0) for label in others]
    at_best = [
        p_behind(label, 1) if is_open(label) else p
        for label, p in zip(others, at_worst, strict=True)
    ]
    figures[best].best = _is_finished(figures[best])
    for label, least, most in zip(
        others, statistics.corrected(at_worst), statistics.corrected(at_best), strict=True
    ):
        figure = figures[label]
        figure.p_value = max(least, most)
        figure.best = least >= LEVEL and _is_finished(figure)
        if least < LEVEL <= most and not is_open(label):
            figure.p_value = least
        elif least < LEVEL <= most and _is_finished(figure):
            figure.notes.append(_UNMARKED)


def _is_finished(figure: Cell | TableRow) -> bool:
    cells = figure.cells.values() if isinstance(figure, TableRow) else [figure]
    return not any(cell.counts.pending for cell in cells)
