"""What a grader is told about a problem, and a solver never is."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tripos.schema.fields import Label, Passage, Record

AnswerKind = Literal[
    "integer", "number", "expression", "antiderivative", "blanks", "choice", "example"
]
Values = Annotated[list[Passage], Field(min_length=1, max_length=256)]


class AnswerKey(Record):
    """What a response is graded against. If you change any of it, the stored responses are
    graded again, and the solver's model is not called."""

    answer: Passage | None = Field(None, description="The reference: the final answer.")
    all_of: Values | None = Field(
        None, description="In place of `answer`: several values, all of which must be given."
    )
    any_of: Values | None = Field(
        None, description="In place of `answer`: several answers, any one of which is right."
    )
    answer_kind: AnswerKind | None = Field(
        None,
        description="`integer`: exact, never a rounding. `number`: a decimal reference is itself "
        "rounded. `expression`: a formula. `antiderivative`: up to a constant. `blanks`: several "
        "values, in order. `choice`: an option's letter. `example`: other answers may be right.",
    )
    relative_tolerance: float | None = Field(
        None, gt=0, lt=1, description="Accept a number within this share of the reference."
    )
    absolute_tolerance: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="Accept a number this near the reference."
    )
    decimal_places: int | None = Field(
        None, ge=0, le=50, description="Numbers are compared after rounding to this many places."
    )
    answer_unit: Label | None = Field(None, description="The unit that the reference is in.")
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

    @model_validator(mode="after")
    def _has_one_reference(self) -> Self:
        given = [name for name in ("answer", "all_of", "any_of") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"has both `{given[0]}` and `{given[1]}`; give only one")
        if not all(value.strip() for value in self.all_of or self.any_of or ()):
            raise ValueError(f"`{given[0]}` holds an empty value")
        return self

    @property
    def full_marks(self) -> float:
        return self.max_points or 7.0

    @property
    def reference(self) -> str:
        """For people to read. A grader that compares values takes the fields themselves."""
        if self.all_of:
            return ", ".join(self.all_of)
        if self.any_of:
            return " or ".join(self.any_of)
        return self.answer if self.answer and self.answer.strip() else self.solution or ""
