"""What a grader is told about a problem, and a solver never is."""

from pydantic import Field

from tripos.schema.fields import Passage, Record


class AnswerKey(Record):
    """Changing any of it grades the stored responses again, and never calls the solver's model."""

    answer: Passage | None = Field(None, description="The reference: the final answer.")
    solution: Passage | None = Field(
        None, description="A worked solution. Without an `answer`, the reference is found in it."
    )

    @property
    def reference(self) -> str:
        return self.answer if self.answer and self.answer.strip() else self.solution or ""
