"""A conversation, sorted into what a page shows of each message."""

import json
from typing import Literal, NamedTuple

from tripos.schema.attempts import Attempt
from tripos.schema.message import Message, problem_parts
from tripos.schema.thinking import split


class Turn(NamedTuple):
    kind: Literal["instructions", "prompt", "reply", "output"]
    message: Message
    text: str
    thinking: str
    calls: list[tuple[str, str]]
    """The source and the language of each tool call."""


def turns(attempt: Attempt) -> list[Turn]:
    """A recorded response has no messages, and is shown as a single reply. A message that is
    only the problem is left out, since that is shown beside the conversation."""
    messages = attempt.messages
    if not messages and attempt.response is not None:
        messages = [Message.of("assistant", attempt.response)]
    problem = Message(role="user", parts=problem_parts(attempt.problem, attempt.images))
    return [
        turn
        for turn in map(_turn, messages)
        if (turn.kind, turn.text.strip(), turn.message.images)
        != ("prompt", problem.content.strip(), problem.images)
    ]


def _turn(message: Message) -> Turn:
    text = message.content
    if message.role in ("system", "developer"):
        return Turn("instructions", message, text, "", [])
    if message.role != "assistant":
        ran = message.role == "tool" or message.name == "executor"
        return Turn("output" if ran else "prompt", message, text, "", [])
    thought, text, _ = split(text)
    thinking = "\n".join(filter(None, (message.reasoning, thought)))
    calls = [_call(call.get("arguments", "")) for call in message.tool_calls or ()]
    return Turn("reply", message, text, thinking, calls)


def _call(arguments: str) -> tuple[str, str]:
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments, "text"
    if isinstance(parsed, dict) and list(parsed) == ["code"] and isinstance(parsed["code"], str):
        # JSON can spell a lone surrogate, which no page can carry.
        return parsed["code"].encode(errors="replace").decode(), "python"
    return arguments, "json"
