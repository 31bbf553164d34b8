"""Inspect's logs: one JSON document, or a zip (`.eval`) with a file for each sample and epoch."""

import re
from collections.abc import Iterator

from tripos.problems import values
from tripos.problems.formats import read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import base
from tripos.problems.layouts.base import Alternatives, Layout, Unanswered, as_map
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.answer_key import AnswerKey
from tripos.schema.metadata import GRADE, OURS, VERDICT

_SAMPLE = re.compile(r"samples/(.*)_epoch_(\d+)\.json")
_OURS = ("id", "problem", "answer", "response", "responses", "context", "options", "images")


def read_folder(folder: Folder, reading: Reading) -> Iterator[Row] | None:
    # A log has no header until its evaluation ends.
    header = next((p for p in ("header.json", "_journal/start.json") if p in folder.paths), None)
    samples = [found for path in folder.paths if (found := _SAMPLE.fullmatch(path))]
    if header is None or not samples:
        return None
    reading.refuse_split(folder.name)
    about = next((row.beside or row.cells for row in read_member(folder, header, reading)), {})
    samples.sort(key=lambda found: (found[1].zfill(20), int(found[2])))
    return (
        row._replace(where=f"{folder.name}, sample {found[1]}, epoch {found[2]}", beside=about)
        for found in samples
        for row in read_member(folder, found[0], reading)
    )


def _rewrite(row: Row, reading: Reading) -> Cells:
    cells = row.cells
    if row.beside and (status := row.beside.get("status", "started")) != "success":
        reading.warn(
            f"{row.where}: the log's status is `{status}`, so it may lack samples",
            once=f"status {status}",
        )
    output = as_map(cells.get("output"))
    scores = {name: as_map(each).get("value") for name, each in as_map(cells.get("scores")).items()}
    model = as_map(row.beside.get("eval")).get("model") or output.get("model")
    target = cells.get("target")
    found = {
        **base.set_aside(as_map(cells.get("metadata")), "metadata", reading, *_OURS),
        "id": cells.get("id"),
        "problem": _resolved(values.spoken(cells["input"], "user"), cells),
        "images": [_resolved(each, cells) for each in values.pictures_in_chat(cells["input"])],
        "options": cells.get("choices"),
        "answer": Alternatives(target) if isinstance(target, list) else target,
        "response": _response(cells, output),
        "epoch": cells["epoch"],
        "scores": scores,
        **base.notes("Inspect", model, base.first_verdict(scores)),
        **base.chosen_score(scores, reading),
    }
    return _exported(found, cells, reading) if OURS in found else found


def _exported(found: Cells, cells: Cells, reading: Reading) -> Cells:
    """A log that Tripos wrote has each problem's whole answer key, and each response's grade."""
    key = as_map(as_map(found[OURS]).get("answer_key"))
    score = as_map(next(iter(as_map(cells.get("scores")).values()), None))
    grade = as_map(as_map(score.get("metadata")).get(OURS))
    rest = base.without(found, OURS, GRADE, VERDICT, "answer", "scores")
    row = base.set_aside(rest, "metadata", reading, *AnswerKey.model_fields) | key
    if grade and (grade.get("score") or 0) != (value := score.get("value")):
        reading.warn("some scores were edited after Tripos wrote the log", once="edited scores")
        grade = grade | {"score": value, "reason": "The score was edited in the log."}
    return (
        row | base.notes("Tripos", None, grade.get("verdict")) | ({GRADE: grade} if grade else {})
    )


def _resolved(text: object, cells: Cells) -> object:
    """Inspect keeps a long text once, and points to it."""
    if isinstance(text, str) and text.startswith("attachment://"):
        return as_map(cells.get("attachments")).get(text.removeprefix("attachment://"), text)
    return text


def _response(cells: Cells, output: Cells) -> object:
    if cells.get("error") and not cells.get("scores"):
        cause = str(as_map(cells["error"]).get("message", cells["error"]))[:200]
        return Unanswered(f"Inspect recorded an error ({cause})")
    # `completion` is what its scorers read, and an agent may have set it apart from the choices.
    choices = output.get("choices")
    choice = as_map(choices[0]) if isinstance(choices, list) and choices else {}
    text = output.get("completion") or values.spoken(choice.get("message"), "assistant")
    if not text and not choice:
        text = values.spoken(cells.get("messages") or None, "assistant")
        if text is None:
            return Unanswered("Inspect recorded no reply")
    ended, usage = choice.get("stop_reason"), output.get("usage")
    return {"text": _resolved(text, cells) or "", "stop_reason": ended, "usage": usage}


LAYOUT = Layout(
    "Inspect's log",
    ("epoch",),
    lambda cells: "epoch" in cells and "input" in cells and isinstance(cells.get("output"), dict),
    _rewrite,
    is_log=True,
)
