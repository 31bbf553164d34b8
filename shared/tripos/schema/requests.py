"""What a caller may ask of the API."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tripos.schema import limits
from tripos.schema.fields import Doubts, Passage
from tripos.schema.grade import decision_of
from tripos.schema.options import Option
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.settings import (
    FileOptions,
    Filters,
    Judging,
    Name,
    NewName,
    Request,
    RunSettings,
    Word,
)


class NewRun(Filters, RunSettings):
    """All that is chosen for a run, apart from its source."""

    name: Annotated[NewName | None, Option(metavar="NAME", group="Options")] = Field(
        None,
        description="The run's name. By default it is named after its source. A name that is "
        "taken gets a suffix such as `-2`.",
    )


class RunOptions(FileOptions, NewRun):
    """The flags of `tripos run`, and the keywords of `Client.run`."""


class RunRequest(NewRun):
    """A batch to solve and judge: `problems`, or the name of a built-in `dataset`."""

    problems: list[Problem] | None = Field(None, min_length=1, max_length=limits.MAX_PROBLEMS)
    dataset: Word | None = None
    source: Name | None = Field(None, description="What to call the run if it has no `name`.")
    doubts: Doubts = Field(default_factory=list)
    resume: bool | None = Field(
        None,
        description="Whether to continue or extend an earlier run that has the same problems, "
        "model, solver, prompts and sampling. If you give a `name`, that must match too. The "
        "default is true with a `name`, and false without.",
    )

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

    verdict: Literal["correct", "incorrect"] | None = None
    score: float | None = Field(
        None, ge=0, le=1, description="A score from 0 to 1, in place of `verdict`."
    )
    decision: str | None = Field(
        None,
        pattern=r"^[0-9a-f]{1,32}$",
        description="Your own id for this decision. A decision that is sent twice is stored once.",
    )
    note: Passage = ""
    same_answer: bool = Field(
        False,
        description="Also decide the problem's unreviewed attempts that give the same answer.",
    )
    overwrite: bool = Field(
        True, description="If false, and the attempt has been reviewed already, the answer is 409."
    )
    blind: bool | None = Field(
        None,
        description="Whether the decision counts in the audit. By default it counts if the "
        "attempt is in the audit's sample. The exception is an attempt in the review queue that "
        "is decided before the sample's order reaches it.",
    )

    @property
    def credit(self) -> float:
        return float(self.verdict == "correct") if self.score is None else self.score

    @model_validator(mode="after")
    def _has_one_score(self) -> Self:
        if self.verdict is None and self.score is None:
            raise ValueError("give a `verdict` or a `score`")
        if self.verdict not in (None, decision_of(self.credit)):
            raise ValueError("`correct` is a `score` of 1, and `incorrect` is any less")
        return self

    @model_validator(mode="after")
    def _is_blind_alone(self) -> Self:
        if self.blind and self.same_answer:
            raise ValueError("a `blind` decision is for one attempt, so not for the `same_answer`")
        return self


class AuditRequest(Request):
    """Draw a random sample of the judged attempts, to review blind."""

    size: int = Field(200, ge=1, le=limits.MAX_AUDIT)
    seed: int = Field(0, ge=0, lt=2**63)
