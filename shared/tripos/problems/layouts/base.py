"""What a layout is, and the pieces that layouts share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tripos.problems.formats.folders import Folder
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.metadata import HARNESS, MODEL, VERDICT

FolderReader = Callable[[Folder, Reading], Iterator[Row] | None]
"""The rows of a layout that takes several files, or None if the folder is not of it."""


@dataclass(frozen=True)
class Layout:
    name: str
    marks: tuple[str, ...]
    """Its rows have one of these columns. With none, they have a single column."""
    matches: Callable[[Cells], bool]
    rewrite: Callable[[Row, Reading], Cells | None]
    """The row's cells under the usual names, or None if it only repeats another row."""
    is_log: bool = False
    """It holds a model's responses, which a run judges instead of making new ones."""
    has_ids: bool = True
    """If not, what passes for an id only numbers the rows, and two may be one problem."""
    problem_id: str | None = None
    """The column that a run takes its ids from, where `id` is the response's."""


class PerResponse(list[Any]):
    """A cell with a value for each of the row's responses."""


class Unanswered(NamedTuple):
    """In place of a response that the harness failed to get, which is no wrong answer."""

    cause: str


class Alternatives(list[Any]):
    """References of which any one is right."""


def without(cells: Cells, *names: str) -> dict[str, Any]:
    return {name: value for name, value in cells.items() if name not in names}


def as_map(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def set_aside(cells: Cells, prefix: str, reading: Reading, *fields: str) -> dict[str, Any]:
    """The cells, with those that would be taken for one of `fields` renamed to be metadata."""
    columns = reading.fields.columns(cells)
    taken = {name for field in fields for name in columns.get(field, ())}
    return {f"{prefix}.{name}" if name in taken else name: v for name, v in cells.items()}


def verdict_of(score: object) -> str | None:
    """None for partial credit, and for anything else that is not plainly one or the other."""
    if isinstance(score, list) and len(score) == 1:
        score = score[0]
    # A model that judges gives its reasons first.
    word = str(score).lower().rpartition("judgement")[2].strip(" \n*:.").removesuffix(".0")
    if word in ("true", "1", "c", "correct", "yes"):
        return "correct"
    is_wrong = word in ("false", "0", "-1", "i", "n", "incorrect", "wrong", "no")
    return "incorrect" if is_wrong else None


def notes(harness: str, model: object = None, score: object = None) -> dict[str, Any]:
    """What is kept of every log."""
    verdict = PerResponse(map(verdict_of, score)) if isinstance(score, PerResponse) else None
    found = {HARNESS: harness, MODEL: model, VERDICT: verdict or verdict_of(score)}
    return {key: value for key, value in found.items() if value}


def chosen_score(scores: Cells, reading: Reading) -> dict[str, Any]:
    """Of several scorers' verdicts, the one that `--field verdict=NAME` names, as a cell."""
    name = reading.fields.chosen.get("verdict")
    return {name: scores[name]} if name and name in scores else {}


def first_verdict(scores: Cells) -> object:
    return next((score for score in scores.values() if verdict_of(score)), None)
