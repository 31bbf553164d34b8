"""What a grader is told about a problem, and a solver never is."""

from pydantic import Field

from tripos.schema.fields import Passage, Record


class AnswerKey(Record):
    """Changing any of it grades the stored responses again, and never calls the solver's model."""

    answer: Passage | None = Field(None, description="The reference: the final answer.")
    solution: Passage | None = Field(
        None, description="A worked solution. Without an `answer`, the reference is found in it."
    )
    rubric: Passage | None = Field(None, description="How a proof is marked, for `rubric`.")
    max_points: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Full marks for `rubric`: 7 unless given."
    )
    formal_statement: Passage | None = Field(
        None, description="For `lean`: a theorem that ends in `:= by`, with or without `sorry`."
    )
    header: Passage | None = Field(
        None, description="For `lean`: the imports and definitions that come before the statement."
    )
    checker: Passage | None = Field(
        None,
        description="For `checker`: Python that defines `check(answer: str)`, which gives a bool "
        "or a score.",
    )

    @property
    def reference(self) -> str:
        return self.answer if self.answer and self.answer.strip() else self.solution or ""
