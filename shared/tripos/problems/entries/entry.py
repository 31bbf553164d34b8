"""One row under our field names, with all that is wrong with it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tripos.problems.entries.options import Options
from tripos.problems.pictures import Picture

Needed = Literal["problem", "response", "joined response"]
"""What a row is read for. A joined response needs an id, and no reference."""

_REFERENCES = {"all_of", "any_of", "rubric", "formal_statement", "checker"}


@dataclass(slots=True)
class Entry:
    where: str
    part: str = ""
    id: str | int | None = None
    has_id: bool = False
    """The id tells this problem from others, and does not merely number the row."""
    problem: str | None = None
    pictures: tuple[Picture, ...] = ()
    answer: str | None = None
    solution: str | None = None
    key: dict[str, Any] = field(default_factory=dict)
    """The other fields of its `AnswerKey`."""
    subject: str | None = None
    level: int | None = None
    options: Options | None = None
    answer_column: str = "COLUMN"
    answer_is_index: bool = False
    response: str | None = None
    responses: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    """By field, or under `row` if none of it could be read."""
    lacks: dict[str, str] = field(default_factory=dict)
    """Why it has no value for a field that its use needs, or that the user named."""
    doubts: dict[str, str] = field(default_factory=dict)
    """What was guessed, by kind. Only a source's first doubt of each kind is told."""

    @property
    def recorded(self) -> list[str]:
        return self.responses or ([] if self.response is None else [self.response])

    @property
    def has_reference(self) -> bool:
        """Whether some grader has anything to go by."""
        return bool(self.answer or self.solution) or not _REFERENCES.isdisjoint(self.key)

    @property
    def answer_key(self) -> dict[str, Any]:
        return {"answer": self.answer, "solution": self.solution, **self.key}
