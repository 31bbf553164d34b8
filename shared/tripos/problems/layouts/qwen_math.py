"""The outputs of ToRA's and Qwen2.5-Math's scripts: responses in `code`, extractions in `pred`."""

import re

from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, PerResponse
from tripos.problems.rows import Cells, Reading, Row


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    found = base.without(cells, "code", "pred", "score", "report", "finish_reason")
    for theirs, ours in (("pred", "extracted"), ("finish_reason", "finish_reason")):
        if (value := cells.get(theirs)) is not None:
            found[ours] = PerResponse(value) if isinstance(value, list) else value
    # `gt` has lost its units and some of its LaTeX, so the data set's own `answer` is the better
    # reference, unless that is an index into options which only the question now holds.
    if re.fullmatch("[A-J]+", str(cells["gt"])):
        found = base.set_aside(found, "doc", reading, "answer") | {"answer": cells["gt"]}
    elif cells.get("answer") not in (None, ""):
        found["doc.gt"] = found.pop("gt")
    score = cells.get("score")
    found |= base.notes(
        "Qwen2.5-Math", None, PerResponse(score) if isinstance(score, list) else score
    )
    # Some forks keep a single response as text.
    return found | {"responses" if isinstance(cells["code"], list) else "response": cells["code"]}


LAYOUT = Layout(
    "Qwen2.5-Math's outputs",
    ("gt",),
    lambda cells: cells.keys() >= {"gt", "pred", "code"},
    _rewrite,
    is_log=True,
)
