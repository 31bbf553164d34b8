"""Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal

from tripos.models.images import url_of, urls_in
from tripos.models.providers.base import Body, Output, Tokens, count, nest, text_of, tool_call
from tripos.models.providers.pieces import Pieces

_TOOL_CHOICES = {"auto": "auto", "required": "any", "none": "none"}


class Messages:
    sdk: Literal["openai", "anthropic"] = "anthropic"
    path = "/messages"
    lacks = frozenset({"seed"})
    # The API requires a limit.
    defaults: Mapping[str, Any] = {"max_tokens": 32_000}
    announces_reply = True

    def write(self, request: Body) -> Body:
        body = {name: value for name, value in request.items() if name != "stream_options"}
        system = [m for m in body["messages"] if m["role"] in ("system", "developer")]
        if text := "\n\n".join(text_of(message["content"]) for message in system):
            body["system"] = text
        body["messages"] = _turns([m for m in body["messages"] if m not in system])
        # The API refuses a stop that is only white space. The reply is cut there all the same.
        stop = body.pop("stop", None) or []
        if stops := [text for text in ([stop] if isinstance(stop, str) else stop) if text.strip()]:
            body.setdefault("stop_sequences", stops)
        if (effort := body.pop("reasoning_effort", None)) == "none":
            body.setdefault("thinking", {"type": "disabled"})
        elif effort:
            nest(body, "output_config", effort=effort)
        if schema := (body.pop("response_format", None) or {}).get("json_schema"):
            nest(body, "output_config", format={"type": "json_schema", "schema": schema["schema"]})
        if tools := body.get("tools"):
            body["tools"] = [_tool(tool) for tool in tools]
        if isinstance(choice := body.get("tool_choice"), str):
            body["tool_choice"] = {"type": _TOOL_CHOICES.get(choice, choice)}
        elif choice and "function" in choice:
            body["tool_choice"] = {"type": "tool", "name": choice["function"]["name"]}
        return body

    def stream(self) -> "_Events":
        return _Events()

    def read(self, document: Body, sent: Body) -> Output:
        blocks = list(document["content"])
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        uses = [block for block in blocks if block["type"] == "tool_use"]
        return Output(
            text=text,
            # Its `refusal` is the doing of a classifier, and never of the model.
            finish=document.get("stop_reason"),
            tokens=_tokens(document.get("usage")),
            reasoning="\n\n".join(b["thinking"] for b in blocks if b["type"] == "thinking"),
            tool_calls=[
                tool_call(use.get("id"), use["name"], use.get("input"), position)
                for position, use in enumerate(uses)
            ],
            native=blocks if any(b["type"] != "text" or len(b) > 2 for b in blocks) else None,
        )

    def tokens(self, usage: Any) -> Tokens | None:
        return _tokens(usage)


class _Events:
    def __init__(self) -> None:
        self.has_text = self.is_whole = False
        self._message: Body = {}
        self._usage: Body = {}
        self._blocks: dict[int, Body] = {}
        self._pieces: defaultdict[tuple[int, str], Pieces] = defaultdict(Pieces)

    @property
    def is_long(self) -> bool:
        return any(pieces.is_long for pieces in self._pieces.values())

    def add(self, event: Body) -> bool:
        kind = event.get("type")
        if kind == "content_block_delta":
            self.has_text = True
            for name, piece in event["delta"].items():
                if name != "type" and piece is not None:
                    self._pieces[event["index"], name].append(piece)
        elif kind == "content_block_start":
            self._blocks[event["index"]] = event["content_block"]
        elif kind == "message_start":
            self._message = event["message"]
            self._usage = self._message.get("usage") or {}
        elif kind == "message_delta":
            self._message |= event["delta"]
            self._usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
            self.is_whole = bool(self._message.get("stop_reason"))
        return kind == "message_stop"

    def document(self) -> Body:
        for (index, name), sent in self._pieces.items():
            block, pieces = self._blocks[index], sent.joined()
            if name == "partial_json":
                block["input"] = _decoded("".join(pieces) or "{}")
            elif name == "citation":
                block["citations"] = [*(block.get("citations") or ()), *pieces]
            elif isinstance(pieces[0], str):
                block[name] = (block.get(name) or "") + "".join(pieces)
            else:
                block[name] = pieces[-1]
        blocks = [self._blocks[index] for index in sorted(self._blocks)]
        return {**self._message, "content": blocks, "usage": self._usage}


def _turns(messages: list[Body]) -> list[Body]:
    """A tool's result is a part of the user's turn, and neither a turn nor a text may be empty."""
    turns: list[Body] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        elif blocks := _blocks(message):
            turns.append({"role": role, "content": blocks})
    for turn in turns:
        if [block.keys() for block in turn["content"]] == [{"type", "text"}]:
            turn["content"] = turn["content"][0]["text"]
    return turns


def _blocks(message: Body) -> list[Body]:
    text, calls = text_of(message.get("content")), message.get("tool_calls") or ()
    parts = list(map(_part, message["content"])) if any(urls_in([message])) else []
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": parts or text}
        return [{"type": "tool_result", **result}]
    said = parts or [{"type": "text", "text": text}]
    blocks = message.get("native") or [*said, *map(_tool_use, calls)]
    return [
        {**block, "input": {}} if isinstance(block.get("input"), str) else block
        for block in blocks
        if (
            block["text"].strip()
            if block["type"] == "text"
            else calls or block["type"] != "tool_use"
        )
    ]


def _part(part: Body) -> Body:
    if not (url := url_of(part)):
        return {"type": "text", "text": text_of([part])}
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _tool_use(call: Body) -> Body:
    name, arguments = call["function"]["name"], _decoded(call["function"]["arguments"])
    return {"type": "tool_use", "id": call["id"], "name": name, "input": arguments}


def _decoded(arguments: str) -> Any:
    """Arguments that are not an object stay text, so that the tool can say what is wrong."""
    try:
        decoded = json.loads(arguments)
    except ValueError:
        return arguments
    return decoded if isinstance(decoded, dict) else arguments


def _tool(tool: Body) -> Body:
    if "function" not in tool:
        return tool
    function = tool["function"]
    named = {key: function[key] for key in ("name", "description") if function.get(key)}
    return {**named, "input_schema": function.get("parameters") or {"type": "object"}}


def _tokens(usage: Any) -> Tokens | None:
    if not isinstance(usage, dict) or "output_tokens" not in usage:
        return None
    # Unlike OpenAI's, this API's `input_tokens` leaves out what was read from or put in the cache.
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    return Tokens(
        prompt=count(usage, "input_tokens") + written + cached,
        cached=cached,
        completion=count(usage, "output_tokens"),
        reasoning=count(usage, "output_tokens_details", "thinking_tokens"),
        cache_written=written,
        cache_written_long=count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
    )
