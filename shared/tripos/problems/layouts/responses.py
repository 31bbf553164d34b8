"""A recorded response as the text that the model wrote, whichever API's object holds it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from tripos.problems import values
from tripos.problems.fields import cell
from tripos.problems.layouts.base import Unanswered, as_map
from tripos.problems.rows import Damaged
from tripos.schema.metadata import FINISH_REASON, is_cut_off
from tripos.schema.problem import NO_RESPONSE

_OBJECT_AS_TEXT = re.compile(r'\{\s*"(?:id|object|choices|model|role|status_code)"\s*:')
_TEXT_KEYS = (
    *("completion", "output_text", "generated_text", "generation", "response", "text"),
    *("content", "output", "solution"),
)
# OpenAI's two APIs count cached tokens within the prompt's. Anthropic and Inspect count them apart.
_CACHE_READS = ("cache_read_input_tokens", "input_tokens_cache_read")
_CACHE_WRITES = ("cache_creation_input_tokens", "input_tokens_cache_write")
_TOKENS = {
    "prompt_tokens": ("prompt_tokens", "input_tokens", *_CACHE_READS, *_CACHE_WRITES),
    "cached_tokens": (
        *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"),
        *_CACHE_READS,
    ),
    "cache_write_tokens": _CACHE_WRITES,
    "completion_tokens": ("completion_tokens", "output_tokens"),
    "reasoning_tokens": (
        *("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"),
        "reasoning_tokens",
    ),
}


class Recorded(NamedTuple):
    text: str
    finish_reason: object = None
    is_unknown_object: bool = False
    error: str | None = None
    """Why there is no response."""
    usage: dict[str, int] | None = None
    past_thinking: bool = False
    """It was cut off, and the object holds its thinking apart from its text."""


def recorded(value: object) -> list[Recorded]:
    """Whatever was recorded is a response: a poor one is for the judge to reject."""
    if isinstance(value, str):
        if _OBJECT_AS_TEXT.match(value):  # A table's cell holds an API's object as JSON.
            with suppress(ValueError, RecursionError):
                held = json.loads(value)
                if held.keys() & {"choices", "body", "role", "object"}:
                    return _in_object(held, 0) or [Recorded(value)]
        return [Recorded(value)]
    if isinstance(value, Unanswered):
        return [Recorded("", error=value.cause)]
    if value is None or value != value:  # A data frame marks a gap with NaN.
        return [Recorded("", error=NO_RESPONSE)]
    if isinstance(value, list) and not values.is_chat(value):
        if all(
            str(as_map(part).get("type")) in ("text", "thinking", "reasoning") for part in value
        ):
            return [Recorded(values.text_of_parts(value))] if value else []
        return [one for each in value for one in _member(each)]
    if isinstance(value, dict | list):
        return _in_object(value, 0) or [_as_json(value)]
    if isinstance(value, Damaged):
        return [Recorded(value.shown)]
    try:
        return [Recorded(values.as_text(value) or "")]
    except values.BadValue:
        return [Recorded(str(value))]


def _member(value: object) -> list[Recorded]:
    if not isinstance(value, list) or values.is_chat(value):
        return recorded(value)
    return [*map(Recorded, value)] if all(isinstance(v, str) for v in value) else [_as_json(value)]


def _as_json(value: object) -> Recorded:
    return Recorded(json.dumps(value, ensure_ascii=False, default=str), is_unknown_object=True)


def _in_object(value: Any, depth: int) -> list[Recorded]:
    """Nothing, if the object is of no known kind."""
    held = as_map(value)
    ended = held.get("finish_reason") or held.get("stop_reason") or held.get("done_reason")
    ended = (
        ended or held.get("finishReason") or as_map(held.get("incomplete_details")).get("reason")
    )
    found = _texts(value, depth)
    if (error := held.get("error")) and (held.get("status") == "failed" or not found):
        cause = str(as_map(error).get("message", error))[:200]
        found = [Recorded("", error=f"the request failed ({cause})")]
    if not found and (ended or held.get("choices") == []):
        found = [Recorded("", error=NO_RESPONSE)]
    found = [one._replace(finish_reason=one.finish_reason or ended) for one in found]
    # A model that spends all its tokens on thinking leaves no text, and that is its own doing.
    found = [
        one._replace(error=None)
        if one.error == NO_RESPONSE and is_cut_off({FINISH_REASON: one.finish_reason})
        else one
        for one in found
    ]
    if len(found) == 1 and is_cut_off({FINISH_REASON: found[0].finish_reason}):
        found[0] = found[0]._replace(past_thinking=has_thought(value))
    if found and (usage := _usage(as_map(held.get("usage")))):
        found[0] = found[0]._replace(usage=usage)  # It is that of all the choices together.
    return found


def _texts(value: Any, depth: int) -> list[Recorded]:
    held = as_map(value)
    if values.is_chat(value):
        said = values.spoken(value, "assistant")
        said = held.get("refusal") if said is None else said
        return [Recorded("", error=NO_RESPONSE) if said is None else Recorded(str(said))]
    if depth > 4:
        return []
    for key in ("choices", "candidates", "outputs"):
        if isinstance(several := held.get(key), list) and several:
            return [one for each in several for one in _in_object(each, depth + 1)]
    items = held.get("output")
    if isinstance(items, list) and items and all("type" in as_map(item) for item in items):
        messages = [item for item in items if item["type"] == "message"]
        final = [item for item in messages if item.get("phase") != "commentary"]
        parts = final[-1].get("content") if final else []
        return [Recorded(values.text_of_parts(parts) if isinstance(parts, list) else "")]
    for key in ("message", "messages", "body", "response", "output", "content"):
        if isinstance(held.get(key), dict | list) and (inner := _in_object(held[key], depth + 1)):
            return inner
    # A model that was asked for JSON may have written any of these keys beside its answer.
    if not any("answer" in str(key).lower() for key in held):
        for key in _TEXT_KEYS:
            if isinstance(held.get(key), str):
                return [Recorded(held[key])]
        if isinstance(held.get("content"), list):
            return [Recorded(values.text_of_parts(held["content"]))]
    return []


def has_thought(value: object, depth: int = 0) -> bool:
    """Whether an API's object holds thinking in a place of its own, or counts its tokens."""
    if depth > 6 or not isinstance(value, dict | list):
        return False
    if values.is_chat(value) and isinstance(value, list):
        value = value[-1]
    held = as_map(value)
    texts = (held.get(name) for name in ("reasoning_content", "reasoning", "thinking"))
    return (
        any(isinstance(text, str) and text.strip() for text in texts)
        or held.get("type") in ("reasoning", "thinking", "redacted_thinking")
        or bool(held.get("reasoning_tokens") or held.get("thought"))
        or any(
            has_thought(v, depth + 1) for v in (value if isinstance(value, list) else held.values())
        )
    )


def _usage(given: dict[str, Any]) -> dict[str, int] | None:
    counts = {
        ours: sum(n for name in theirs if type(n := cell(given, name)) is int and 0 <= n < 2**31)
        for ours, theirs in _TOKENS.items()
    }
    counted = {name: count for name, count in counts.items() if count}
    return counted | {"calls": 1} if counted else None


def as_response(value: object) -> str:
    return next((one.text for one in recorded(value)), "")
