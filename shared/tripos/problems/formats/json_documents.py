"""The ways in which one JSON document holds many rows."""

from collections.abc import Iterable
from typing import Any

from tripos.problems.formats.folders import choose_split
from tripos.problems.rows import Reading
from tripos.schema.errors import InputError

Keyed = Iterable[tuple[str | None, object]]


_MARKS_OF_A_ROW = {"substitutions", "template", "custom_id", "doc", "origin_prompt"}


def records(document: object, name: str, reading: Reading) -> Keyed | None:
    """The rows, each with its key if it has one, or None if the document is itself one row."""
    if not isinstance(document, dict):
        return None
    columns = reading.fields.columns(document)
    if not reading.fields.is_header(document) and any(
        _holds_objects(value) and _is_row(value[0], reading) for value in document.values()
    ):
        columns = {}  # Such as `task` or `prompt`, said of all the rows.
    main = [document.get(columns[f][0]) for f in ("problem", "answer", "solution") if f in columns]
    kinds = {type(document.get(names[0])) for names in columns.values()}
    if main and len(columns) > 1 and kinds in ({list}, {dict}):
        return _transposed(document, main, name)
    if main or not _MARKS_OF_A_ROW.isdisjoint(document):
        return None
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return under(document["columns"], document["data"])
    if isinstance(details := document.get("details"), dict):
        # Rows by id, among the figures and settings that they add up to.
        return [(key, row) for key, row in details.items() if isinstance(row, dict)]
    lists = {key: value for key, value in document.items() if _holds_objects(value)}
    if lists:
        return ((None, value) for value in lists[_choose(lists, name, reading)])
    if document and all(isinstance(value, dict) for value in document.values()):
        if len(document) == 1 and (inner := records(next(iter(document.values())), name, reading)):
            return inner
        return document.items()
    return None


def _is_row(value: object, reading: Reading) -> bool:
    return isinstance(value, dict) and reading.fields.is_header(value)


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value[:10])


def _choose(lists: dict[str, list[Any]], name: str, reading: Reading) -> str:
    keys = [key for key, rows in lists.items() if _is_row(rows[0], reading)] or list(lists)
    key = choose_split(keys, name, reading)
    reading.split = None
    return key


def under(header: list[object], rows: Iterable[object]) -> Keyed:
    names = [str(name) for name in header]
    for row in rows:
        fits = isinstance(row, list) and len(row) == len(names)
        yield None, dict(zip(names, row, strict=True)) if fits and isinstance(row, list) else row


def _transposed(document: dict[str, Any], main: list[Any], name: str) -> Keyed | None:
    """A list for each column, or an object keyed by row, as pandas writes by default."""
    if _holds_objects(main[0]):
        return None
    if len({len(column) for column in main}) > 1:
        raise InputError(f"{name} has columns of different lengths")
    columns = {
        key: dict(enumerate(value)) if isinstance(value, list) else value
        for key, value in document.items()
        if isinstance(value, list | dict)
    }
    index = range(len(main[0])) if isinstance(main[0], list) else main[0]
    return ((None, {key: column.get(row) for key, column in columns.items()}) for row in index)
