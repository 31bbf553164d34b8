"""Rows as items to grade. No row's fault stops that: one with no reference is undecided."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tripos.problems.entries import ids, read_entries
from tripos.problems.entries.attempts import mark_unanswered
from tripos.problems.entries.entry import Entry
from tripos.problems.entries.metadata import for_each_response
from tripos.problems.pictures import BadPicture
from tripos.problems.rows import Reading, Row
from tripos.schema.errors import InputError
from tripos.schema.image import Image
from tripos.schema.metadata import failure, is_cut_off, is_past_thinking
from tripos.schema.problem import GradeItem

_REPEATS_SHOWN = 20
_KINDS_SHOWN = 200
_IDS_REMEMBERED = 200_000
_RESPONSE_WITHIN = 1000
"""So many rows with no column of responses make a file that has none."""


def to_grade_items(rows: Iterable[Row], reading: Reading, name: str) -> Iterator[GradeItem]:
    """An item for every row, or for each of its `responses`."""
    with reading.open_files:
        yield from _items(rows, reading, name)


def _items(rows: Iterable[Row], reading: Reading, name: str) -> Iterator[GradeItem]:
    seen: dict[tuple[str, ...], int] = {}
    warned: Counter[str] = Counter()
    position = 0
    entries = _with_responses(read_entries(rows, reading, "response"), name)
    for position, entry in enumerate(entries, 1):
        faults = [*entry.faults.values(), *entry.lacks.values()]
        key, images = entry.answer_key, list[Image]()
        unusable = entry.faults.get("row")
        if entry.pictures and reading.needs.judge_sees_pictures(key):
            try:
                images = reading.pictures.load(entry.pictures)
            except BadPicture as error:
                faults.append(unusable := error.cause)
            reading.pictures.forget()
        if not entry.recorded and "row" not in entry.faults:
            mark_unanswered(entry)
        label = position if entry.id is None else entry.id
        if entry.id is not None and len(seen) < _IDS_REMEMBERED:
            asked = hash((entry.problem, entry.answer or entry.solution))
            collection = (
                entry.part,
                *(str(entry.metadata.get(c)) for c in ids.collections(tuple(entry.metadata))),
            )
            if seen.setdefault((*collection, str(label)), asked) != asked:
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
                images=images,
                **key,
                response=response,
                error=unusable or failure(metadata),
                cut_off=is_cut_off(metadata),
                past_thinking=is_past_thinking(metadata),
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
        if entry.recorded:
            break
    else:
        lacks = next((e.lacks["response"] for e in first if "response" in e.lacks), None)
        if lacks:
            raise InputError(f"{name} has no column of responses to grade: {lacks}")
    return chain(first, entries)
