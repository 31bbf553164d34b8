"""Which column holds each field. It is chosen for a whole file, so that a row that lacks its
answer is a fault, and is never judged by some other column."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import NamedTuple

from tripos.problems.entries import options
from tripos.problems.fields import Fields, plain
from tripos.problems.rows import Row

_EVIDENCE_ROWS = 300
_EVIDENCE_SIZE = 2**23
_NAMES_REMEMBERED = 500
# Where a row with options keeps its answer. Elsewhere these are more likely to be verdicts.
INDEX_COLUMN = re.compile(r"(?:answer|gold|correct|label|target)(?:answer|option)?i(?:nde|d)x|cop")
_CHOICE_COLUMN = re.compile(
    r"(?:answer|gold|correct)(?:letter|key|label|option|choice)|correct|label|key"
)


class ColumnMap(NamedTuple):
    names: dict[str, None]
    """Every column of the file so far, in order."""
    columns: dict[str, list[str]]
    """For each field that the file has, the columns that may hold it, best first."""
    each_option: list[str]
    """The columns that hold one option each, such as A to D."""
    wrong_options: list[str]
    choice_columns: list[str]
    """Those that may hold the answer of a row that has options."""
    has_options: bool


def with_mappings(rows: Iterable[Row], fields: Fields) -> Iterator[tuple[Row, ColumnMap]]:
    """A file's first rows decide. JSON may bring a new column later, which is then added."""
    for _, of_file in groupby(rows, key=attrgetter("part")):
        rest = iter(of_file)
        first = _evidence(rest)
        mapping = _choose([name for row in first for name in row.cells], fields)
        for row in chain(first, rest):
            if not row.cells.keys() <= mapping.names.keys():
                known: Iterable[str] = mapping.names
                if len(mapping.names) > _NAMES_REMEMBERED:
                    known = chain(*mapping.columns.values())
                mapping = _choose([*known, *row.cells], fields)
            yield row, mapping


def _choose(given: Collection[str], fields: Fields) -> ColumnMap:
    names = dict.fromkeys(given)
    columns = dict(fields.columns(names))
    each, wrong = options.option_columns(tuple(names))
    has_options = "options" not in fields.ignored and bool("options" in columns or each or wrong)
    choices = []
    if "answer" not in fields.chosen:
        choices = [name for name in names if _CHOICE_COLUMN.fullmatch(plain(name))]
        # Training sets call a reference `label` too, which beside a response is a verdict.
        others = {"answer", "solution", "response", "responses", "formal_statement", "rubric"}
        if choices and columns.keys().isdisjoint(others):
            columns["answer"] = choices[:1]
        choices += [name for name in names if INDEX_COLUMN.fullmatch(plain(name))]
    return ColumnMap(names, columns, each, wrong, choices, has_options)


def _evidence(rows: Iterator[Row]) -> list[Row]:
    first, size = [], 0
    for row in islice(rows, _EVIDENCE_ROWS):
        first.append(row)
        if (size := size + _size(row)) > _EVIDENCE_SIZE:
            break
    return first


def _size(row: Row) -> int:
    """Roughly what it takes in memory."""
    size, waiting = 0, list(row.cells.values())
    while waiting:
        value = waiting.pop()
        size += 50 + (len(value) if isinstance(value, str | bytes) else 0)
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return size
