"""Attempts, as the API lists and exports them."""

from datetime import datetime
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from tripos.schema.answer_key import AnswerKey
from tripos.schema.fields import Metadata, Record
from tripos.schema.grade import Decision, Fault, Verdict
from tripos.schema.message import Ending, Message
from tripos.schema.settings import Judging
from tripos.schema.summary import (
    Loss,
)
from tripos.schema.usage import Usage

AttemptStatus = Literal["pending", "solving", "judging", "judged", "failed"]


class BlindReview(Record):
    verdict: Literal["correct", "incorrect"]
    score: float
    note: str


class Review(BlindReview):
    at: datetime
    decision: str | None = Field(
        None,
        description="The decision's id. Every attempt that the decision covered has the same id.",
    )


class EarlierVerdict(Record):
    verdict: Decision
    score: float | None
    answer: str | None = Field(None, description="The reference at the time of this verdict.")
    extracted: str | None
    reason: str
    approximate: bool
    decided_by: str
    judging: Judging


class Attempt(Record):
    """One try at one problem. `verdict` is the one that counts: a person's, else the judge's."""

    id: int
    problem_id: str
    repeat: int = Field(description="From 0.")
    status: AttemptStatus
    problem: str
    images: list[str] = Field(
        default_factory=list, description="The problem's pictures, each at `/v1/images/{sha256}`."
    )
    answer: str = Field(description="The reference: a bare answer or a worked solution.")
    answer_key: AnswerKey = Field(
        default_factory=AnswerKey, description="What the response is graded against."
    )
    subject: str | None
    level: int | None
    metadata: Metadata = Field(default_factory=dict)
    response: str | None = None
    messages: list[Message] = Field(default_factory=list)
    ending: Ending | None = None
    error: str | None = None
    usage: Usage
    verdict: Decision | None = None
    score: float | None = Field(None, description="From 0 to 1. Only 1 is `correct`.")
    extracted: str | None = None
    reason: str | None = None
    approximate: bool | None = None
    decided_by: str | None = Field(None, description="The grader, such as `rules`, or `human`.")
    fault: Fault | None = None
    loss: Loss | None = None
    disputed: bool = False
    details: Metadata = Field(default_factory=dict, description="What else the grader recorded.")
    machine_verdict: Decision | None = None
    machine_score: float | None = None
    review: Review | None = None
    blind_review: BlindReview | None = Field(
        None, description="The review that counts in an audit."
    )
    earlier: list[EarlierVerdict] = Field(default_factory=list, description="Oldest first.")


class AttemptFilter(Record):
    """Which attempts to list or export. Every field that is set must match."""

    status: AttemptStatus | None = None
    verdict: Decision | None = None
    loss: Loss | None = None
    subject: str | None = Field(None, pattern=r"^[^\x00]*$")
    level: int | None = Field(None, ge=0, le=10**6)
    problem_id: str | None = Field(None, pattern=r"^[^\x00]*$")
    search: str | None = Field(
        None,
        max_length=500,
        description="A phrase in the problem, the conversation, the reference, a grade's reason, "
        "the error, a note or the metadata. Case, line breaks and emphasis do not matter.",
    )
    min_pass_rate: float | None = Field(
        None, ge=0, le=1, description="Only problems with at least this share of correct verdicts."
    )
    max_pass_rate: float | None = Field(
        None, ge=0, le=1, description="Only problems with at most this share of correct verdicts."
    )
    only: Literal["to_review", "to_audit", "reviewed", "changed"] | None = Field(
        None,
        description="`to_review`: undecided, approximate or disputed, and not yet reviewed. "
        "`to_audit`: in the audit's sample and not yet decided blind; verdicts are left out. "
        "`changed`: the latest re-judging changed the verdict.",
    )

    @field_validator("max_pass_rate")
    @classmethod
    def _is_a_range(cls, most: float | None, info: ValidationInfo) -> float | None:
        if most is not None and most < (info.data.get("min_pass_rate") or 0):
            raise ValueError("it is below the minimum pass rate, so no problem could match")
        return most


ExportFormat = Literal["jsonl", "csv", "labels", "chat", "problems", "inspect"]


class AttemptPage(Record):
    attempts: list[Attempt]
    total: int = Field(description="How many match the filter.")
    offset: int
    limit: int


class Verdicts(Record):
    verdicts: list[Verdict]
    warnings: list[str] = Field(
        default_factory=list, description="Warnings about a judge model that failed its controls."
    )
