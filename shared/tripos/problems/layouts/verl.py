"""verl's Parquet, with or without generated `responses`, and its dumps of rollouts."""

from tripos.problems import values
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, as_map
from tripos.problems.rows import Cells, Reading, Row


def _reward(cells: Cells) -> Cells:
    return as_map(cells.get("reward_model") or cells.get("reward_spec"))


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = dict(row.cells)
    columns = reading.fields.columns(cells)
    if not columns.keys() & {"answer", "solution"}:
        cells["ground_truth"] = values.as_list(_reward(cells)["ground_truth"])
    return cells | (base.notes("verl") if columns.keys() & {"response", "responses"} else {})


def _rewrite_rollout(row: Row, reading: Reading) -> Cells:
    return {**row.cells, **base.notes("verl", None, row.cells.get("acc", row.cells["score"]))}


LAYOUT = Layout(
    "verl's data",
    ("reward_model", "reward_spec"),
    lambda c: "ground_truth" in _reward(c),
    _rewrite,
    is_log=True,
)
ROLLOUTS = Layout(
    "verl's rollouts",
    ("gts",),
    lambda cells: "gts" in cells and "output" in cells and "score" in cells,
    _rewrite_rollout,
    is_log=True,
)
