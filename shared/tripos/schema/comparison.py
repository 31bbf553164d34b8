"""Two runs, or two rows of a suite, compared on the problems that they share."""

from typing import Literal

from pydantic import Field

from tripos.schema.fields import Record
from tripos.schema.settings import Points, Request
from tripos.schema.summary import INCOMPLETE, Counts, Finding, Interval

PairBy = Literal["text", "id"]


class Comparing(Request):
    """How to compare."""

    pair_by: PairBy = Field(
        "text", description="`id` compares a benchmark with a reworded copy of it."
    )
    max_drop: Points | None = Field(
        None, description="Also ask whether B is worse by more than this many points."
    )


class Flip(Record):
    """A problem on which two runs differ, with each run's mean score."""

    problem_id: str
    problem_id_b: str | None = Field(None, description="The same problem's id in B.")
    a: float
    b: float


class Side(Record):
    """One of two compared runs or rows. `accuracy` is the mean over the shared problems."""

    id: str = Field(description="The run's id. For a row of a suite, the suite's id.")
    name: str
    accuracy: float
    counts: Counts
    bounds: Interval | None


class ToSettle(Record):
    """What would settle the comparison about four times in five, if its gap is as it appears."""

    repeat: int | None = Field(
        None, description="The repeats that each run needs. Null if no number of repeats is enough."
    )
    attempts: int | None = Field(None, description="How many more attempts that makes.")
    tokens: int | None = None
    cost: float | None = None
    problems: int | None = Field(
        None, description="The number of problems that would settle it without more repeats."
    )
    advice: str


class Comparison(Record):
    a: Side
    b: Side
    shared: int = Field(description="Problems that both runs have scored.")
    difference: float = Field(description="B minus A.")
    interval: Interval = Field(
        description="A 95% interval for `difference`. It allows for any score of the failed and "
        "undecided attempts."
    )
    p_value: float
    conclusion: str
    outcome: Finding | None = Field(None, description="Is B worse by more than `max_drop`?")
    incomplete: bool = Field(False, description=INCOMPLETE)
    to_settle: ToSettle | None = Field(None, description="Null once the question is settled.")
    gained: list[Flip]
    lost: list[Flip]
    warnings: list[str]
    benchmarks: dict[str, "Comparison"] = Field(
        default_factory=dict,
        description="For two rows of a suite: the comparison on each benchmark. The other fields "
        "then compare the rows' means.",
    )
