"""lm-evaluation-harness's `samples_TASK_DATE.jsonl`, which `--log_samples` writes."""

import json
from contextlib import suppress
from typing import Any

from tripos.problems import values
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Alternatives, Layout, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

SAMPLES = r"samples_.+_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl"
"""The group is the date, which names the file `results_DATE.json` that knows the model."""


def _rewrite(row: Row, reading: Reading) -> Cells | None:
    cells = row.cells
    # The file has every response again for each of the task's filters.
    own = str(cells.get("filter"))
    chosen = reading.fields.chosen.get("verdict")
    kept = chosen if chosen and chosen not in cells else reading.filters.setdefault(row.part, own)
    if own != kept:
        if not chosen:
            reading.warn(
                f"{row.where}: the harness's verdicts are those of the filter `{kept}`; to use "
                f"those of the filter `{own}`, add --field verdict={own}",
                once=f"filter {own}",
            )
        return None
    responses = _responses(cells["resps"], row)
    names = cells.get("metrics") or [name for name in cells if "match" in name or "acc" in name]
    scores = {str(name): cells.get(str(name)) for name in names}
    # With several responses, the score is that of the first or of their vote.
    score = base.first_verdict(scores) if len(set(responses)) == 1 else None
    target = values.as_list(cells.get("target"))
    target = Alternatives(target) if isinstance(target, list) else target
    answer = {} if target in (None, "") else {"answer": target}
    ours = ("id", "response", "responses", *answer)
    if _is_cut_from_solution(as_map(cells["doc"]), row.path):
        answer = {}
    doc = base.set_aside(as_map(cells["doc"]), "doc", reading, *ours)
    if "problem" not in reading.fields.columns(doc):
        doc = base.set_aside(doc, "doc", reading, "context", "options")
        doc["problem"] = _prompt(cells.get("arguments"))
    return {
        **doc,
        "id": cells.get("doc_id"),
        **answer,
        "response": responses,
        **{name: cells[name] for name in ("filter", "filtered_resps") if name in cells},
        "scores": scores,
        **base.notes("lm-evaluation-harness", row.beside.get("model_name"), score),
        **base.chosen_score({**scores, own: score}, reading),
    }


def _is_cut_from_solution(doc: Cells, path: str) -> bool:
    """Its tasks on MATH normalise a solution's last box, which loses all up to the last `=`."""
    is_math = "level" in doc or "math" in path.rpartition("/")[2]
    return is_math and "problem" in doc and r"\boxed" in str(doc.get("solution"))


def _responses(given: Any, row: Row) -> list[str | None]:
    requests = given if isinstance(given, list) else [given]
    texts = [text for each in requests for text in (each if isinstance(each, list) else [each])]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise InputError(
            f"{row.where}: this task was scored by the likelihood of each option, so the log has "
            "no responses to judge"
        )
    return texts


def _prompt(arguments: Any) -> object:
    prompt = as_map(as_map(arguments).get("gen_args_0")).get("arg_0", arguments)
    while isinstance(prompt, list) and prompt and not values.is_chat(prompt):
        prompt = prompt[0]
    if isinstance(prompt, str) and prompt.startswith('[{"'):
        with suppress(ValueError, RecursionError):
            return json.loads(prompt)
    return prompt


LAYOUT = Layout(
    "lm-evaluation-harness's samples",
    ("resps",),
    lambda cells: "resps" in cells and "doc" in cells,
    _rewrite,
    is_log=True,
)
