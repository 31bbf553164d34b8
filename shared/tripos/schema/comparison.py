"""Two runs, compared on the problems that they share."""

from pydantic import Field

from tripos.schema.fields import Record
from tripos.schema.summary import Counts, Interval


class Flip(Record):
    """A problem on which two runs differ, with each run's share of correct attempts."""

    problem_id: str
    problem_id_b: str | None = Field(None, description="The same problem's id in B.")
    a: float
    b: float


class Side(Record):
    """One of two compared runs. `accuracy` is the mean over the shared problems."""

    id: str
    name: str
    accuracy: float
    counts: Counts
    bounds: Interval | None


class Comparison(Record):
    a: Side
    b: Side
    shared: int = Field(description="Problems that both runs have scored.")
    difference: float = Field(description="B minus A.")
    interval: Interval
    p_value: float
    conclusion: str
    gained: list[Flip]
    lost: list[Flip]
    warnings: list[str]
