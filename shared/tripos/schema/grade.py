"""What a grader makes of a response."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tripos.schema.fields import Metadata, Record, Text
from tripos.schema.private import Shareable

Decision = Literal["correct", "incorrect", "undecided"]
Fault = Literal["wrong_answer", "no_answer", "wrong_form"]
FULL_OR_NOTHING: dict[str, float | None] = {"correct": 1.0, "incorrect": 0.0, "undecided": None}


def decision_of(score: float | None) -> Decision:
    return "undecided" if score is None else "correct" if score == 1 else "incorrect"


class Verdict(Record):
    """What the judge made of one response."""

    id: str | int | None = None
    verdict: Decision
    score: float | None = Field(
        None, ge=0, le=1, description="1 is `correct`, less is `incorrect`, and null `undecided`."
    )
    extracted: Text | None = Field(None, description="The answer that the response commits to.")
    reason: Text
    approximate: bool = Field(False, description="Correct as a rounding of the exact value.")
    decided_by: Text = Field(description="The grader, such as `rules`, `exact` or `llm`.")
    fault: Fault | None = Field(None, description="Why an incorrect response is incorrect.")
    details: Metadata = Field(
        default_factory=dict, description="What else the grader records, such as each juror's mark."
    )

    @model_validator(mode="after")
    def _is_scored(self) -> Self:
        if self.score is None:
            self.score = FULL_OR_NOTHING[self.verdict]
        return self


class Judgement(Record):
    """A verdict, with what the statistics and the review queue need to know beside it."""

    verdict: Verdict
    vote: str | None = None
    """A short key that mathematically equal answers share; null when there is no answer."""
    disputed: bool = False
    """The rules and the judge model both decided, and differently."""
    needs_model: bool = False
    """The job was `rules_only`, and this verdict is not final."""
    error: Shareable | None = None
    """The grader failed on this response, so its attempt fails."""
