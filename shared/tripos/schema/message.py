"""A conversation with a model: its messages, and how it ended."""

from typing import Literal

from pydantic import Field

from tripos.schema.fields import Record, Text

Ending = Literal["answered", "truncated", "context_overflow", "turn_cap", "refused", "recorded"]
"""Why a chat ended. `answered`: the solver stopped by itself, with or without an answer."""


class Message(Record):
    """One message of a transcript."""

    role: Text
    content: Text
    name: Text | None = Field(None, description="The agent that spoke.")
    reasoning: Text | None = None
    tool_calls: list[dict[str, Text]] | None = Field(
        None, description="Each with `id`, `name` and `arguments`."
    )
    finish_reason: Text | None = None
    seconds: float | None = None
