"""What a grader makes of a response."""

from typing import Literal

from pydantic import Field

from tripos.schema.fields import Record, Text

JudgeMode = Literal["cascade", "rules", "llm", "exact"]
Decision = Literal["correct", "incorrect", "undecided"]
Fault = Literal["wrong_answer", "no_answer", "wrong_form"]


class Verdict(Record):
    """What the judge made of one response."""

    id: str | int | None = None
    verdict: Decision
    extracted: Text | None = Field(None, description="The answer that the response commits to.")
    reason: Text
    approximate: bool = Field(False, description="Correct as a rounding of the exact value.")
    decided_by: Literal["rules", "exact", "llm"]
    fault: Fault | None = Field(None, description="Why an incorrect response is incorrect.")
