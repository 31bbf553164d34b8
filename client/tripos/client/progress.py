"""How far a run has come: a live bar on a terminal, and a line now and then in a log."""

import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tripos.runtime.terminal import duration, percent, say, span
from tripos.schema.summary import Summary

_LOG_EVERY_SECONDS = 10
_PACE_OVER_SECONDS = 600
_REMIND_EVERY_SECONDS = 60


class Notices:
    """What runs wait for. Such a message counts its seconds, which alone do not make it new."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._due: dict[tuple[str, str], float] = {}

    def tell(self, message: str, label: str = "") -> None:
        gist = label, re.sub(r"\d+( s| min)?", "", message)
        if (now := self._clock()) >= self._due.get(gist, now):
            self._due[gist] = now + _REMIND_EVERY_SECONDS
            say(f"{label}: {message}" if label else message)


class Pace:
    """Of one sitting: work done earlier says nothing of it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seen: deque[tuple[float, int]] = deque()

    def seconds_left(self, pending: int) -> float | None:
        now, seen = self._clock(), self._seen
        if not seen or seen[-1][1] != pending:
            seen.append((now, pending))
        while len(seen) > 20 and now - seen[1][0] > _PACE_OVER_SECONDS:
            seen.popleft()
        since, pending_then = seen[0]
        done = pending_then - pending
        return pending * (now - since) / done if done > 0 else None


class Meter(Pace):
    """Turns the summaries of one sitting into lines."""

    def line(self, summary: Summary) -> str:
        counts = summary.counts
        parts = [f"{counts.total - counts.pending:,}/{counts.total:,} done"]
        if summary.accuracy is not None:
            open_range = f" ({span(summary.bounds)})" if counts.undecided or counts.failed else ""
            parts.append(f"accuracy {percent(summary.accuracy)}{open_range}")
        parts.append(f"{counts.failed:,} failed")
        if counts.undecided:
            parts.append(f"{counts.undecided:,} undecided")
        if summary.status != "running" and summary.in_flight:
            parts.append(f"{summary.in_flight:,} still in flight")
        elif summary.status == "running" and (left := self.seconds_left(counts.pending)):
            parts.append(f"{duration(left)} left")
        return ", ".join(parts)


@contextmanager
def progress() -> Iterator[Callable[[Summary], None]]:
    meter, notices = Meter(), Notices()

    def update(summary: Summary) -> None:
        if summary.status == "running" and summary.message:
            notices.tell(summary.message)
        draw(summary, meter.line(summary))

    with _bar() if sys.stderr.isatty() else _log() as draw:
        yield update


@contextmanager
def _bar() -> Iterator[Callable[[Summary, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), BarColumn(bar_width=16), TextColumn("{task.description}")
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)

        def draw(summary: Summary, line: str) -> None:
            total, pending = summary.counts.total, summary.counts.pending
            bar.update(task, description=line, total=total, completed=total - pending)

        yield draw


@contextmanager
def _log() -> Iterator[Callable[[Summary, str], None]]:
    due = 0.0

    def draw(summary: Summary, line: str) -> None:
        nonlocal due
        if time.monotonic() >= due or (summary.status != "running" and not summary.in_flight):
            due = time.monotonic() + _LOG_EVERY_SECONDS
            say(line)

    yield draw
