"""A table's lines as records. One with a broken quote is left out whole, with all its lines.

Where such a record ends cannot be known for certain. A doubtful line is counted to it, since a row
that is left out is reported, whereas a piece of one that passes for a problem is a wrong score.
"""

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
_DEEPEST_BRACKETS = 4
_CONTINUATION = re.compile(r"\s*(?:\[/|\\end|\\[])]|[])}]|[a-z]+ )")
_LINES_AHEAD = 200
_RECORDS_IN_STEP = 5


class Shape(NamedTuple):
    """What the header says that a whole record is like."""

    width: int
    is_spaced: bool
    """A space follows each separator, as it does a comma in prose."""
    ends_in_text: bool
    """Its last cell may have several lines, so the first of them can pass for a whole record."""


def records(
    lines: Iterable[Numbered], separator: str, shape: Shape | None = None
) -> Iterator[Line]:
    """Those that are not blank. With no `shape`, a broken one is taken to be one line long."""
    return iter(_Records(iter(lines), separator, shape))


class _Records:
    def __init__(self, lines: Iterator[Numbered], separator: str, shape: Shape | None) -> None:
        self._fresh, self._separator, self._shape = lines, separator, shape
        self._ahead: deque[Numbered] = deque()
        self._taken: list[Numbered] = []
        """The lines of the record at hand."""
        between = re.escape(separator)
        self._opening = re.compile(rf'(?:^|{between}) *"(?!{between}|$)')
        self._closing = re.compile(rf'"(?= *(?:{between}|$))')
        self._quoted_cell = re.compile(rf'(?:^|(?<={between})) *"(?:[^"]|"")*+"')

    def __iter__(self) -> Iterator[Line]:
        while True:
            try:
                for cells in self._parse(self._feed()):
                    # A table that was pasted from a chat comes in a fence.
                    is_fence = len(cells) == 1 and _FENCE.fullmatch(cells[0])
                    if any(map(str.strip, cells)) and not is_fence:
                        yield self._unless_unopened(cells)
                    self._taken.clear()
                return
            except csv.Error:
                yield self._broken()

    def _parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, strict=True, skipinitialspace=True)

    def _feed(self) -> Iterator[str]:
        size = signs = 0
        while line := self._ahead.popleft() if self._ahead else next(self._fresh, None):
            if self._taken:  # A quoted cell goes on, perhaps without end.
                size, signs = size + len(line[1]) + 64, signs + line[1].count(self._separator)
            else:
                size = signs = 0
            self._taken.append(line)
            if size > limits.MAX_LINE_CHARS or signs > limits.MAX_PIECE_VALUES:
                raise csv.Error
            yield line[1]

    def _next_lines(self) -> list[str]:
        size = sum(len(text) for _, text in islice(self._ahead, _LINES_AHEAD))
        while len(self._ahead) < _LINES_AHEAD and size < limits.MAX_PIECE_VALUES:
            if (line := next(self._fresh, None)) is None:
                break
            self._ahead.append(line)
            size += len(line[1])
        return [text for _, text in islice(self._ahead, _LINES_AHEAD)]

    def _left_out(self, number: int, more_lines: int) -> Line:
        if not more_lines:
            return Line(number, (), _BROKEN_QUOTE)
        last = [self._ahead.popleft() for _ in range(more_lines)][-1][0]
        return Line(number, (), f"{_BROKEN_QUOTE}, in a row that runs to line {last}")

    def _unless_unopened(self, cells: list[str]) -> Line:
        """A cell of several lines that lacks its opening quote starts as a record of its own.
        That record or the next line is then the wrong width."""
        number, text = self._taken[0]
        if self._shape and self._separator != "\t":
            is_bare = not self._quoted_cell.search(text)
            lines = [text] if is_bare else []
            # An earlier cell may have its quotes, and the last still lack its first.
            is_open = is_bare or not self._taken[-1][1].rstrip().endswith('"')
            if self._shape.ends_in_text and is_open:
                self._ahead.extend(islice(self._fresh, 0 if self._ahead else 1))
                lines += [line for _, line in islice(self._ahead, 1)]
            if any(map(self._is_odd, lines)) and (count := self._until_closing_quote()):
                return self._left_out(number, count)
        return Line(number, cells)

    def _is_odd(self, line: str) -> bool:
        assert self._shape
        whole = self._shape.width - 1
        if '"' in line and self._opening.search(line):
            return False
        return line.count(self._separator) != whole or self._separators(line) < whole

    def _until_closing_quote(self) -> int:
        """How many lines lead to a quote that closes a cell, if none is opened before it."""
        for count, line in enumerate(self._next_lines(), 1):
            if '"' in line and '"' in (lone := line.replace('""', "").rstrip("\n")):
                first = lone.index('"')
                if self._opening.search(lone, 0, first + 2):
                    break
                is_unpaired = lone.count('"') % 2 and self._closing.search(lone)
                if is_unpaired or self._closing.match(lone, first):
                    return count
        return 0

    def _broken(self) -> Line:
        (number, text), *rest = self._taken
        self._ahead.extendleft(reversed(rest))
        self._taken.clear()
        line = text.rstrip("\n")
        # Many programs write TSV with no quoting at all, so a cell may well start with a quote.
        if self._separator == "\t" and line.count('"') % 2 == 0:
            return Line(number, line.split("\t"))
        unpadded = re.sub(rf'" +(?={re.escape(self._separator)}|$)', '"', line)
        try:
            return Line(number, next(self._parse([unpadded])))
        except csv.Error:
            count = self._until_closing_quote() or self._until_whole(line) if self._shape else 0
            return self._left_out(number, count)

    def _until_whole(self, first: str) -> int:
        """How many more lines there are up to the first that could end the record, and that is
        followed by whole records."""
        assert self._shape
        lines, width = self._next_lines(), self._shape.width
        opening = self._opening.search(first)
        before = self._separators(first[: opening.end()]) if opening else 0
        endings = [first[opening.end() :] if opening else first, *lines]
        for count, line in enumerate(endings):
            if before + self._separators(line) >= width - 1 and self._are_whole(lines[count:]):
                return count
        # Nothing could end it, so it stops where whole records start.
        return next(n for n in range(len(lines) + 1) if self._are_whole(lines[n:]))

    def _separators(self, text: str) -> int:
        """How many there are that are no part of prose or of a formula."""
        for _ in range(_DEEPEST_BRACKETS):
            text, replaced = _ENCLOSED.subn("x", text)
            if not replaced:
                break
        is_spaced = self._shape and self._shape.is_spaced
        return text.count(self._separator) - (0 if is_spaced else text.count(f"{self._separator} "))

    def _are_whole(self, lines: list[str]) -> bool:
        """Whether records start here, and not the rest of a broken one."""
        assert self._shape
        if lines and _CONTINUATION.match(lines[0]):
            return False
        reader = csv.reader(lines, delimiter=self._separator, strict=True, skipinitialspace=True)
        start = whole = 0
        try:
            for cells in reader:
                text, start = "".join(lines[start : reader.line_num]), reader.line_num
                if not any(map(str.strip, cells)):
                    continue
                bare = self._quoted_cell.sub("x", text)
                count = len(cells) if bare != text else 1 + self._separators(text)
                if '"' in bare or count < self._shape.width or any(cells[self._shape.width :]):
                    return False
                if (whole := whole + 1) == _RECORDS_IN_STEP or bare != text:
                    break
        except csv.Error:
            return whole > 0
        return True
