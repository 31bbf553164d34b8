"""JSON Lines and JSON. A broken line costs only its own row."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import IO, NamedTuple

from tripos.problems import limits
from tripos.problems.formats import json_documents, tables
from tripos.problems.rows import Damaged, Reading, Row
from tripos.schema.errors import InputError

_GAP = re.compile(r"(?:[\s,\ufeff\x1e\x1a\x00]++|(?:#|//|```)[^\n]*+)*+")
_LEADING_ID = re.compile(r'\{\s*"id"\s*:\s*"([^"\\\n]{1,100})"\s*,')
_LIST_OF_ROWS = re.compile(r"\[\s*[\[{\]]")
_UNREADABLE = (ValueError, ArithmeticError, RecursionError)
_WINDOW = 2**16
_MARGIN = 200
"""More than any number or keyword, which the window's end could cut unnoticed."""


class _Value(NamedTuple):
    line: int
    value: object
    """With a fault, the row's id if that much can be made out."""
    fault: str | None = None


def starts_as_json(text: str) -> bool:
    start = _skip(text, 0)
    return re.match(r'\{\s*["\'}]|\[\s*[\[{\]]', text[start : start + _MARGIN]) is not None


def read_json(text: IO[str], name: str, reading: Reading) -> Iterator[Row]:
    window = _Window(text, name, reading)
    if window.advance() and window.starts(_LIST_OF_ROWS):
        reading.refuse_split(name)
        yield from _list_rows(window, name, reading)
        head: list[_Value] = []
        found = window.values(lists_hold_rows=True)
    else:
        found = window.values()
        head = list(islice(found, 2))
    document = head[0].value if len(head) == 1 else None
    inner = json_documents.records(document, name, reading)
    reading.refuse_split(name)
    if inner is not None and isinstance(document, dict):
        for number, (key, value) in enumerate(inner, 1):
            yield _row(f"{name}, row {number}", value)._replace(default_id=key, beside=document)
        return
    for line, value, fault in chain(head, found):
        if fault is None:
            yield _row(f"{name}, line {line}", value)
        else:
            yield Row(f"{name}, line {line}", {}, fault, value if isinstance(value, str) else None)


def _list_rows(window: "_Window", name: str, reading: Reading) -> Iterator[Row]:
    members = window.members()
    head = list(islice(members, 1))
    values: Iterator[object] = chain(head, members)
    if head and isinstance(head[0], list) and reading.fields.is_header(map(str, head[0])):
        values = (value for _, value in json_documents.under(head[0], members))
    for number, value in enumerate(values, 1):
        yield _row(f"{name}, row {number}", value)


def _row(where: str, value: object) -> Row:
    if isinstance(value, dict):
        if len(value) > limits.MAX_COLUMNS:
            raise tables.too_wide(where)
        return Row(where, value)
    return Row(where, {}, f"expected an object with named fields, not {str(value)[:40]!r}")


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    cells = dict(pairs)
    if len(cells) < len(pairs):
        for key, value in pairs:
            if value != cells[key] and not isinstance(cells[key], Damaged):
                cells[key] = Damaged(str(cells[key]), f"`{key}` is given twice, and they differ")
    return cells


def _integer(digits: str) -> int | str:
    # Python refuses to convert very long integers.
    return int(digits) if len(digits) < 100 else digits


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=Decimal, parse_int=_integer, strict=False
)


