"""Rows as items to grade. No row's fault stops that: one with no reference is undecided."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tripos.problems.layouts import read_entries
from tripos.problems.layouts.entry import Entry
from tripos.problems.layouts.metadata import for_each_response
from tripos.problems.rows import Reading, Row
from tripos.schema.errors import InputError
from tripos.schema.metadata import is_cut_off
from tripos.schema.problem import GradeItem

_REPEATS_SHOWN = 20
_KINDS_SHOWN = 200
_IDS_REMEMBERED = 200_000
_RESPONSE_WITHIN = 1000
"""So many rows with no column of responses make a file that has none."""


def to_grade_items(rows: Iterable[Row], reading: Reading, name: str) -> Iterator[GradeItem]:
    """An item for every row, or for each of its `responses`."""
    seen: dict[tuple[str, str], int] = {}
    warned: Counter[str] = Counter()
    position = 0
    entries = _with_responses(read_entries(rows, reading, "response"), name)
    for position, entry in enumerate(entries, 1):
        faults = [*entry.faults.values(), *entry.lacks.values()]
        answer = entry.answer or entry.solution
        if entry.unanswered:
            faults, answer = [f"{entry.unanswered}, so it is left undecided"], None
        label = position if entry.id is None else entry.id
        if entry.id is not None and len(seen) < _IDS_REMEMBERED:
            asked = hash((entry.problem, entry.answer or entry.solution))
            if seen.setdefault((entry.part, str(label)), asked) != asked:
                faults.append(f"duplicate id {label!r}")
        for fault in faults:
            kind = fault if fault in warned or len(warned) < _KINDS_SHOWN else "other faults"
            warned[kind] += 1
            if warned[kind] <= _REPEATS_SHOWN:
                reading.warn(f"{entry.where}: {fault}")
        responses = zip(entry.recorded or [""], for_each_response(entry, reading), strict=True)
        for number, (response, metadata) in enumerate(responses):
            yield GradeItem(
                id=f"{label}#{number}" if entry.responses else label,
                problem=entry.problem,
                answer=answer,
                response=response,
                cut_off=is_cut_off(metadata),
                metadata=metadata,
            )
    for fault, count in warned.items():
        if count > _REPEATS_SHOWN:
            reading.warn(f"{name}, {count - _REPEATS_SHOWN:,} more rows: {fault}")
    if not position:
        reading.warn(f"{name} holds no rows")


def _with_responses(entries: Iterator[Entry], name: str) -> Iterator[Entry]:
    first = []
    for entry in islice(entries, _RESPONSE_WITHIN):
        first.append(entry)
        if entry.recorded or entry.unanswered:
            break
    else:
        lacks = next((e.lacks["response"] for e in first if "response" in e.lacks), None)
        if lacks:
            raise InputError(f"{name} has no column of responses to grade: {lacks}")
    return chain(first, entries)
