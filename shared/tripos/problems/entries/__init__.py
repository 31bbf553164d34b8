"""Rows to entries, in steps.

1. `layouts` gives the cells of a known benchmark or log the usual names.
2. `mapping` chooses, once for each file, which column holds each field.
3. `question`, `key` and `attempts` read a row's fields into an entry.
4. `validation` finds what makes an entry unusable.
5. `lint` warns of what is only doubtful.

`choices` then settles what needs several rows. `problems` and `grading` take the entries on.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tripos.problems import layouts
from tripos.problems.entries import attempts, choices, key, metadata, question
from tripos.problems.entries.cells import MappedRow
from tripos.problems.entries.entry import Entry, Needed
from tripos.problems.entries.joining import joined
from tripos.problems.entries.lint import lint
from tripos.problems.entries.mapping import ColumnMap, with_mappings
from tripos.problems.entries.validation import validate
from tripos.problems.rows import Reading, Row


def read_entries(rows: Iterable[Row], reading: Reading, needed: Needed) -> Iterator[Entry]:
    """`needed` is the field that a row must have beside a reference."""
    rest = iter(rows)
    # Opening a folder may show that it holds a batch's outputs beside their problems.
    rows = chain(list(islice(rest, 1)), rest)
    if reading.responses is None:
        return _entries(rows, reading, needed)
    responses = _entries(*reading.responses, "joined response")
    return joined(_entries(rows, reading, "problem"), responses, reading)


def _entries(rows: Iterable[Row], reading: Reading, needed: Needed) -> Iterator[Entry]:
    renamed = layouts.renamed(rows, reading, as_problems=needed != "response")
    mapped = with_mappings(renamed, reading.fields)
    entries: Iterator[Entry]
    entries = (_entry(row, mapping, reading, needed) for row, mapping in mapped)
    if needed == "joined response":
        return entries
    entries = choices.settled(entries, reading)
    return _of_kind(entries, reading.answer_kind) if reading.answer_kind else entries


def _of_kind(entries: Iterator[Entry], kind: str) -> Iterator[Entry]:
    for entry in entries:
        entry.key.setdefault("answer_kind", kind)
        yield entry


def _entry(row: Row, mapping: ColumnMap, reading: Reading, needed: Needed) -> Entry:
    entry = Entry(row.where, row.part, row.default_id)
    if row.fault is not None:
        entry.faults["row"] = row.fault
        return entry
    cells = MappedRow(row, mapping, entry)
    question.read(cells, reading)
    key.read(cells)
    question.complete(cells, reading)
    attempts.read(cells)
    entry.metadata = metadata.unnested(cells.unused()) | entry.metadata
    validate(cells, reading, needed)
    if needed != "joined response":
        lint(entry, reading, is_asked=needed == "problem" and not entry.recorded)
    return entry
