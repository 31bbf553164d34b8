"""lighteval's `details/MODEL/DATE/details_TASK_DATE.parquet`, which `--save-details` writes."""

import re
from typing import Any

from tripos.problems import values
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Alternatives, Layout, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_PRINTED = ("predictions", "gold", "choices", "gold_index", "metrics")
"""Some versions store these as Python prints them."""


def _matches(cells: Cells) -> bool:
    is_current = "model_response" in cells and "query" in as_map(cells.get("doc"))
    return is_current or ("full_prompt" in cells and "predictions" in cells)


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    if doc := as_map(cells.get("doc")):
        problem = doc.get("original_query") or doc["query"]
        texts, scores = as_map(cells["model_response"]).get("text"), as_map(cells.get("metric"))
    else:  # Older versions wrote flat columns.
        doc = {**cells, **{name: _restored(row, name, reading) for name in _PRINTED}}
        problem = cells.get("example") or cells["full_prompt"]
        texts, scores = doc["predictions"], as_map(doc["metrics"])
    responses = _flat(texts)
    if not responses or not all(isinstance(text, str) for text in responses):
        raise InputError(f"{row.where}: this task has no generated responses to judge")
    choices = _listed(doc.get("choices"))
    places = [n for n in _flat(doc.get("gold_index")) if n in range(len(choices))]
    golds = _flat([choices[int(n)] for n in places]) or _flat(doc.get("gold"))
    model = re.search(r"(?:^|/)details/(.+?)/\d{4}-\d\d-\d\dT[^/]*/details_", row.path)
    # With several responses, a score is of all of them together.
    score = base.first_verdict(scores) if len(responses) == 1 else None
    return {
        "id": doc.get("id"),
        "problem": problem,
        "answer": Alternatives(golds),
        "response": responses,
        **{name: doc[name] for name in ("task_name", "specific") if doc.get(name)},
        "scores": scores,
        **base.notes("lighteval", model and model[1], score),
        **base.chosen_score(scores, reading),
    }


def _restored(row: Row, name: str, reading: Reading) -> object:
    value = row.cells.get(name)
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    reading.hold(row.where, len(value), sum(map(value.count, ",[{")))
    return values.from_printed(value)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _flat(value: object) -> list[Any]:
    return [one for each in _listed(value) for one in _listed(each)]


LAYOUT = Layout("lighteval's details", ("doc", "full_prompt"), _matches, _rewrite, is_log=True)
