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

    answer: str = Field(description="As it was most often written.")
    count: int
    correct: int
    verdict: Decision = Field(description="The one that most of them have.")
    reviewed: int
    attempt: int = Field(description="The id of one of them, unreviewed if there is such a one.")
    models: int = Field(
        1, description="For a suspect answer, how many models in all runs mostly give it."
    )
    suspect: bool = False


class ProblemRow(Record):
    """How one run did on one problem."""

    problem_id: str
    subject: str | None
    level: int | None
    problem: str
    reference: str
    attempts: int = Field(description="Those that are judged.")
    correct: int
    failed: int
    pending: int
    unanswered: int = Field(description="Judged attempts in which no answer was found.")
    pass_rate: float | None
    score: float | None = Field(None, description="The mean, which with partial credit is higher.")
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
    search: str | None = Field(None, max_length=500, description="In the problem or its id.")
    sort: ProblemOrder | None = Field(
        None, description="By default in the file's order, and suspects by their agreement."
    )


class ProblemPage(Record):
    problems: list[ProblemRow]
    total: int = Field(description="How many match the filter.")
    offset: int
    limit: int
    counts: dict[str, int] = Field(description="For each value of `only`, in the whole run.")


class ProblemInRun(ProblemRow):
    run: str
    name: str
    model: str | None


class SharedAnswer(Record):
    """An answer to one problem, in every run that has the problem."""

    answer: str
    count: int
    correct: int
    runs: dict[str, PooledAnswer] = Field(description="By the run's id.")
    attempts: list[int]


class ProblemDetail(Record):
    runs: list[ProblemInRun] = Field(description="The run that was asked for comes first.")
    answers: list[SharedAnswer] = Field(description="The commonest first.")
    images: list[str] = Field(default_factory=list, description="The hashes of its pictures.")
    metadata: Metadata


class TokenPoint(Record):
    tokens: int
    accuracy: float = Field(description="If every attempt with a longer reply had been wrong.")
    over: int = Field(description="Attempts with a longer reply.")


class TokenCurve(Record):
    """Accuracy against a limit on the tokens of each reply, thinking included."""

    points: list[TokenPoint]
    attempts: int = Field(description="The judged attempts whose tokens are known.")
    unmetered: int = Field(description="The other judged attempts, which are left out.")
    estimated: int = Field(
        0, description="Those of `attempts` whose tokens are known only for all replies together."
    )
    max_tokens: int | None = Field(None, description="The run's own limit.")
