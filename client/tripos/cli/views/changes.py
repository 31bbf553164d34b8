"""What differs: between two runs, or between two judgings of one."""

from collections.abc import Iterable
from itertools import islice

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show
from tripos.runtime.terminal import count, excerpt, percent, span
from tripos.schema.attempts import Attempt
from tripos.schema.comparison import Comparison, Flip, Side
from tripos.schema.rounding import per_cent, points

_MOST_ROWS = 20


def show_comparison(comparison: Comparison) -> None:
    show_table(
        ["Run", "Accuracy", "Undecided", "Failed", "Open range"],
        [_side("A", comparison.a), _side("B", comparison.b)],
    )
    if comparison.benchmarks:
        show()
        header = ["Benchmark", "Problems", "A", "B", "B minus A", "95% interval", "p"]
        show_table(header, [_benchmark(*each) for each in comparison.benchmarks.items()])
        show(
            "Each p is for that benchmark alone. The finding below is about the mean of the "
            "benchmarks."
        )
    show()
    show(comparison.conclusion)
    if comparison.to_settle:
        show(comparison.to_settle.advice)
    _show_flips("better", comparison.gained)
    _show_flips("worse", comparison.lost)


def _benchmark(name: str, of: Comparison) -> list[object]:
    accuracies = percent(of.a.accuracy), percent(of.b.accuracy)
    interval = " to ".join(map(points, of.interval))
    return [name, of.shared, *accuracies, points(of.difference), interval, f"{of.p_value:.3f}"]


def _side(letter: str, side: Side) -> list[object]:
    counts = side.counts
    open_range = span(side.bounds if counts.undecided or counts.failed else None)
    name = f"{letter}: {side.name}"
    return [name, percent(side.accuracy), counts.undecided, counts.failed, open_range]


def _show_flips(how: str, flips: list[Flip]) -> None:
    if not flips:
        return
    rows = [
        [f.problem_id, f"{per_cent(f.a, 0)}%", f"{per_cent(f.b, 0)}%"] for f in flips[:_MOST_ROWS]
    ]
    show()
    show_table([f"B is {how} on {count(len(flips), 'problem')}", "A", "B"], rows)
    if len(flips) > len(rows):
        show(f"and {len(flips) - len(rows):,} more, which --json lists.")


def show_changes(total: int, changed: Iterable[Attempt]) -> None:
    show(f"{count(total, 'verdict')} changed.")
    rows = [
        [
            attempt.problem_id,
            attempt.repeat,
            attempt.earlier[-1].verdict,
            attempt.machine_verdict,
            excerpt(attempt.reason or "", 80),
        ]
        for attempt in islice(changed, _MOST_ROWS)
    ]
    if rows:
        show_table(["Problem", "Repeat", "Was", "Now", "Reason"], rows, left=(0, 2, 3, 4))
    if total > len(rows):
        show(f"and {total - len(rows):,} more, which `tripos export --only changed` lists.")
    show()
