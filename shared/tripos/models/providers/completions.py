"""Plain completions, for a base model: text in, and its continuation out."""

from collections.abc import Mapping
from typing import Any, Literal

from tripos.models.providers.base import Body, Output, Tokens, text_of
from tripos.models.providers.chat import ChoiceStream, finish_of, tokens_of


class Completions:
    sdk: Literal["openai", "anthropic"] = "openai"
    path = "/completions"
    lacks = frozenset({"tools", "tool_choice", "reasoning_effort"})
    # The API's own default is 16 tokens.
    defaults: Mapping[str, Any] = {"max_tokens": 4096}
    announces_reply = False

    def write(self, request: Body) -> Body:
        body = dict(request)
        body["prompt"] = _prompt(body.pop("messages"))
        return body

    def stream(self) -> ChoiceStream:
        return _TextStream()

    def read(self, document: Body, sent: Body) -> Output:
        choice = document["choices"][0]
        tokens = tokens_of(document.get("usage"))
        return Output(text_of(choice["text"]), finish_of(choice, sent), tokens)

    def tokens(self, usage: Any) -> Tokens | None:
        return tokens_of(usage)


class _TextStream(ChoiceStream):
    def delta(self, choice: Body) -> Body:
        return {"content": choice.get("text")}

    def document(self) -> Body:
        document = super().document()
        choice = document["choices"][0]
        choice["text"] = choice.pop("message").get("content")
        return document


def _prompt(messages: list[Body]) -> str:
    """The messages with no labels: a reply runs on from what it answers, and a blank line stands
    before anything else. The last message ends the prompt exactly as it was written."""
    prompt = ""
    for message in messages:
        text = text_of(message.get("content"))
        if message["role"] != "assistant":
            prompt += "\n\n" if prompt else ""
        elif prompt[-1:].strip() and text[:1].strip():
            prompt += " "
        prompt += text
    return prompt
