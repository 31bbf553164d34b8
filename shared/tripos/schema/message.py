"""A conversation with a model: its messages, and how it ended."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, computed_field

from tripos.schema.fields import Record, Text
from tripos.schema.image import place

Ending = Literal["answered", "truncated", "context_overflow", "turn_cap", "refused", "recorded"]
"""Why a chat ended. `answered`: the solver stopped by itself, with or without an answer."""


class TextPart(Record):
    type: Literal["text"] = "text"
    text: Text


class ImagePart(Record):
    type: Literal["image"] = "image"
    sha256: str = Field(description="The picture is at `/v1/images/{sha256}`.")


class ReasoningPart(Record):
    type: Literal["reasoning"] = "reasoning"
    text: Text = Field(description="Empty if the model thought, and its server hid the thought.")


class ToolCallPart(Record):
    type: Literal["tool_call"] = "tool_call"
    id: Text = ""
    name: Text = ""
    arguments: Text = Field("", description="It should be JSON, but a model may write anything.")


Part = Annotated[TextPart | ImagePart | ReasoningPart | ToolCallPart, Field(discriminator="type")]


def problem_parts(text: str, hashes: Sequence[str]) -> list[Part]:
    """A problem's text, with its pictures in their places."""
    placed = place(text, [ImagePart(sha256=sha256) for sha256 in hashes])
    return [TextPart(text=part) if isinstance(part, str) else part for part in placed]


class Message(Record):
    """One message of a transcript. `content`, `reasoning` and `tool_calls` come from `parts`."""

    role: Text
    parts: list[Part]
    name: Text | None = Field(None, description="The agent that spoke.")
    model: Text | None = Field(
        None, description="The model that spoke, if the solver chose one, such as a verifier."
    )
    finish_reason: Text | None = None
    seconds: float | None = None
    tokens: int | None = Field(
        None, description="A reply's tokens, thinking included, if they are known."
    )

    @classmethod
    def of(
        cls,
        role: str,
        content: str,
        *,
        reasoning: str | None = None,
        tool_calls: Sequence[Mapping[str, str]] | None = None,
        **fields: Any,
    ) -> Self:
        parts: list[Part] = [] if reasoning is None else [ReasoningPart(text=reasoning)]
        parts += [TextPart(text=content)] if content else []
        parts += map(ToolCallPart.model_validate, tool_calls or ())
        return cls(role=role, parts=parts, **fields)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def content(self) -> str:
        return "".join(part.text for part in self.parts if part.type == "text")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasoning(self) -> str | None:
        thoughts = [part.text for part in self.parts if part.type == "reasoning"]
        return "\n".join(thoughts) if thoughts else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tool_calls(self) -> list[dict[str, str]] | None:
        """Each with `id`, `name` and `arguments`."""
        calls = [part for part in self.parts if part.type == "tool_call"]
        return [call.model_dump(exclude={"type"}) for call in calls] or None

    @property
    def images(self) -> list[str]:
        return [part.sha256 for part in self.parts if part.type == "image"]

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"content", "reasoning", "tool_calls"})
