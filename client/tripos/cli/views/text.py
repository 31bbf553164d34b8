"""Words and numbers for people, and bytes for programs."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tripos.runtime.terminal import plain as plain
from tripos.runtime.terminal import say as say
from tripos.runtime.terminal import warn as warn

if TYPE_CHECKING:
    from pydantic import BaseModel


def excerpt(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def show(text: str = "") -> None:
    print(plain(text), flush=True)


def write(pieces: Iterable[bytes]) -> None:
    """Data is UTF-8, whatever the terminal's encoding."""
    for piece in pieces:
        sys.stdout.buffer.write(piece)
    sys.stdout.buffer.flush()


def show_json(text: str) -> None:
    write([text.encode(), b"\n"])


def show_records(records: Iterable["BaseModel"]) -> None:
    values = [record.model_dump(mode="json") for record in records]
    show_json(json.dumps(values, indent=2, ensure_ascii=False))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.1%}"


def span(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{interval[0] * 100:.1f}-{interval[1]:.1%}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
