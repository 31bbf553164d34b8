"""What `tripos export` writes, so that a run's file can be run or graded again."""

import json
from contextlib import suppress

from tripos.problems.layouts.base import Layout, Unanswered, as_map
from tripos.problems.layouts.responses import has_thought
from tripos.problems.rows import Cells, Reading, Row
from tripos.runtime import csv_safe
from tripos.schema.metadata import FINISH_REASON, PAST_THINKING

_OF_AN_ATTEMPT = {"problem_id", "repeat", "status", "ending"}


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = dict(row.cells)
    if isinstance(cells["repeat"], str):  # It is the CSV.
        cells = {name: _unguarded(value) for name, value in cells.items()}
        for name in ("metadata", "answer_key"):
            with suppress(ValueError, RecursionError):
                cells[name] = json.loads(str(cells.get(name) or "{}"))
    # `answer` is the reference as people read it, such as "1 or 2".
    key = {k: v for k, v in as_map(cells.pop("answer_key", None)).items() if v is not None}
    if "answer" in key and cells.get("answer"):
        del key["answer"]  # The two are the same, unless the user has corrected the plain one.
    elif key:
        cells.pop("answer", None)
    cells |= key
    if cells["status"] != "judged" and not cells.get("response"):
        cells["response"] = Unanswered(str(cells.pop("error", "") or f"it was {cells['status']}"))
    if cells["ending"] == "truncated":
        cells[FINISH_REASON] = "length"
        messages = cells.get("messages")
        said = map(as_map, messages if isinstance(messages, list) else ())
        if (cut := [m for m in said if m.get("finish_reason") == "length"]) and has_thought(cut):
            cells[PAST_THINKING] = True
    return cells


def _unguarded(value: object) -> object:
    """Without the apostrophe that keeps a spreadsheet from taking `-x` for a formula."""
    is_guarded = isinstance(value, str) and csv_safe.cell(value[1:]) == value
    return str(value)[1:] if is_guarded else value


LAYOUT = Layout(
    "Tripos's attempts",
    ("ending",),
    lambda cells: cells.keys() >= _OF_AN_ATTEMPT,
    _rewrite,
    problem_id="problem_id",
)
