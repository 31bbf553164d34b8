"""Accuracy against a limit on the tokens of each reply, which is what `max_tokens` limits."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import sqlalchemy as sa

from tripos.api.db import derived
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, transcripts
from tripos.schema.analysis import TokenCurve, TokenPoint
from tripos.schema.blobs import unpack
from tripos.schema.message import Message
from tripos.schema.usage import Usage

_a = attempts.c
# The usage of an attempt with one call is that of its reply, so its transcript is not fetched.
_CHAT = sa.select(transcripts.c.messages).where(transcripts.c.attempt == _a.id).scalar_subquery()
_JUDGED = (
    sa.select(_a.usage, derived.SCORE, sa.case((_a.usage["calls"].as_integer() > 1, _CHAT)))
    .select_from(derived.ATTEMPTS)
    .where(_a.run == sa.bindparam("of"), _a.stage == "judged")
    .execution_options(yield_per=100)
)


def of(
    db: sa.Connection, run: Run, limits: Sequence[int] = (), also: int | None = None
) -> TokenCurve:
    """At the given limits. Without any: at round ones, at the run's own, and at `also`."""
    own = run.settings.max_tokens
    longest, unmetered, estimated = [], 0, 0
    for spent, score, chat in db.execute(_JUDGED, {"of": run.id}):
        usage = Usage.from_flat(spent or {})
        if not usage.calls or usage.unmetered_calls:
            unmetered += 1
            continue
        messages = [Message.model_validate(message) for message in unpack(chat) or ()]
        count, is_exact = _longest_reply(usage, messages, own)
        longest.append((count, score or 0))
        estimated += not is_exact
    longest.sort()
    tokens = [count for count, _ in longest]
    earned = [0, *accumulate(score for _, score in longest)]
    points = []
    if tokens:
        usual = [*_round_limits(tokens[0], tokens[-1]), *filter(None, [own, also])]
        for limit in sorted(set(limits or usual)):
            within = bisect_right(tokens, limit)
            accuracy = earned[within] / len(tokens)
            points.append(TokenPoint(tokens=limit, accuracy=accuracy, over=len(tokens) - within))
    return TokenCurve(
        points=points,
        attempts=len(tokens),
        unmetered=unmetered,
        estimated=estimated,
        max_tokens=own,
    )


def _longest_reply(usage: Usage, chat: list[Message], limit: int | None) -> tuple[int, bool]:
    """Its tokens, and whether they are exact. Replies that have no count of their own share what
    is left of the attempt's by their lengths. The run's limit is not sent to a helping model."""
    if usage.calls == 1:
        return usage.completion_tokens, True
    said = [message for message in chat if message.role == "assistant" and not message.model]
    # Worked examples are the assistant's too, but they have no speaker.
    replies = [message for message in said if message.name] or said
    known = [reply.tokens for reply in replies if reply.tokens is not None]
    if known and len(known) == len(replies):
        return max(known), True
    if limit and any(reply.finish_reason == "length" for reply in replies):
        return max([limit, *known]), False
    helpers = sum(share.completion_tokens for share in usage.by_model.values())
    left = usage.completion_tokens - helpers - sum(known)
    lengths = [_length(reply) for reply in replies if reply.tokens is None] or [1]
    share = round(left * max(lengths) / sum(lengths))
    return max([min(share, limit or share), *known]), False


def _length(reply: Message) -> int:
    arguments = (call["arguments"] for call in reply.tool_calls or ())
    return max(1, sum(map(len, [reply.content, reply.reasoning or "", *arguments])))


def _round_limits(least: int, most: int) -> list[int]:
    """Powers of two and the points midway, from just under the shortest reply."""
    steps = sorted({times * 2**power for power in range(most.bit_length()) for times in (1, 3)})
    under = [step for step in steps if step < least][-1:]
    return [*under, *(step for step in steps if least <= step < most), max(most, 1)]
