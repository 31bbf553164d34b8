"""What differs: between two runs, or between two judgings of one."""

from collections.abc import Iterable
from itertools import islice

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show
from tripos.runtime.terminal import count, excerpt, percent, span
from tripos.schema.attempts import Attempt
from tripos.schema.comparison import Comparison, Flip, Side

_MOST_ROWS = 20


def show_comparison(comparison: Comparison) -> None:
    show_table(
        ["Run", "Accuracy", "Undecided", "Failed", "Open range"],
        [_side("A", comparison.a), _side("B", comparison.b)],
    )
    low, high = (100 * end for end in comparison.interval)
    show()
    show(f"B minus A on {count(comparison.shared, 'shared problem')}:")
    p_value = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    interval = f"95% interval {low:+.1f} to {high:+.1f}"
    show(f"{100 * comparison.difference:+.1f} points ({interval}, {p_value}).")
    show(comparison.conclusion)
    _show_flips("better", comparison.gained)
    _show_flips("worse", comparison.lost)


def _side(letter: str, side: Side) -> list[object]:
    counts = side.counts
    open_range = span(side.bounds if counts.undecided or counts.failed else None)
    name = f"{letter}: {side.name}"
    return [name, percent(side.accuracy), counts.undecided, counts.failed, open_range]


def _show_flips(how: str, flips: list[Flip]) -> None:
    if not flips:
        return
    rows = [[flip.problem_id, f"{flip.a:.0%}", f"{flip.b:.0%}"] for flip in flips[:_MOST_ROWS]]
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
