"""OpenAI's chat completions, in the many forms in which other servers speak it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal

from tripos.models.providers.base import (
    CALLED,
    ENDED,
    Body,
    Output,
    Tokens,
    count,
    text_of,
    tool_call,
)
from tripos.models.providers.pieces import Pieces

# vLLM and Ollama say `reasoning`; DeepSeek, llama.cpp and older vLLM say `reasoning_content`.
_REASONING = ("reasoning_content", "reasoning", "reasoning_text")
_STREAMED_TEXT = frozenset({"content", "refusal", *_REASONING})
_INNER_TEXT = frozenset({"arguments", "text", "thinking", "summary"})
_LABELS = frozenset({"role", "id", "type", "format", "channel"})
_WORDS = re.compile("[A-Za-z]+( [A-Za-z]+)+")


class ChatCompletions:
    sdk: Literal["openai", "anthropic"] = "openai"
    path = "/chat/completions"
    lacks: frozenset[str] = frozenset()
    defaults: Mapping[str, Any] = {}
    announces_reply = False

    def write(self, request: Body) -> Body:
        return {**request, "messages": [_message(message) for message in request["messages"]]}

    def stream(self) -> "ChoiceStream":
        return ChoiceStream()

    def read(self, document: Body, sent: Body) -> Output:
        choice = document["choices"][0]
        message = choice["message"]
        content, listed = message.get("content"), message.get("tool_calls") or []
        if old := message.get("function_call"):
            listed = listed or [{"type": "function", "function": old}]
        calls = [
            tool_call(c.get("id"), c["function"]["name"], c["function"].get("arguments"), n)
            for n, c in enumerate(listed)
        ]
        native = {k: v for k, v in message.items() if v not in (None, [], {})}
        native.pop("role", None)
        native.pop("function_call", None)
        if calls:
            native["tool_calls"] = list(map(_echo, listed, calls))
        elif not isinstance(content, list):
            # Thinking that was left in the text matters later only between calls of a tool.
            native.pop("content", None)
        parts = content if isinstance(content, list) else []
        said = [part for part in parts if not _is_thought(part)] if parts else content
        thoughts = (text_of(p.get("thinking") or p.get("text")) for p in filter(_is_thought, parts))
        apart = (message[name] for name in _REASONING if isinstance(message.get(name), str))
        return Output(
            text=text_of(said),
            finish=finish_of(choice, sent),
            tokens=tokens_of(document.get("usage")),
            reasoning=next(filter(None, apart), "") or "".join(thoughts),
            refusal=text_of(message.get("refusal"))
            or "".join(p.get("refusal") or "" for p in parts if isinstance(p, dict)),
            tool_calls=calls,
            native=native or None,
        )

    def tokens(self, usage: Any) -> Tokens | None:
        return tokens_of(usage)


def finish_of(choice: Body, sent: Body) -> str | None:
    """Gateways report many of their upstreams' faults as `stop`, with the true reason beside it:
    OpenRouter in the choice, and LiteLLM among its `provider_specific_fields`."""
    finish = str(choice.get("finish_reason") or "") or None
    holders = (choice, choice.get("delta") or choice.get("message") or {})
    for fields in (choice, *(holder.get("provider_specific_fields") for holder in holders)):
        upstream = fields.get("native_finish_reason") if isinstance(fields, dict) else None
        if upstream and isinstance(upstream, str) and upstream.lower() not in (*ENDED, *CALLED):
            is_limit = finish == "length" and re.search(
                "max|length|limit|incomplete", upstream, re.I
            )
            return finish if is_limit else upstream
    # SGLang ends a reply whose logits are NaN as if it had met the stop string "NaN happened".
    matched = choice.get("matched_stop")
    if isinstance(matched, str) and _WORDS.fullmatch(matched):
        return finish if matched in (sent.get("stop") or ()) else matched
    return finish


def tokens_of(usage: Any) -> Tokens | None:
    if not isinstance(usage, dict) or not isinstance(usage.get("prompt_tokens"), int | float):
        return None
    prompt = count(usage, "prompt_tokens")
    return Tokens(
        prompt=prompt,
        cached=count(usage, "prompt_tokens_details", "cached_tokens")
        or count(usage, "prompt_cache_hit_tokens")  # DeepSeek
        or count(usage, "cached_tokens"),
        # Some servers bill thinking in the total but leave it out of `completion_tokens`.
        completion=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        reasoning=count(usage, "completion_tokens_details", "reasoning_tokens")
        or count(usage, "reasoning_tokens"),
        cache_written=count(usage, "prompt_tokens_details", "cache_write_tokens")
        or count(usage, "cache_creation_input_tokens"),  # LiteLLM
    )


class ChoiceStream:
    """Fields that are not known here are gathered too, since the server may want them back."""

    def __init__(self) -> None:
        self.has_text = self.is_whole = False
        self._texts: defaultdict[str, Pieces] = defaultdict(Pieces)
        self._message: Body = {}
        self._choice: Body = {}
        self._document: Body = {}

    @property
    def is_long(self) -> bool:
        return any(pieces.is_long for pieces in self._texts.values())

    def add(self, event: Body) -> bool:
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self._document["usage"] = usage
        if model := event.get("model"):
            self._document["model"] = model
        for choice in event.get("choices") or ():
            for name, value in self.delta(choice).items():
                if name not in _STREAMED_TEXT:
                    _merge(self._message, name, value)
                    self.has_text |= name == "tool_calls" and bool(value)
                elif value:
                    self._texts[name].append(value)
                    self.has_text = True
                elif value == "" and name not in self._texts:
                    self._texts[name] = Pieces()
            if choice.get("error") or choice.get("finish_reason"):
                # A closing chunk may say `stop` after an earlier one has told what went wrong.
                if finish_of(self._choice, {}) in (None, "stop") or choice.get("error"):
                    self._choice = choice
                self.is_whole = True
                if usage := choice.get("usage"):  # Moonshot
                    self._document["usage"] = usage
        return False

    def delta(self, choice: Body) -> Body:
        return choice.get("delta") or choice.get("message") or {}

    def document(self) -> Body:
        texts = {name: _joined(pieces.joined()) for name, pieces in self._texts.items()}
        message = self._message | texts
        return {**self._document, "choices": [{**self._choice, "message": message}]}


def _message(message: Body) -> Body:
    plain = {name: value for name, value in message.items() if name != "native"}
    native = message.get("native") or {}
    if native.get("tool_calls") and not plain.get("tool_calls"):
        native = {k: v for k, v in native.items() if k not in ("tool_calls", "content")}
    return plain | native


def _echo(given: Body, call: dict[str, str]) -> Body:
    """The call as it came, with what a server leaves out in its reply yet requires back."""
    function = {**given["function"], "arguments": call["arguments"]}
    kept = {name: value for name, value in given.items() if name != "index" and value is not None}
    return {"type": "function", **kept, "id": call["id"], "function": function}


def _is_thought(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("thinking", "reasoning")


def _joined(pieces: list[Any]) -> Any:
    """Mistral streams its thinking as lists of typed parts, and then its answer as plain text."""
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    parts: list[Any] = []
    for piece in pieces:
        for part in piece if isinstance(piece, list) else [{"type": "text", "text": piece}]:
            _append(parts, part)
    return parts


def _merge(into: Body, name: str, value: Any) -> None:
    old = into.get(name)
    if value is None or (old and value == ""):
        return
    if isinstance(value, list):
        items = into[name] = old if isinstance(old, list) else []
        for item in value:
            _append(items, item)
    elif isinstance(value, dict) and isinstance(old, dict):
        for inner, piece in value.items():
            _merge(old, inner, piece)
    elif isinstance(value, str) and isinstance(old, str) and name not in _LABELS:
        # A text that is not known to come in pieces may be a constant that every chunk repeats.
        into[name] = old + value if name in _INNER_TEXT or value != old else old
    else:
        into[name] = value


def _append(items: list[Any], item: Any) -> None:
    earlier = (old for old in reversed(items) if _continues(old, item, old is items[-1]))
    if (old := next(earlier, None)) is None:
        items.append(item)
        return
    for name, value in item.items():
        _merge(old, name, value)


def _continues(old: Any, new: Any, is_last: bool) -> bool:
    """Pieces of one item share an `index`. Gemini gives none, or gives every tool call the same."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    if any(old.get(name) and new.get(name) and old[name] != new[name] for name in ("id", "type")):
        return False
    if "data" in old and "data" in new:  # two encrypted items, each of which came whole
        return False
    if new.get("index") is not None:
        return bool(old.get("index") == new["index"])
    is_piece = "function" in new and not new["function"].get("name")
    return is_last and (is_piece or new.get("type") in ("text", "thinking"))
