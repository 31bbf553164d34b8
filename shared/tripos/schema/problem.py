"""A problem, and a response to one that waits to be graded."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from tripos.schema import limits
from tripos.schema.answer_key import AnswerKey
from tripos.schema.fields import Label, Level, Metadata, Passage, Response, as_text
from tripos.schema.image import Image

Images = Annotated[
    list[Image],
    Field(
        max_length=limits.MAX_IMAGES,
        description="Data URLs. Each goes where the text marks it, as `<image1>`, or before it.",
    ),
]


class Problem(AnswerKey):
    """A question and its reference: a bare `answer`, or a worked `solution` that holds one."""

    id: Label | None = Field(None, description="Defaults to the problem's position, from 1.")
    problem: Passage
    images: Images = Field(default_factory=list)
    subject: Label | None = None
    level: Level = None
    response: Response | None = Field(None, description="For the `recorded` solver.")
    responses: list[Response] | None = Field(
        None,
        max_length=limits.MAX_REPEAT,
        description="For the `recorded` solver: one attempt each.",
    )
    metadata: Metadata = Field(default_factory=dict)

    @property
    def recorded(self) -> list[str]:
        if self.responses:
            return self.responses
        return [] if self.response is None else [self.response]


class GradeItem(AnswerKey):
    """A response to judge. With no `answer`, its verdict is `undecided`."""

    id: Annotated[
        str | int | None, BeforeValidator(lambda v: v if type(v) is int else as_text(v))
    ] = None
    problem: Passage | None = None
    images: Images = Field(default_factory=list)
    response: Response = ""
    cut_off: bool = Field(False, description="The response ended at the token limit.")
    metadata: Metadata = Field(default_factory=dict)
