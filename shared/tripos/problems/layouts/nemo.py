"""NeMo-Skills' `output.jsonl` or `output-rsN.jsonl`, and NeMo Gym's problems and rollouts."""

from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, as_map
from tripos.problems.rows import Cells, Reading, Row

_REQUEST = "responses_create_params"


def _skills(row: Row, reading: Reading) -> Cells:
    scores = {name: row.cells.get(name) for name in ("symbolic_correct", "is_correct", "judgement")}
    # A data set's own `answer` may be left in the row, as an index or as the working.
    others = base.set_aside(base.without(row.cells, "expected_answer"), "doc", reading, "answer")
    return {
        **others,
        "expected_answer": row.cells["expected_answer"],
        **base.notes("NeMo-Skills", None, base.first_verdict(scores)),
    }


def _gym(row: Row, reading: Reading) -> Cells:
    """The request has the harness's instructions around the problem, so it is the last resort."""
    cells = base.without(row.cells, _REQUEST)
    if reading.fields.columns(cells).keys().isdisjoint({"problem", "formal_statement"}):
        cells["problem"] = row.cells[_REQUEST]["input"]
    if "response" in cells:
        model = as_map(cells["response"]).get("model")
        cells |= base.notes("NeMo Gym", model, cells.get("reward"))
    return cells


LAYOUTS = (
    Layout(
        "NeMo-Skills' output",
        ("generation",),
        lambda cells: "generation" in cells and "expected_answer" in cells,
        _skills,
        is_log=True,
    ),
    Layout("NeMo Gym", (_REQUEST,), lambda c: "input" in as_map(c[_REQUEST]), _gym, is_log=True),
)
