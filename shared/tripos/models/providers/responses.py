"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from tripos.models.images import url_of, urls_in
from tripos.models.providers.base import Body, Output, Tokens, count, nest, text_of, tool_call
from tripos.models.providers.pieces import Pieces

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")


class Responses:
    sdk: Literal["openai", "anthropic"] = "openai"
    path = "/responses"
    lacks = frozenset({"stop", "seed"})
    # As nothing is stored, reasoning reaches the next turn only if it is sent to us.
    defaults: Mapping[str, Any] = {"store": False, "include": ["reasoning.encrypted_content"]}
    announces_reply = True

    def write(self, request: Body) -> Body:
        body = {name: value for name, value in request.items() if name != "stream_options"}
        body["input"] = [item for message in body.pop("messages") for item in _items(message)]
        if limit := body.pop("max_tokens", None):
            body.setdefault("max_output_tokens", limit)
        if effort := body.pop("reasoning_effort", None):
            nest(body, "reasoning", effort=effort)
        if form := body.pop("response_format", None):
            nest(body, "text", format={"type": form["type"], **form.get("json_schema", {})})
        if tools := body.get("tools"):
            # Here a tool is strict unless it says otherwise, which most schemas are not fit for.
            body["tools"] = [_flat(tool, strict=False) for tool in tools]
        if isinstance(choice := body.get("tool_choice"), dict):
            body["tool_choice"] = _flat(choice)
        return body

    def stream(self) -> "_Events":
        return _Events()

    def read(self, document: Body, sent: Body) -> Output:
        items = list(document["output"])
        messages = list(filter(_is_final, items))
        parts = [part for message in messages for part in message["content"]]
        calls = [item for item in items if item["type"] == "function_call"]
        thoughts = (
            text_of(item.get("content"))
            or "\n\n".join(p["text"] for p in item.get("summary") or ())
            for item in items
            if item["type"] == "reasoning" or item.get("phase") == "commentary"
        )
        tokens = _tokens(document.get("usage"))
        finish = (document.get("incomplete_details") or {}).get("reason") or document.get("status")
        # llama.cpp and Ollama call a reply `completed` even when the limit has cut it.
        limit = sent.get("max_output_tokens")
        if finish == "completed" and (
            (tokens and limit and tokens.completion >= limit)
            or any(item.get("status") == "incomplete" for item in items)
        ):
            finish = "max_output_tokens"
        return Output(
            text="\n\n".join(filter(None, (text_of(message["content"]) for message in messages))),
            finish=finish,
            tokens=tokens,
            reasoning="\n\n".join(filter(None, thoughts)),
            refusal="".join(part.get("refusal") or "" for part in parts if isinstance(part, dict)),
            tool_calls=[
                tool_call(call.get("call_id"), call["name"], call.get("arguments"), position)
                for position, call in enumerate(calls)
            ],
            native=items or None,
        )

    def tokens(self, usage: Any) -> Tokens | None:
        return _tokens(usage)


class _Events:
    """The last event holds the whole reply, though some gateways leave its items out."""

    def __init__(self) -> None:
        self.has_text = self.is_whole = False
        self.is_long = False  # The whole text comes again at the end, and is not compressed.
        self._items: list[Body] = []
        self._text = Pieces()
        self._is_commentary = False
        self._response: Body = {}

    def add(self, event: Body) -> bool:
        kind = event.get("type")
        if kind == "response.output_text.delta":
            self.has_text = True
            if not self._is_commentary:
                self._text.append(event["delta"])
        elif kind == "response.output_item.added":
            self._is_commentary = event["item"].get("phase") == "commentary"
        elif kind in ("response.reasoning_text.delta", "response.function_call_arguments.delta"):
            # A summary of reasoning does not count: minutes may pass between two of them.
            self.has_text = True
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
            if event["item"].get("type") == "message":
                self._text = Pieces()
        elif kind in _LAST_EVENTS:
            self.is_whole = True
            self._response = {"status": kind.removeprefix("response."), **event["response"]}
        return self.is_whole

    def document(self) -> Body:
        items = self._response.get("output") or self._items
        if not any(map(_is_final, items)) and any(map(_is_final, self._items)):
            items = self._items
        if not any(map(_is_final, items)) and (text := self._text.joined()):
            items = [*items, _said("".join(text))]
        return {**self._response, "output": items}


def _is_final(item: Body) -> bool:
    """Commentary is what a model says on its way, and is kept with its reasoning."""
    return bool(item["type"] == "message" and item.get("phase") != "commentary")


def _items(message: Body) -> Iterator[Body]:
    role, content, calls = message["role"], message.get("content"), message.get("tool_calls")
    said = list(map(_part, message["content"])) if any(urls_in([message])) else text_of(content)
    if native := message.get("native"):
        yield from (item for item in native if calls or item["type"] != "function_call")
    elif role == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": said}
    else:
        if said or not calls:
            yield {"type": "message", "role": role, "content": said}
        for call in calls or ():
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _part(part: Body) -> Body:
    if url := url_of(part):
        return {"type": "input_image", "image_url": url, "detail": "auto"}
    return {"type": "input_text", "text": text_of([part])}


def _said(text: str) -> Body:
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "role": "assistant", "content": [part]}


def _flat(tool: Body, **defaults: Any) -> Body:
    return {"type": "function", **defaults, **tool["function"]} if "function" in tool else tool


def _tokens(usage: Any) -> Tokens | None:
    if not isinstance(usage, dict) or "output_tokens" not in usage:
        return None
    return Tokens(
        prompt=count(usage, "input_tokens"),
        cached=count(usage, "input_tokens_details", "cached_tokens"),
        completion=count(usage, "output_tokens"),
        reasoning=count(usage, "output_tokens_details", "reasoning_tokens"),
        cache_written=count(usage, "input_tokens_details", "cache_write_tokens"),
    )
