"""Problems by trials, in AutoGenBench's layout, so that scripts which read it go on working."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from tripos.cli.views.table import show_table
from tripos.cli.views.text import write
from tripos.runtime.csv_safe import cell
from tripos.schema.attempts import Attempt

Grid = Mapping[str, Sequence[bool | None]]

# An undecided or failed attempt is missing, not a failure of the model's.
_SUCCESS: dict[str | None, bool] = {"correct": True, "incorrect": False}


def of_attempts(attempts: Iterable[Attempt]) -> Grid:
    grid: dict[str, list[bool | None]] = {}
    for attempt in attempts:
        trials = grid.setdefault(attempt.problem_id, [])
        trials += [None] * (attempt.repeat + 1 - len(trials))
        trials[attempt.repeat] = _SUCCESS.get(attempt.verdict)
    return grid


def show_csv(grid: Grid) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["Task Id", *(f"Trial {trial} Success" for trial in range(_width(grid)))])
    writer.writerows([cell(task), *trials] for task, trials in _padded(grid).items())
    write([text.getvalue().encode(errors="replace")])


def show_grid(grid: Grid) -> None:
    padded = _padded(grid)
    columns = list(zip(*padded.values(), strict=True))
    rows = [[task, *("" if t is None else t for t in trials)] for task, trials in padded.items()]
    totals = [
        [title, *(column.count(value) for column in columns)]
        for title, value in (("Successes", True), ("Failures", False), ("Missing", None))
    ]
    header = ["Task Id", *(f"Trial {trial}\nSuccess" for trial in range(len(columns)))]
    show_table(header, rows, [*totals, ["Total", *map(len, columns)]], fit=False)


def _width(grid: Grid) -> int:
    return max(map(len, grid.values()), default=0)


def _padded(grid: Grid) -> Grid:
    width = _width(grid)
    return {task: [*trials, *[None] * (width - len(trials))] for task, trials in grid.items()}
