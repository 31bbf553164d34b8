"""A suite's plan, progress and table, on a terminal."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from tripos.cli.views.table import show_table
from tripos.cli.views.text import show, show_json, write
from tripos.client.progress import Notices, Pace
from tripos.runtime.terminal import count, duration, excerpt, plain, say, warn
from tripos.schema.errors import InputError
from tripos.suites.cells import CellState, SuitePlan, SuiteState
from tripos.suites.tables import Format, Metric, Table, render

_LOG_EVERY_SECONDS = 10
_ACTIONS = {
    "create": "start",
    "copy": "start from a copy of {}",
    "resume": "resume {}",
    "extend": "extend {}",
    "rejudge": "re-judge {}",
    "keep": "nothing: {} is finished",
    "hold": "wait: another model is served",
}


class Look(NamedTuple):
    """How the table was asked for."""

    format: Format | Literal["json"]
    metric: str
    usage: bool

    @classmethod
    def of(cls, format: Format | Literal["json"], json: bool, metric: str, usage: bool) -> Self:
        if json and format not in ("text", "json"):
            raise InputError("Choose one of --format and --json.")
        return cls("json" if json else format, str(Metric.parse(metric)), usage)

    def show(self, table: Table, told: tuple[str, ...] = ()) -> None:
        """`told` are warnings that the terminal has already shown."""
        # Every format holds the warnings. They are said aloud where that may go unread.
        if self.format == "json" or (self.format != "text" and not sys.stdout.isatty()):
            for warning in table.warnings:
                if warning not in told:
                    warn(warning)
        if self.format == "json":
            table.warnings = list(dict.fromkeys([*told, *table.warnings]))
            show_json(table.model_dump_json(indent=2))
        elif self.format == "text":
            show(render(table, usage=self.usage).rstrip())
        else:
            write([render(table, self.format, usage=self.usage).encode()])

    def show_plan(self, plan: SuitePlan) -> None:
        for warning in plan.warnings:
            warn(warning)
        if self.format == "json":
            show_json(plan.model_dump_json(indent=2))
            return
        size = f"{count(len(plan.cells), 'cell')}, {count(plan.attempts, 'attempt')}"
        left = plan.attempts - plan.stored
        show(f"Would run suite {plan.name}: {size}, {plan.stored:,} stored, {left:,} to go.\n")
        rows = [
            [c.row, c.column, c.problems, c.attempts, c.stored, _ACTIONS[c.action].format(c.run)]
            for c in plan.cells
        ]
        header = ["Model", "Benchmark", "Problems", "Attempts", "Stored", "Would"]
        show_table(header, rows, left=(0, 1, 5))


class _Line(NamedTuple):
    label: str
    done: int
    total: int
    remarks: str


class _Lines:
    """A line for each model, since each goes at its own pace."""

    def __init__(self) -> None:
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)

    def of(self, state: SuiteState) -> list[_Line]:
        rows = defaultdict(list)
        for cell in state.cells:
            rows[cell.row].append(cell)
        return [self._line(label, cells) for label, cells in rows.items()]

    def _line(self, label: str, cells: list[CellState]) -> _Line:
        total, pending, failed = (
            sum(getattr(cell.counts, name) for cell in cells)
            for name in ("total", "pending", "failed")
        )
        remarks = [f"{total - pending:,}/{total:,} done", *([f"{failed:,} failed"] * bool(failed))]
        if any(cell.status == "running" for cell in cells):
            if left := self._paces[label].seconds_left(pending):
                remarks.append(f"{duration(left)} left")
        elif pending:
            remarks.append("paused")
        return _Line(excerpt(label, 40), total - pending, total, ", ".join(remarks))


@contextmanager
def progress() -> Iterator[Callable[[SuiteState], None]]:
    lines, notices = _Lines(), Notices()

    def update(state: SuiteState) -> None:
        # One message for each model: its cells all wait for the same thing.
        messages = {cell.row: cell.message for cell in state.cells if cell.message}
        for row, message in messages.items():
            if state.status == "running":
                notices.tell(message, row)
        draw(lines.of(state), state.at_rest)

    with _bars() if sys.stderr.isatty() else _log() as draw:
        yield update


@contextmanager
def _bars() -> Iterator[Callable[[list[_Line], bool], None]]:
    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:

        def draw(lines: list[_Line], last: bool) -> None:
            grid = Grid.grid(padding=(0, 1))
            for line in lines:
                bar = ProgressBar(max(line.total, 1), line.done, width=16)
                grid.add_row(Text(plain(line.label)), bar, Text(line.remarks))
            live.update(grid, refresh=True)

        yield draw


@contextmanager
def _log() -> Iterator[Callable[[list[_Line], bool], None]]:
    due = time.monotonic() + _LOG_EVERY_SECONDS

    def draw(lines: list[_Line], last: bool) -> None:
        nonlocal due
        if last or time.monotonic() >= due:
            due = time.monotonic() + _LOG_EVERY_SECONDS
            say("; ".join(f"{line.label}: {line.remarks}" for line in lines))

    yield draw
