"""Benchmarks with pictures whose columns say more than the usual names can."""

import re

from tripos.problems import values
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.image import MARK

_NUMBERED = re.compile(r"image_\d+")
_KINDS = {"integer": "integer", "float": "number", "list": "blanks"}
_WHOLE_PROOF = "A complete and rigorous proof earns full marks."


def _mathvista(row: Row, reading: Reading) -> Cells:
    """`query` is the question with the unit and the precision that its answer is in."""
    cells = row.cells
    ours = ("pid", "question", "query", "unit", "precision", "metadata")
    found = {**base.without(cells, *ours), "id": cells["pid"], "about": cells.get("metadata")}
    found["subject"] = as_map(cells.get("metadata")).get("task")
    unit, places = (None if values.is_gap(cells.get(n)) else cells[n] for n in ours[3:5])
    asked = [str(cells["question"])]
    choices, answer = values.as_list(cells.get("choices")), cells.get("answer")
    if isinstance(choices, list) and answer in choices:
        found["answer"] = chr(ord("A") + choices.index(answer))
    else:
        found["answer_kind"] = _KINDS.get(str(cells["answer_type"]))
        found["answer_unit"] = unit
        asked += [f"Give the answer in units of {unit}."] if unit else []
        if cells["answer_type"] == "float" and places is not None:
            found["decimal_places"] = digits = values.as_text(places)
            asked.append(f"Round it to {digits} decimal place{'s' * (digits != '1')}.")
    return found | {"question": cells.get("query") or "\n".join(asked)}


def _olympiadbench(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    numbered = sorted(filter(_NUMBERED.fullmatch, cells), key=lambda name: int(name[6:]))
    found = base.without(cells, "error", "unit", *numbered)
    # A problem with several answers has a tolerance for each, and any of them may be blank.
    errors = {each.strip() for each in str(cells.get("error") or "").split(",")}
    if len(errors) == 1 and re.fullmatch(r"[\d.]*[1-9][\d.]*(?:[eE][-+]?\d+)?", min(errors)):
        found["absolute_tolerance"] = min(errors)
    if values.is_gap(cells.get("final_answer")):
        if "proof" in str(cells.get("question_type")).lower() or not cells.get("answer_type"):
            found["rubric"] = _WHOLE_PROOF
    else:
        # Its numbers are exact, but for those that have an `error`.
        found["answer_kind"] = "expression"
        found["answer_unit"] = cells.get("unit")
    return found | {"images": _figures(cells, [cells[name] for name in numbered])}


def _figures(cells: Cells, given: list[object]) -> list[object]:
    """Only those that the problem marks, since the others belong to its solution."""
    asked = f"{cells.get('context') or ''}{cells.get('question')}"
    marks = list(dict.fromkeys(found[1] for found in MARK.finditer(asked) if found[1]))
    given = [picture for picture in given if picture]
    if not given:
        return [f"images/img_{mark}.jpg" for mark in marks]
    if not marks and not MARK.search(str(cells.get("solution"))):
        return given
    if all(1 <= int(mark) <= len(given) for mark in marks):
        return [given[position - 1] for position in sorted(map(int, marks))]
    return given[: len(marks)]


LAYOUTS = (
    Layout(
        "MathVista",
        ("pid",),
        lambda cells: cells.keys() >= {"pid", "question", "question_type", "answer_type"},
        _mathvista,
    ),
    Layout(
        "OlympiadBench",
        ("is_multiple_answer",),
        lambda cells: "final_answer" in cells,
        _olympiadbench,
    ),
)
