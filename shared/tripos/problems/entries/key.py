"""What a grader is told: the reference, the kind of answer, and what marks a proof."""

import re
from typing import Any

from pydantic import ValidationError

from tripos.problems import values
from tripos.problems.entries.cells import MappedRow
from tripos.problems.fields import cell
from tripos.problems.layouts.base import Alternatives
from tripos.problems.values import BadValue
from tripos.schema.answer_key import AnswerKey

_ACCEPTED_COLUMN = re.compile("accept|alias|golden")
_ONE_NUMBER = re.compile(r"\[(-?\d+(?:\.\d+)?)\]")
_IN_AN_ANSWER = ("value", "answer", "ground_truth", "final_answer", "target", "text")
_NUMBERS = ("max_points", "relative_tolerance", "absolute_tolerance", "decimal_places")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d+$)")
# Code is kept to the character: its backslashes and its spaces are no damage.
_CODE = ("formal_statement", "header", "checker")
_LISTED = ("all_of", "any_of")
_OTHERS = {*_NUMBERS, *_CODE, *_LISTED, "answer_kind", "answer_unit", "rubric"}


def read(cells: MappedRow) -> None:
    entry = cells.entry
    has_others = not _OTHERS.isdisjoint(cells.columns)
    if has_others:
        _read_others(cells)
    if entry.answer is None and entry.key.keys().isdisjoint(_LISTED):
        _read_answer(cells)
    else:
        cells.used.update(cells.columns.get("answer", ()))
    entry.solution = cells.passage("solution", _worked)
    if entry.key:
        try:
            checked = AnswerKey(**entry.key)
            entry.key = {name: getattr(checked, name) for name in entry.key}
        except ValidationError as invalid:
            first = invalid.errors()[0]
            name = str(first["loc"][0]) if first["loc"] else "reference"
            why = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            entry.faults[name] = f"the {name} cannot be used: {why}"
            entry.answer, entry.solution, entry.key = None, None, {}


def _worked(value: object) -> str | None:
    """Of several solutions, the first."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = value[:1]
    return values.as_text(value)


def _read_others(cells: MappedRow) -> None:
    entry = cells.entry
    found = {name: cells.label(name) for name in ("answer_kind", "answer_unit")}
    for name in _NUMBERS:
        found[name] = (text := cells.label(name)) and _DECIMAL_COMMA.sub(
            ".", values.plain_number(text)
        )
    found |= {name: cells.text(name) for name in _CODE}
    found["rubric"] = cells.passage("rubric", values.as_passage)
    entry.key = {name: text for name, text in found.items() if not values.is_gap(text)}
    if "answer_kind" in entry.key:
        entry.key["answer_kind"] = entry.key["answer_kind"].lower()
    for name in _LISTED:
        for column in cells.columns.get(name, ())[:1]:
            value = values.as_list(cells.take(column), numbers=True)
            if not values.is_gap(value):
                _read_list(cells, name, value if isinstance(value, list) else [value])


def _read_answer(cells: MappedRow) -> None:
    entry = cells.entry
    entry.answer = cells.passage("answer", _one_answer)
    column = cells.sources.get("answer")
    if entry.answer is None or column is None:
        return
    entry.answer_column = column
    if several := _several(cell(cells.row.cells, column)):
        entry.answer = None
        if isinstance(several, Alternatives) or _ACCEPTED_COLUMN.search(column):
            _read_list(cells, "any_of", several)
        else:
            _read_list(cells, "all_of", several)
            if "all_of" in entry.key and "answer_kind" not in entry.key:
                entry.doubts["listed answer"] = (
                    f"`{column}` lists several answers, and a response needs all of them; if any "
                    f"one will do, add --field any_of={column}"
                )


def _unwrapped(value: Any) -> Any:
    """Out of an object, or out of a list that a table holds as Python printed it: `['84']`."""
    if isinstance(value, dict):
        value = next((value[key] for key in _IN_AN_ANSWER if key in value), value)
    if isinstance(value, str) and value[:1] == "[" and (one := _ONE_NUMBER.fullmatch(value)):
        return one[1]
    return values.as_list(value)


def _several(value: Any) -> list[Any]:
    """The answers that a cell lists. A list of numbers is not several, but one ordered answer."""
    value = _unwrapped(value)
    if not isinstance(value, list) or len(value) < 2:
        return []
    is_several = isinstance(value, Alternatives) or any(isinstance(each, str) for each in value)
    return value if is_several else []


def _one_answer(value: Any) -> str | None:
    value = _unwrapped(value)
    if not isinstance(value, list):
        return values.as_text(value)
    if several := _several(value):
        return ", ".join(filter(None, map(_member, several))) or None
    if len(value) == 1:
        return _member(value[0])
    return values.as_listing(value) if value else None


def _member(value: object) -> str | None:
    if isinstance(value, list) and len(value) > 1:
        return values.as_listing(value)
    return values.as_text(value)


def _read_list(cells: MappedRow, name: str, given: list[Any]) -> None:
    entry = cells.entry
    try:
        texts = [cells.mended("answer", text) for text in map(_member, given) if text]
    except BadValue as error:
        entry.faults["answer"] = f"the answer {error}"
        return
    # One value may fill several blanks.
    if entry.key.get("answer_kind") != "blanks":
        texts = list(dict.fromkeys(texts))
    if len(texts) > 1:
        entry.key[name] = texts
    elif texts:
        entry.answer = texts[0]
