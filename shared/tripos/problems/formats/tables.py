"""Lines of cells as rows: where the header is, and what lies under it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tripos.problems.limits import MAX_COLUMNS
from tripos.problems.rows import Damaged, Reading, Row, listed
from tripos.schema.errors import InputError

HEADER_WITHIN = 50
"""How many lines of titles and notes may stand above the header."""

# What they count for against an upload's room besides their text, so that a vast empty table ends.
LINE_BYTES = 128
CELL_BYTES = 64


class Line(NamedTuple):
    number: int
    cells: Sequence[object]
    fault: str | None = None


def too_wide(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit")


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def names_in(line: Line) -> list[str]:
    return ["" if value is None else str(value).strip(" \t\r\n\xa0\ufeff") for value in line.cells]


def find_header(head: Sequence[Line], reading: Reading) -> int | None:
    """The line with the most known names, since a title such as "Subject, Answer" has few."""
    scores = [
        len(reading.fields.columns(names)) if reading.fields.is_header(names) else 0
        for names in map(names_in, head)
    ]
    return scores.index(max(scores)) if any(scores) else None


def supplied_header(head: Sequence[Line], name: str, reading: Reading) -> Line | None:
    """Headings for the two tables that are published with none: MGSM's and MMLU's."""
    lines = [names_in(line) for line in head if line.fault is None]
    for cells in lines:
        while not cells[-1] and len(cells) > 1:
            cells.pop()
    widths = {len(cells) for cells in lines}
    if len(widths) != 1 or reading.fields.chosen or not lines[0][0]:
        return None
    width = widths.pop()
    if width == 2 and all(re.fullmatch(r"-?\d[\d,.E+]*", cells[1]) for cells in lines[:3]):
        names = ["problem", "answer"]
    elif 4 <= width <= 7 and all(cells[-1] in list("ABCDE"[: width - 2]) for cells in lines):
        names = ["problem", *"ABCDE"[: width - 2], "answer"]
    else:
        return None
    if max(len(cells[0]) for cells in lines) < 12:
        return None
    reading.warn(f"{name} has no header; its columns are read as {listed(names)}")
    reading.layouts["a table with no header"] = False
    return Line(0, names)


def guess_header(head: Sequence[Line], name: str, reading: Reading) -> int:
    """A header with too few known names, under which each row can say what it lacks."""
    for position, line in enumerate(head):
        if reading.fields.columns(names_in(line)).keys() & {"problem", "answer", "response"}:
            return position
    widest = max(head[:5], key=lambda line: sum(not is_blank(value) for value in line.cells))
    raise InputError(
        f"{name} has no header with known names, and is not JSON; row {widest.number} holds "
        f"{listed(map(repr, filter(None, names_in(widest))))}. Add a header such as "
        "`problem,answer`, or name the columns with --field problem=NAME --field answer=NAME"
    )


def rows_under(header: Line, lines: Iterable[Line], place: str) -> Iterator[Row]:
    """`place` is what a line's number follows in a message, such as "a.csv, line"."""
    names = names_in(header)
    for line in lines:
        where = f"{place} {line.number}"
        if line.fault is not None:
            yield Row(where, {}, line.fault)
        elif names_in(line) != names:
            yield Row(where, _cells(names, line.cells))


def _cells(names: list[str], values: Sequence[object]) -> dict[str, object]:
    cells: dict[str, object] = {}
    for position, name in enumerate(names):
        value = values[position] if position < len(values) else None
        if name and is_blank(cells.get(name)):
            cells[name] = value
        elif name and not is_blank(value) and value != cells[name]:
            cells[name] = Damaged(str(cells[name]), f"two columns are called `{name}`, and differ")
    return cells
