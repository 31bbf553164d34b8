"""Statements in Lean, as miniF2F, PutnamBench and their like publish them."""

import re

from tripos.problems.fields import cell
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout
from tripos.problems.rows import Cells, Damaged, Reading, Row

_STATEMENTS = ("formal_statement", "lean4_statement", "lean_statement")
_IN_WORDS = ("informal_statement", "informal_stmt", "informal_prefix")
_COMMENT = re.compile(r"/--?(.*?)-/", re.S)
_NO_PROOF = re.compile(r":=\s*(?:sorry\s*)?$")
# PutnamBench leaves the value that a problem asks for as `sorry`, and gives it in a comment.
_ASKED_VALUE = re.compile(r"(abbrev \w+_solution\b.*?:=)\s*sorry[ \t]*(?:\n--(?!/)(.*))?")


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = dict(row.cells)
    columns = reading.fields.columns(cells)
    column = next(name for name in _STATEMENTS if name in cells)
    if "id" not in columns and "name" in cells:
        cells["id"] = cells.pop("name")
    text = cells[column] if isinstance(cells[column], str) else ""
    if not any(cell(cells, name) for name in columns.get("problem", ())):
        words = next((str(cells[name]) for name in _IN_WORDS if cells.get(name)), None)
        comments = _COMMENT.findall(words or text)
        cells = base.without(cells, *_IN_WORDS)
        cells["problem"] = comments[-1] if comments else words or text
    if text:
        cells[column] = _statement(text)
        if "theorem putnam_" in text and "import " not in text and not cells.get("header"):
            cells["header"] = "import Mathlib\n"
    return cells


def _statement(text: str) -> object:
    if not all(found[2] for found in _ASKED_VALUE.finditer(text)):
        return Damaged("incomplete", "the value that the problem asks for is left as `sorry`")
    filled = _ASKED_VALUE.sub(lambda found: f"{found[1]} {found[2].strip()}", text)
    return _NO_PROOF.sub(":= by sorry", filled)


LAYOUTS = (Layout("statements in Lean", _STATEMENTS, lambda cells: True, _rewrite),)