class _Window:
    """The part of a file that the decoder sees, which grows until it holds the value at hand."""

    def __init__(self, file: IO[str], name: str, reading: Reading) -> None:
        self._file, self._name, self._reading = file, name, reading
        self._text = ""
        self._at = 0
        self._line = 1
        self._column = 0
        """Of the window's start."""
        self._ended = False

    def values(self, *, lists_hold_rows: bool = False) -> Iterator[_Value]:
        """Each value at the top level, whether it takes a line, a part of one or many."""
        is_first = not lists_hold_rows
        while self.advance():
            line = self._line
            if lists_hold_rows and self.starts(_LIST_OF_ROWS):
                yield from (_Value(self._line, member) for member in self.members())
                continue
            try:
                yield _Value(line, self._decode(whole=True))
            except _UNREADABLE as error:
                if is_first and self._is_one_document():
                    raise self._broken(error) from None
                yield self._broken_row()
            is_first = False

    def members(self) -> Iterator[object]:
        """Those of the list that starts here. Once it is broken, they cannot be told apart."""
        self._at += 1
        while not (self.advance() and self._text[self._at] == "]"):
            try:
                yield self._decode()
            except _UNREADABLE as error:
                raise self._broken(error) from None
        self._at += 1

    def starts(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self._text, self._at) is not None

    def advance(self) -> bool:
        """Go past what lies between values, and say whether anything follows."""
        while (end := _skip(self._text, self._at)) > len(self._text) - _MARGIN and not self._ended:
            # A comment that the window cuts must be seen again from its start.
            self._move(max(self._at, self._text.rfind("\n", self._at, end)))
            self._widen()
        self._move(end)
        return end < len(self._text)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _widen(self) -> None:
        last_break = self._text.rfind("\n", 0, self._at)
        self._column = self._at - last_break - 1 + (self._column if last_break < 0 else 0)
        self._text, self._at = self._text[self._at :], 0
        more = self._file.read(max(_WINDOW, len(self._text) // 2))
        self._ended = not more
        if self._reading.is_upload:
            # A value takes many times the room in memory that `[],` does in the file.
            new, old = (sum(map(text.count, "[{,")) for text in (more, self._text))
            self._reading.spend(16 * new)
            self._reading.hold(self._name, len(self._text) + len(more), new + old)
        self._text += more

    def _decode(self, *, whole: bool = False) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = "Unterminated" in error.msg or error.pos > len(self._text) - _MARGIN
                if self._ended or not is_cut:
                    raise
                self._widen()
                continue
            if whole and not isinstance(value, dict | list):
                raise json.JSONDecodeError("Expecting an object", self._text, self._at)
            self._move(end)
            return value

    def _is_one_document(self) -> bool:
        opening = self._text[self._at : self._at + _MARGIN]
        is_indented = re.match(r"\{.*\n[ \t]+\S", opening) is not None
        return is_indented and self._text.find("\n{", self._at) < 0

    def _broken(self, error: Exception) -> InputError:
        first_line = self._line - self._text.count("\n", 0, self._at)
        if isinstance(error, json.JSONDecodeError) and error.lineno == 1:
            error.colno += self._column
        return InputError(f"{self._name}: {_explain(error, first_line, placed=True)}")

    def _broken_row(self) -> _Value:
        """A row runs to the next line that could start one. A line that is indented further, or
        that starts with a key or a closing bracket, goes on from the line before."""
        last_break = self._text.rfind("\n", 0, self._at)
        indent = self._at - last_break - 1 + (self._column if last_break < 0 else 0)
        is_spread = re.match(r"\{ *\n", self._text[self._at : self._at + 20])
        start = r"[ \t]*\{" if is_spread else r'[ \t]*[^\s"\]}]'
        mark = re.compile(rf"\n(?![ \t]{{{min(indent, 99) + 1}}})(?={start})")
        while (end := mark.search(self._text, self._at)) is None and not self._ended:
            self._widen()
        row = self._text[self._at : end.start() if end else None].rstrip()
        try:
            _DECODER.raw_decode(row)
            error: Exception = json.JSONDecodeError("Expecting an object", row, 0)
        except _UNREADABLE as own:  # Seen alone, since the first error may lie in the next row.
            error = own
        label = _LEADING_ID.match(row)
        value = _Value(self._line, label and label[1], _explain(error, self._line))
        self._move(self._at + len(row))
        return value


def _explain(error: Exception, line: int, *, placed: bool = False) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "this JSON is nested too deeply, or has a number that is too long to read"
    place = f"column {error.colno}"
    if placed or error.lineno > 1:
        place = f"line {line + error.lineno - 1}, {place}"
    rest = error.doc[error.pos : error.pos + 20]
    if "escape" in error.msg:
        command = re.search(r"\\(?:[a-zA-Z]+|.)", error.doc[max(0, error.pos - 1) :][:20], re.S)
        written = command[0] if command else "\\"
        return f"not valid JSON at {place}: write `{written}` with two backslashes, `\\{written}`"
    if "Unterminated" in error.msg or not rest.strip():
        return "not valid JSON: it is cut short, or a quote or a bracket is not closed"
    if rest[0] in "'“”":
        return f"not valid JSON at {place}: JSON needs straight double quotes, not {rest[0]}"
    if rest[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return f"not valid JSON at {place}: remove the comma before {rest[0]}"
    return f"not valid JSON at {place}: {error.msg.lower()}, found {rest!r}"
