"""Corrections to a benchmark, which apply to every run that has the problem."""

from datetime import UTC, datetime
from typing import Self

from pydantic import Field, model_validator

from tripos.schema import limits
from tripos.schema.fields import Label, Passage, Record
from tripos.schema.settings import Request


class Correction(Request):
    """A problem's right reference, or its removal."""

    problem_id: Label = Field(description="The problem's id in the run where it was found.")
    answer: Passage | None = Field(None, description="The right reference.")
    drop: bool = Field(False, description="Leave the problem out of every score.")
    reason: Passage = ""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.answer and self.answer.strip()) == self.drop:
            raise ValueError("give either the right `answer` or `drop`")
        return self


class Erratum(Correction):
    id: str = Field(
        pattern=r"^[0-9a-f]{24}$",
        description="A hash of the problem, which identifies it in every run.",
    )
    source: Label | None = Field(
        None, description="The benchmark in which the problem was corrected."
    )
    problem: Passage = ""
    was: Passage = Field("", description="The reference that the benchmark gave.")
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def does_as(self, other: "Erratum") -> bool:
        return (self.answer, self.drop) == (other.answer, other.drop)


class Errata(Request):
    errata: list[Erratum] = Field(max_length=limits.MAX_PROBLEMS)


class ErrataChange(Record):
    errata: list[Erratum] = Field(description="The errata that were added or removed.")
    runs: list[str] = Field(description="The ids of the runs that the errata apply to.")
