"""A stored message becomes a list of typed parts."""

import json
import zlib
from typing import Any

import sqlalchemy as sa
from alembic import op

_AT_ONCE = 200

_transcripts = sa.table(
    "transcripts", sa.column("attempt", sa.BigInteger), sa.column("messages", sa.LargeBinary)
)
_t = _transcripts.c
_NEXT = (
    sa.select(_t.attempt, _t.messages)
    .where(_t.attempt > sa.bindparam("after"), _t.messages.is_not(None))
    .order_by(_t.attempt)
    .limit(_AT_ONCE)
)
_REPLACE = _transcripts.update().where(_t.attempt == sa.bindparam("id"))


def upgrade() -> None:
    db, after = op.get_bind(), -1
    while rows := db.execute(_NEXT, {"after": after}).all():
        db.execute(_REPLACE, [{"id": id, "messages": _converted(blob)} for id, blob in rows])
        after = rows[-1].attempt


def _converted(blob: bytes) -> bytes:
    messages = json.loads(zlib.decompress(blob))
    return zlib.compress(json.dumps([_in_parts(**message) for message in messages]).encode())


def _in_parts(
    content: str,
    reasoning: str | None = None,
    tool_calls: list[dict[str, str]] | None = None,
    **rest: Any,
) -> dict[str, Any]:
    parts = [] if reasoning is None else [{"type": "reasoning", "text": reasoning}]
    parts += [{"type": "text", "text": content}] if content else []
    parts += [{"type": "tool_call", **call} for call in tool_calls or ()]
    return {**rest, "parts": parts}
