"""Which attempts make training data, and their transcripts as chat APIs and trainers take them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from tripos.schema.attempts import Attempt
from tripos.schema.message import Message

_WHOLE_ENDINGS = ("answered", "recorded")


def examples(attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    """Those that are correct, were never cut off, and differ from the problem's earlier ones."""
    for _, of_problem in groupby(attempts, lambda attempt: attempt.problem_id):
        seen = set()
        for attempt in filter(_is_sound, of_problem):
            if (words := _digest(attempt)) not in seen:
                seen.add(words)
                yield attempt


def at_most(count: int | None, attempts: Iterable[Attempt]) -> Iterator[Attempt]:
    for _, of_problem in groupby(attempts, lambda attempt: attempt.problem_id):
        yield from islice(of_problem, count)


def chat(attempt: Attempt, image_url: Callable[[str], str]) -> list[dict[str, Any]]:
    """Up to the model's last message. Speakers are named only where there are several."""
    whole = _without_rejected(attempt)
    said = [at for at, message in enumerate(whole) if message.role == "assistant"]
    speakers = {whole[at].name for at in said} - {None}
    messages, unanswered = [], []
    for message in whole[: said[-1] + 1]:
        fields: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.images:
            fields["content"] = [
                {"type": "text", "text": part.text}
                if part.type == "text"
                else {"type": "image_url", "image_url": {"url": image_url(part.sha256)}}
                for part in message.parts
                if part.type == "text" or part.type == "image"
            ]
        if len(speakers) > 1 and message.role == "assistant" and message.name:
            fields["name"] = message.name
        if message.reasoning:
            fields["reasoning_content"] = message.reasoning
        if message.tool_calls:
            fields["tool_calls"] = [_tool_call(call) for call in message.tool_calls]
            unanswered = [call["id"] for call in fields["tool_calls"]]
        if message.role == "tool" and unanswered:  # Results are recorded in the calls' order.
            fields["tool_call_id"] = unanswered.pop(0)
        messages.append(fields)
    return messages


def _without_rejected(attempt: Attempt) -> list[Message]:
    """Where a verifier chose among solutions, only the chosen one is known to be right."""
    own = [m for m in attempt.messages if m.role == "assistant" and m.name and not m.model]
    chosen = [message for message in own if message.content == attempt.response]
    if not (chosen and any(message.model for message in attempt.messages)):
        return attempt.messages
    return [*attempt.messages[: attempt.messages.index(own[0])], chosen[0]]


def _is_sound(attempt: Attempt) -> bool:
    replies = _replies(attempt)
    return (
        attempt.verdict == "correct"
        and attempt.ending in _WHOLE_ENDINGS
        and bool(replies and (attempt.problem.strip() or attempt.images))
        and all(reply.finish_reason != "length" for reply in replies)
    )


def _replies(attempt: Attempt) -> list[Message]:
    return [message for message in _without_rejected(attempt) if message.role == "assistant"]


def _digest(attempt: Attempt) -> bytes:
    """Of what the model wrote, without its spacing and the ids that a server gives to calls."""
    digest = hashlib.blake2b(digest_size=16)
    for reply in _replies(attempt):
        calls = [call.get("arguments", "") for call in reply.tool_calls or ()]
        for text in (reply.reasoning or "", reply.content, *calls):
            digest.update(" ".join(text.split()).encode() + b"\0")
    return digest.digest()


def _tool_call(call: dict[str, str]) -> dict[str, Any]:
    function = {"name": call.get("name", ""), "arguments": call.get("arguments", "")}
    return {"id": call.get("id", ""), "type": "function", "function": function}
