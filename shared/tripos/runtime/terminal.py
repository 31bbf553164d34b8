"""Messages for whoever started this process, on standard error."""

import re
import sys
from contextlib import suppress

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
