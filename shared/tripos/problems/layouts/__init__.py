"""Known benchmarks and logs.

A layout recognises a row and gives its cells the usual names, which `entries` then reads. To add
one, write a file with a `Layout`, and list it here.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from tripos.problems.layouts import (
    autogenbench,
    batches,
    evalscope,
    exports,
    inspect,
    lean,
    lighteval,
    lm_eval,
    matharena,
    nemo,
    opencompass,
    proofs,
    published,
    qwen_math,
    verl,
    visual,
)
from tripos.problems.layouts.base import Layout, without
from tripos.problems.rows import Reading, Row
from tripos.schema.metadata import CLUSTER

_LOGS = (inspect, lm_eval, lighteval, opencompass, evalscope, matharena, batches, qwen_math)
LAYOUTS: tuple[Layout, ...] = (
    *(log.LAYOUT for log in _LOGS),
    *nemo.LAYOUTS,
    *proofs.LAYOUTS,
    verl.ROLLOUTS,
    verl.LAYOUT,
    autogenbench.LAYOUT,
    exports.LAYOUT,
    *lean.LAYOUTS,
    *visual.LAYOUTS,
    *published.LAYOUTS,
)
"""Each that matches is applied, in this order: a log may hold a benchmark's own columns."""
MARKS = {mark for layout in LAYOUTS for mark in layout.marks}


def renamed(rows: Iterable[Row], reading: Reading, *, as_problems: bool) -> Iterator[Row]:
    """With `as_problems`, a row's id is its problem's, even where it has one of its own."""
    translations: Counter[str] = Counter()
    for given in rows:
        row: Row | None = given
        if len(given.cells) == 1 or not MARKS.isdisjoint(given.cells):
            row = _rewritten(given, reading, as_problems)
        if row is None:
            continue
        if reading.holds_responses_only:
            row = _under_shared_id(row, reading)
        elif published.is_translation(row.path):
            translations[row.path] += 1
            row = row._replace(cells={**row.cells, CLUSTER: f"mgsm-{translations[row.path]}"})
        yield published.lift_nested(row, reading)


def _rewritten(row: Row, reading: Reading, as_problems: bool) -> Row | None:
    given = row.cells
    for layout in LAYOUTS:
        is_marked = not layout.marks or not row.cells.keys().isdisjoint(layout.marks)
        if is_marked and layout.matches(row.cells):
            cells = layout.rewrite(row, reading)
            if cells is None:
                return None
            if layout.problem_id and as_problems:
                cells = without(cells, "id", layout.problem_id) | {"id": cells[layout.problem_id]}
            row = row._replace(cells=cells, has_ids=row.has_ids and layout.has_ids)
            reading.layouts[layout.name] = layout.is_log
    if row.cells is not given and reading.fields.chosen:
        row = row._replace(cells={**row.cells, **reading.fields.named_in(given)})
    return row


def _under_shared_id(row: Row, reading: Reading) -> Row:
    """A response's own `id` may be its request's."""
    for name in (reading.shared_id, "custom_id", "problem_id", "question_id", "task_id", "pid"):
        if name in row.cells and name is not None:
            return row._replace(cells={**without(row.cells, name), "id": row.cells[name]})
    return row
