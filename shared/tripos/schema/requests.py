"""What a caller may ask of the API."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tripos.schema import limits, nesting
from tripos.schema.fields import Label, Level, Passage
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.settings import (
    Judging,
    Name,
    NewName,
    Request,
    RunSettings,
    Word,
)


class RunRequest(RunSettings):
    """A batch to solve and judge: `problems`, or the name of a built-in `dataset`."""

    problems: list[Problem] | None = Field(None, min_length=1, max_length=limits.MAX_PROBLEMS)
    dataset: Word | None = None
    subjects: list[Label] = Field(default_factory=list, description="Keep only these subjects.")
    levels: list[Level] = Field(default_factory=list, description="Keep only these levels.")
    ids: list[Label] = Field(default_factory=list, description="Keep only these problems.")
    skip_bad: bool = Field(False, description="Leave out the rows that cannot be used.")
    name: NewName | None = Field(None, description="Gets a suffix such as `-2` if it is taken.")
    source: Name | None = Field(None, description="What to call the run if it has no `name`.")
    resume: bool | None = Field(
        None,
        description="Continue or extend an earlier run of the same problems, model, solver, "
        "prompts and sampling (and `name`, if given). By default, only when there is a `name`.",
    )

    # Not in `Sampling`, which must still read what release 0.1.0 accepted.
    _is_shallow = field_validator("extra_body", mode="before")(nesting.shallow)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.problems is None) == (self.dataset is None):
            raise ValueError("give either `problems` or `dataset`")
        return self


class GradeRequest(Judging):
    """Responses to judge without making a run."""

    items: list[GradeItem] = Field(max_length=limits.MAX_GRADE_ITEMS)


class ReviewRequest(Request):
    """A person's verdict on one attempt."""

    verdict: Literal["correct", "incorrect"]
    note: Passage = ""
    same_answer: bool = Field(
        False, description="Also for the problem's unreviewed attempts that give the same answer."
    )
    overwrite: bool = Field(True, description="If false, an earlier decision makes this a 409.")
    blind: bool | None = Field(
        None,
        description="Whether it counts in the audit. By default it does for an attempt in the "
        "sample, except one of the review queue that is decided out of its turn.",
    )

    @model_validator(mode="after")
    def _is_blind_alone(self) -> Self:
        if self.blind and self.same_answer:
            raise ValueError("a `blind` decision is for one attempt, so not for the `same_answer`")
        return self


class AuditRequest(Request):
    """Draw a random sample of the judged attempts, to review blind."""

    size: int = Field(200, ge=1, le=10_000)
    seed: int = Field(0, ge=0, lt=2**63)
