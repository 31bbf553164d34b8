"""Proofs in words, with their marking schemes and the ratings that people gave them."""

import html
import re
from decimal import Decimal

from tripos.problems.layouts import base
from tripos.problems.layouts.base import Layout, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.problems.values import spoken
from tripos.schema.metadata import HUMAN_SCORE, MODEL

_JUDGED = re.compile(r"### Problem Statement:\n(.*?)\n### Model Solution:\n(.*)", re.S)
_FULL_MARKS = {"putnam": 10, "cmo": 21}
"""By a word of the problem's id. Other contests mark out of 7."""


def _deepseek(row: Row, reading: Reading) -> Cells:
    cells, given = base.without(row.cells, "model_prediction"), row.cells["model_prediction"]
    label = f"{cells.get('problem_idx')} {cells.get('contest')}".lower()
    full = next((points for word, points in _FULL_MARKS.items() if word in label), 7)
    rating = given.get("human_rating")
    if isinstance(rating, int | float | Decimal) and 0 <= rating <= full:
        cells[HUMAN_SCORE] = float(rating) / full
    return {**cells, **base.without(given, "proof"), "response": given["proof"], "max_points": full}


def _scheme(row: Row, reading: Reading) -> Cells:
    """MathArena's marking scheme is a list of parts, each with its points."""
    cells = row.cells
    parts = [as_map(part) for part in cells["grading_scheme"]]
    lines = (
        f"{part.get('title', '')} (points: {part.get('points')}): "
        f"{_unmarked(str(part.get('description') or part.get('desc') or ''))}"
        for part in parts
    )
    found = {**base.without(cells, "points"), "grading_scheme": "\n".join(lines)}
    return found | {"max_points": cells.get("points")}


def _unmarked(text: str) -> str:
    text = re.sub(r"</?(?:p|ul|ol)>|</li>", "", text.replace("<li>", "\n- "))
    return html.unescape(text).strip()


def _in_prompt(cells: Cells) -> re.Match[str] | None:
    if as_map(cells.get("reward_model")).get("ground_truth") not in ("correct", "incorrect"):
        return None
    return _JUDGED.search(str(spoken(cells.get("prompt"), "user")))


def _open_proof_corpus(row: Row, reading: Reading) -> Cells:
    """It is laid out to train a judge: the prompt holds a proof, and the truth is its rating."""
    cells, found = row.cells, _in_prompt(row.cells)
    assert found
    solutions = cells.get("solutions")
    first = as_map(solutions[0]) if isinstance(solutions, list) and solutions else {}
    ours = ("prompt", "reward_model", "solutions", "model_id", "thinking")
    return {
        **base.without(cells, *ours),
        "problem": found[1],
        "response": found[2],
        "solution": first.get("solution"),
        HUMAN_SCORE: float(cells["reward_model"]["ground_truth"] == "correct"),
        MODEL: cells.get("model_id"),
    }


LAYOUTS = (
    Layout(
        "DeepSeekMath-V2's proofs",
        ("model_prediction",),
        lambda cells: "proof" in as_map(cells["model_prediction"]),
        _deepseek,
        is_log=True,
    ),
    Layout(
        "the Open Proof Corpus",
        ("reward_model",),
        lambda cells: _in_prompt(cells) is not None,
        _open_proof_corpus,
        is_log=True,
    ),
    Layout(
        "a marking scheme in parts",
        ("grading_scheme",),
        lambda cells: isinstance(cells["grading_scheme"], list) and "points" in cells,
        _scheme,
    ),
)
