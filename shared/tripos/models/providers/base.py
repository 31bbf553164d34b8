"""What a provider does: write a request and read a reply. It decides nothing about either."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

Body = dict[str, Any]
"""A JSON object. Until a provider translates it, a request has the form of chat completions, and
an assistant's message may carry the `native` of the output that it was made from."""


# The finish reasons that are the model's own doing, in all the servers' words.
ENDED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "complete")
CALLED = ("tool_calls", "tool_call", "tool_use", "function_call")
CUT_OFF = (
    *("length", "max_tokens", "max_output_tokens", "token_limit", "model_length"),
    *("model_context_window_exceeded", "repetition"),
)


class Tokens(NamedTuple):
    prompt: int
    cached: int
    """A part of `prompt`."""
    completion: int
    reasoning: int
    """A part of `completion`."""
    cache_written: int = 0
    """Another part of `prompt`."""
    cache_written_long: int = 0
    """The part of that which is kept for an hour, at a higher price."""
    estimated: int = 0
    """How many of them all are our guess."""


@dataclass
class Output:
    """A reply as the server gave it, whichever API it came through."""

    text: str
    finish: str | None
    """In the server's own word."""
    tokens: Tokens | None
    reasoning: str = ""
    refusal: str = ""
    """The words of a model that declined."""
    tool_calls: list[dict[str, str]] = field(default_factory=list)
    native: Any = None
    """Whatever has to go back with this reply in later turns."""


class Stream(Protocol):
    """Gathers events into the document that the same call would have given unstreamed."""

    has_text: bool
    """The model has begun to write, so a long silence from here on is a fault."""
    is_whole: bool
    """The server has said how the reply ended."""

    @property
    def is_long(self) -> bool:
        """Whether it holds a long text compressed, which `document` will unpack."""

    def add(self, event: Body) -> bool:
        """Whether that was the last event."""

    def document(self) -> Body: ...


class Provider(Protocol):
    sdk: Literal["openai", "anthropic"]
    path: str
    """Below the base URL."""
    lacks: frozenset[str]
    """The fields of a request that this API has no place for."""
    defaults: Mapping[str, Any]
    """Fields without which a call would be refused, or would mean something else."""
    announces_reply: bool
    """Its stream opens before the model writes, so a silence after that may be hidden thinking."""

    def write(self, request: Body) -> Body: ...

    def stream(self) -> Stream: ...

    def read(self, document: Body, sent: Body) -> Output:
        """Raises one of `MALFORMED` if the document is not a reply of this API."""

    def tokens(self, usage: Any) -> Tokens | None:
        """From a document's `usage`, which a reply that failed may have too."""


MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


def count(holder: Any, *path: str) -> int:
    """A count of tokens from a nested object, or 0 if it is absent or is no count."""
    for name in path:
        holder = holder.get(name) if isinstance(holder, dict) else None
    return int(holder) if isinstance(holder, int | float) and 0 < holder < 2**31 else 0


def text_of(content: Any) -> str:
    """A message's content is a text, a list of parts that have one, or null."""
    if isinstance(content, list):
        return "".join(
            part if isinstance(part, str) else part.get("text") or "" for part in content
        )
    if content is None or isinstance(content, str):
        return content or ""
    raise TypeError("The content is not text.")


def tool_call(id: object, name: str, arguments: object, position: int) -> dict[str, str]:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return {"id": str(id or f"call_{position}"), "name": name or "", "arguments": encoded or "{}"}


def nest(body: Body, name: str, **fields: Any) -> None:
    """Add to an object of the request, keeping what the user's own `extra_body` put in it."""
    body[name] = {**fields, **(body.get(name) or {})}
