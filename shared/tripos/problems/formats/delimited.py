"""CSV and TSV, with whichever separator makes sense of the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from tripos.problems import limits
from tripos.problems.formats import tables
from tripos.problems.formats.decimal_commas import with_decimal_points
from tripos.problems.formats.records import Shape, records
from tripos.problems.formats.tables import Line
from tripos.problems.rows import Damaged, Reading, Row
from tripos.schema.errors import InputError

_SEPARATORS = ",;\t|"
_ROUNDED = re.compile(r"-?\d[.,]\d{2,5}E\+[1-9]\d")
# Two ways to keep a spreadsheet from taking text for a number, a date or a formula.
_GUARDED = re.compile(r"""="([^"]*)"|'([-=+@\d].*(?<!'))""", re.S)
_HEAD_CHARS = 2**18
"""How much text is tried with each separator."""
_EVIDENCE_BYTES = 2**25
"""How much of a table settles what only a whole column can tell."""


def read_delimited(text: IO[str], name: str, reading: Reading) -> Iterator[Row]:
    # The default of 128 KiB is less than a long response.
    csv.field_size_limit(limits.MAX_LINE_CHARS)
    lines = _lines(text, name, reading)
    start: list[tuple[int, str]] = []
    size = 0
    for number, line in lines:
        if start or line.strip():
            start.append((number, line))
            if (size := size + len(line) + 8) > _HEAD_CHARS:
                break
    separators = _SEPARATORS
    if start and (hint := re.fullmatch(r'"?sep=(.)"?\W*', start[0][1], re.I)):
        separators, start = hint[1], start[1:]
    # csv.Sniffer goes by how often a sign occurs, and is misled by titles and by mathematics.
    heads = {s: list(islice(records(start, s), tables.HEADER_WITHIN)) for s in separators}
    heads = {s: head for s, head in heads.items() if head}
    if not heads:
        return
    separator, header = _header(heads, name, reading)
    if len(header.cells) > limits.MAX_COLUMNS:
        raise tables.too_wide(name)
    start = [line for line in start if line[0] >= header.number]
    shape = _shape(header, start[0][1], separator, reading)
    # A header that was supplied has no line in the file.
    body = islice(records(chain(start, lines), separator, shape), bool(header.number), None)
    width = len(header.cells)
    first = _evidence(body, width)
    ends_empty = any(len(ln.cells) == width and tables.is_blank(ln.cells[-1]) for ln in first)

    def rows(found: Iterable[Line]) -> Iterator[Row]:
        for row in tables.rows_under(
            header, (_checked(ln, width, ends_empty, separator) for ln in found), f"{name}, line"
        ):
            reading.spend(tables.CELL_BYTES * width)
            yield row

    yield from with_decimal_points(list(rows(first)), rows(body), separator, reading)


def _header(heads: dict[str, list[Line]], name: str, reading: Reading) -> tuple[str, Line]:
    """The separator and the header."""

    def merit(separator: str) -> tuple[int, int]:
        head = heads[separator]
        found = tables.find_header(head, reading)
        if found is None:
            return 0, max(len(line.cells) for line in head[:3])
        return len(reading.fields.columns(tables.names_in(head[found]))), 0

    separator = max(heads, key=merit)
    position = tables.find_header(heads[separator], reading)
    if position is None:
        for other in sorted(heads, key=lambda each: each != "\t"):
            if supplied := tables.supplied_header(heads[other], name, reading):
                return other, supplied
        if merit(separator)[1] > limits.MAX_COLUMNS:
            raise tables.too_wide(name)
        position = tables.guess_header(heads[separator], name, reading)
    return separator, heads[separator][position]


def _shape(header: Line, text: str, separator: str, reading: Reading) -> Shape:
    names = tables.names_in(header)
    width = max((n for n, name in enumerate(names, 1) if name), default=0)
    last = reading.fields.columns(names[width - 1 : width])
    ends_in_text = not last.keys().isdisjoint({"problem", "solution", "response"})
    return Shape(width, f"{separator} " in text, ends_in_text)


def _evidence(body: Iterator[Line], width: int) -> list[Line]:
    kept, size = [], 0
    for line in body:
        kept.append(line)
        width = max(width, len(line.cells))
        size += tables.LINE_BYTES + tables.CELL_BYTES * width + sum(map(len, map(str, line.cells)))
        if size > _EVIDENCE_BYTES:
            break
    return kept


def _lines(text: IO[str], name: str, reading: Reading) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: text.readline(limits.MAX_LINE_CHARS), ""), 1):
        reading.spend(tables.LINE_BYTES)
        if len(line) > limits.MAX_PIECE_VALUES:
            if max(map(line.count, _SEPARATORS)) > limits.MAX_PIECE_VALUES:
                raise tables.too_wide(name)
            if len(line) == limits.MAX_LINE_CHARS:
                raise InputError(
                    f"{name}, line {number} is longer than {len(line):,} characters, the limit"
                )
        # DOS ends a file with Ctrl-Z.
        yield number, line.rstrip("\x1a\x00")


def _checked(line: Line, width: int, ends_empty: bool, separator: str) -> Line:
    beyond = line.cells[width:]
    # If the last column can be empty, a stray separator may push only an empty cell over the edge.
    if not all(map(tables.is_blank, beyond)) or (beyond and ends_empty):
        fault = (
            f"there are {len(line.cells)} cells under {width} headings; "
            f"a cell that holds {separator!r} needs double quotes around it"
        )
        return Line(line.number, (), fault)
    return Line(line.number, [_cell(str(value)) for value in line.cells[:width]], line.fault)


def _cell(text: str) -> object:
    if guarded := _GUARDED.fullmatch(text):
        return guarded[2] or guarded[1]
    if _ROUNDED.fullmatch(text):
        return Damaged(text, "a spreadsheet has rounded a long number; write it in full, as text")
    return text
