"""One reply of a model, in the same form whichever API it came through."""

import json
from typing import Any

from pydantic import Field

from tripos.schema.fields import Record, Text
from tripos.schema.message import Message
from tripos.schema.usage import Usage

_MARKS = {"content": "\x01", "reasoning": "\x02"}
"""Where a field's text belongs in `native`. JSON never has these characters bare."""
_LONG_CHARS = 2000


class Completion(Record):
    """One reply of a model."""

    content: Text = ""
    """What it said, without its thinking."""
    reasoning: Text | None = None
    tool_calls: list[dict[str, Text]] | None = None
    """Each with `id`, `name` and `arguments`, which should be JSON but need not be."""
    finish_reason: Text | None = None
    """`stop`, `tool_calls`, `length` if it was cut short, or `content_filter` if the model itself
    refused. A reply that a provider's filter stopped is never a completion."""
    model: Text | None = None
    """The server's own name for it, which often has the version."""
    weights: Text | None = None
    """What the server's list of models had behind the name."""
    seconds: float | None = None
    usage: Usage = Field(default_factory=Usage)
    notes: list[str] = Field(default_factory=list)
    """How the call departed from what was asked for."""
    native: str | None = None
    """What the server needs back with this reply, such as signed or encrypted reasoning. It is
    JSON, but for the long texts that `keep_native` leaves out and `whole_native` puts back."""

    def keep_native(self, native: str) -> None:
        """It often repeats the reasoning or the content, which would double the reply's size."""
        for name, mark in _MARKS.items():
            if len(text := getattr(self, name) or "") > _LONG_CHARS:
                native = native.replace(json.dumps(text), mark)
        self.native = native

    @property
    def whole_native(self) -> str | None:
        native = self.native
        for name, mark in _MARKS.items():
            if native and mark in native:
                native = native.replace(mark, json.dumps(getattr(self, name) or ""))
        return native

    @property
    def is_cut_short(self) -> bool:
        return self.finish_reason in ("length", "content_filter")

    def message(self, name: str | None = None) -> Message:
        # The usage of a reply that was drawn again covers the discarded ones too.
        is_its_own = self.usage.calls == 1 and not self.usage.unmetered_calls
        return Message.of(
            "assistant",
            self.content,
            name=name,
            reasoning=self.reasoning,
            tool_calls=self.tool_calls,
            finish_reason=self.finish_reason,
            seconds=self.seconds,
            tokens=self.usage.completion_tokens if is_its_own else None,
        )

    def as_input(self) -> dict[str, Any]:
        """This reply as a message of the next request."""
        message: dict[str, Any] = {"role": "assistant", "content": self.content}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {"name": call["name"], "arguments": call["arguments"]},
                }
                for call in self.tool_calls
            ]
        return message | ({"native": self.whole_native} if self.native else {})
