"""What the API answers with when asked why a score is what it is."""

from typing import Literal

from pydantic import Field

from tripos.schema.fields import Metadata, Record
from tripos.schema.grade import Decision
from tripos.schema.settings import Request

Outcome = Literal["never_solved", "always_solved", "unstable"]
ProblemOrder = Literal["position", "hardest", "easiest"]


class PooledAnswer(Record):
    """The attempts at one problem whose answers mean the same."""

    answer: str = Field(description="The answer, as it was most often written.")
    count: int
    correct: int
    verdict: Decision = Field(description="The verdict that most of these attempts have.")
    reviewed: int
    attempt: int = Field(
        description="The id of one of these attempts: an unreviewed one, if possible."
    )
    models: int = Field(
        1,
        description="For a suspect answer: how many models, in all runs, give it in most of their "
        "attempts.",
    )
    suspect: bool = False


class ProblemRow(Record):
    """How one run did on one problem."""

    problem_id: str
    subject: str | None
    level: int | None
    problem: str
    reference: str
    attempts: int = Field(description="How many attempts are judged.")
    correct: int
    failed: int
    pending: int
    unanswered: int = Field(description="Judged attempts in which no answer was found.")
    pass_rate: float | None
    score: float | None = Field(
        None, description="The mean score. Partial credit puts it above the pass rate."
    )
    answers: list[PooledAnswer] = Field(description="The commonest first.")
    suspect: bool = Field(
        description="Attempts or models agree on an answer that is judged wrong, and nobody has "
        "reviewed it. The reference or the judge may be at fault."
    )


class ProblemFilter(Request):
    """Which of a run's problems to list, and in what order."""

    only: Literal[Outcome, "suspect"] | None = None
    subject: str | None = Field(None, pattern=r"^[^\x00]*$")
    level: int | None = Field(None, ge=0, le=10**6)
    search: str | None = Field(
        None, max_length=500, description="A phrase in the problem's text or id."
    )
    sort: ProblemOrder | None = Field(
        None,
        description="By default, problems are in the source's order, and suspects with the most "
        "agreement come first.",
    )


class ProblemPage(Record):
    problems: list[ProblemRow]
    total: int = Field(description="How many match the filter.")
    offset: int
    limit: int
    counts: dict[str, int] = Field(
        description="How many of the run's problems match each value of `only`."
    )


class ProblemInRun(ProblemRow):
    run: str
    name: str
    model: str | None


class SharedAnswer(Record):
    """An answer to one problem, in every run that has the problem."""

    answer: str
    count: int
    correct: int
    runs: dict[str, PooledAnswer] = Field(description="This answer in each run, by the run's id.")
    attempts: list[int]


class ProblemDetail(Record):
    runs: list[ProblemInRun] = Field(description="The run that was asked for comes first.")
    answers: list[SharedAnswer] = Field(description="The commonest first.")
    images: list[str] = Field(default_factory=list, description="The hashes of its pictures.")
    metadata: Metadata


class TokenPoint(Record):
    tokens: int
    accuracy: float = Field(
        description="The accuracy if every attempt with a longer reply had been wrong."
    )
    over: int = Field(description="Attempts with a longer reply.")


class TokenCurve(Record):
    """Accuracy against a limit on the tokens of each reply, thinking included."""

    points: list[TokenPoint]
    attempts: int = Field(description="The judged attempts whose tokens are known.")
    unmetered: int = Field(description="The other judged attempts, which are left out.")
    estimated: int = Field(
        0,
        description="How many of `attempts` have a count of tokens only for all their replies "
        "together.",
    )
    max_tokens: int | None = Field(None, description="The run's own limit.")
