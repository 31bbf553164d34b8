"""What stored chats hold: their texts, for searching, and whether their thinking had ended."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db.schema import attempts, responses, transcripts
from tripos.schema.blobs import unpack
from tripos.schema.message import Message

_a, _r, _t = attempts.c, responses.c, transcripts.c
_STORED = (
    sa.select(_a.id, _r.text, _t.messages)
    .outerjoin(responses, _r.attempt == _a.id)
    .outerjoin(transcripts, _t.attempt == _a.id)
    .where(_a.id.in_(sa.bindparam("ids")))
)
_PARTS = {"reasoning": "reasoning", "tool_call": "a tool call"}
_ROLES = {"assistant": "a reply", "tool": "a tool's output", "system": "the instructions"}


class Chat(NamedTuple):
    attempt: int
    response: bytes | None
    messages: bytes | None

    def texts(self) -> list[str]:
        """Each once: the response is most often also the last message."""
        found = (text for _, text in texts(unpack(self.messages) or (), unpack(self.response)))
        return list(dict.fromkeys(found))


def load(db: sa.Connection, ids: Sequence[int]) -> list[Chat]:
    return [Chat(*row) for row in db.execute(_STORED, {"ids": ids})]


def had_thought(db: sa.Connection, attempt: int, response: str) -> bool:
    """Whether the reply that was cut off had finished thinking before it wrote the response."""
    stored = unpack(db.scalar(sa.select(_t.messages).filter_by(attempt=attempt)))
    cut = [m for m in map(Message.model_validate, stored or ()) if m.finish_reason == "length"]
    sources = [m for m in cut if m.content and response.rstrip().endswith(m.content.strip())]
    return bool(cut) and all(message.reasoning is not None for message in sources or cut)


def texts(messages: Iterable[Mapping[str, Any]], response: str | None) -> Iterator[tuple[str, str]]:
    """Each text, after the words that say where it is."""
    if response:
        yield "the response", response
    for message in messages:
        role = "tool" if message.get("name") == "executor" else message["role"]
        for part in message["parts"]:
            place = _PARTS.get(part["type"]) or _ROLES.get(role, "a prompt")
            yield from ((place, part[key]) for key in ("text", "arguments") if part.get(key))
