"""A table's lines as records. One with a broken quote is left out whole, with all its lines."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tripos.problems import limits
from tripos.problems.formats.tables import Line

Numbered = tuple[int, str]

_BROKEN_QUOTE = 'a quote is not closed, or one inside a quoted cell is not doubled ("")'
_FENCE = re.compile(r"```\w*\s*")
_ENCLOSED = re.compile(r'"[^"]*"|\$[^$]*\$|\([^()]*\)|\{[^{}]*\}|\[[^][]*\]')
_LINES_AHEAD = 200
_RECORDS_IN_STEP = 3


class Shape(NamedTuple):
    """What the header says that a whole record is like."""

    width: int
    least: int
    """The cells up to the last one that a row cannot do without."""
    is_spaced: bool
    """A space follows each separator, as it does a comma in prose."""


def records(
    lines: Iterable[Numbered], separator: str, shape: Shape | None = None
) -> Iterator[Line]:
    """Those that are not blank. With no `shape`, a broken one is taken to be one line long."""
    fresh = iter(lines)
    again: deque[Numbered] = deque()
    taken: list[Numbered] = []

    def feed() -> Iterator[str]:
        size = signs = 0
        while line := again.popleft() if again else next(fresh, None):
            if taken:  # A quoted cell goes on, perhaps without end.
                size, signs = size + len(line[1]) + 64, signs + line[1].count(separator)
            else:
                size = signs = 0
            taken.append(line)
            if size > limits.MAX_LINE_CHARS or signs > limits.MAX_PIECE_VALUES:
                raise csv.Error
            yield line[1]

    def with_its_rest(record: Line, owed: int) -> Line:
        """`owed` is how many separators must still come before the record can have ended."""
        last = None
        while shape:
            again.extend(islice(fresh, max(0, _LINES_AHEAD - len(again))))
            if not again or (owed <= 0 and _is_in_step(again, separator, shape)):
                break
            last, text = again.popleft()
            owed -= _separators(text, separator, shape)
        if last is None:
            return record
        return Line(record.number, (), f"{_BROKEN_QUOTE}, in a row that runs to line {last}")

    while True:
        try:
            for cells in _reader(feed(), separator):
                # A table that was pasted from a chat comes in a fence.
                if any(map(str.strip, cells)) and not (
                    len(cells) == 1 and _FENCE.fullmatch(cells[0])
                ):
                    record = Line(taken[0][0], cells)
                    # A cell of several lines with no opening quote leaves a record that is short.
                    yield with_its_rest(record, 0) if shape and len(cells) < shape.least else record
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            record = _unquoted(line.rstrip("\n"), number, separator)
            if record.fault and shape:
                record = with_its_rest(
                    record, shape.width - 1 - _separators(line, separator, shape)
                )
            yield record


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)


def _separators(text: str, separator: str, shape: Shape) -> int:
    """How many there are that are no part of prose or of a formula."""
    bare = _ENCLOSED.sub("x", text)
    return bare.count(separator) - (0 if shape.is_spaced else bare.count(f"{separator} "))


def _is_in_step(ahead: deque[Numbered], separator: str, shape: Shape) -> bool:
    """Whether whole records start here, and not the rest of a broken one."""
    lines = [text for _, text in islice(ahead, _LINES_AHEAD)]
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    start = whole = 0
    try:
        for cells in reader:
            text, start = "".join(lines[start : reader.line_num]), reader.line_num
            if text.strip(f" \n{separator}"):
                count = len(cells) if '"' in text else 1 + _separators(text, separator, shape)
                if text.count('"') % 2 or count < shape.width:
                    return False
                if (whole := whole + 1) == _RECORDS_IN_STEP:
                    break
    except csv.Error:
        return whole > 0
    return True


def _unquoted(line: str, number: int, separator: str) -> Line:
    # Many programs write TSV with no quoting at all, so a cell may well start with a quote.
    if separator == "\t" and line.count('"') % 2 == 0:
        return Line(number, line.split("\t"))
    unpadded = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line)
    try:
        return Line(number, next(_reader([unpadded], separator)))
    except csv.Error:
        return Line(number, (), _BROKEN_QUOTE)
