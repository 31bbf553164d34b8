"""A problem, and a response to one that waits to be graded."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from tripos.schema import limits
from tripos.schema.answer_key import AnswerKey
from tripos.schema.fields import Label, Level, Metadata, Passage, Response, as_text
from tripos.schema.image import Image
from tripos.schema.metadata import ERROR, of_problem, of_repeat

NO_RESPONSE = "no response was recorded"

Images = Annotated[
    list[Image],
    Field(
        max_length=limits.MAX_IMAGES,
        description="Pictures, as data URLs. Each goes where the text has a mark such as "
        "`<image1>`, or else before the text.",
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

    @model_validator(mode="before")
    @classmethod
    def _may_be_only_a_statement(cls, data: Any) -> Any:
        is_formal = isinstance(data, dict) and data.get("formal_statement")
        return {"problem": "", **data} if is_formal else data

    @model_validator(mode="before")
    @classmethod
    def _mark_null_responses(cls, data: Any) -> Any:
        given = data.get("responses") if isinstance(data, dict) else None
        if not isinstance(given, list) or None not in given or len(given) > limits.MAX_REPEAT:
            return data
        shared = data.get("metadata", {})
        if not isinstance(shared, dict):
            return data
        repeats = [
            ({ERROR: NO_RESPONSE} if response is None else {}) | of_repeat(shared, repeat)
            for repeat, response in enumerate(given)
        ]
        return {**data, "metadata": of_problem(repeats)}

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
    error: Passage | None = Field(
        None,
        description="Why there is no response. An item with an error or a null response is not "
        "graded.",
    )
    cut_off: bool = Field(False, description="The response ended at the token limit.")
    past_thinking: bool = Field(
        False,
        description="The server gave the model's thinking separately from the response. A "
        "response that was cut off scores only if this is true, or if it closes a thought, as "
        "with `</think>`.",
    )
    metadata: Metadata = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _mark_null_response(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("response", "") is None and not data.get("error"):
            return {**data, "error": NO_RESPONSE}
        return data
