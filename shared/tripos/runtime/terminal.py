"""Messages on standard error for whoever started this process, and the numbers in them."""

import re
import sys
from contextlib import suppress

from tripos.schema.rounding import per_cent

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Names and responses are untrusted, and a terminal obeys the control codes in them."""
    return _CONTROL.sub("?", text)


def say(text: str) -> None:
    """A closed terminal or pipe is no reason to stop a run."""
    with suppress(OSError):
        # In one write, or a log record from another thread can land before the line's end.
        print(f"{plain(text)}\n", end="", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"Warning: {text}")


def excerpt(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{per_cent(fraction)}%"


def span(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{per_cent(interval[0])}-{per_cent(interval[1])}%"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
