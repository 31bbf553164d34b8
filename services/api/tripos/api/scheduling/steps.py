"""What an attempt has paid for so far: the steps of its chat, and each try's share of its usage."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import JsonValue

from tripos.api.db.schema import steps
from tripos.schema.blobs import unpack
from tripos.schema.jobs import Progress
from tripos.schema.usage import Usage

Row = dict[str, Any]
"""An attempt. Its `tries` has, for each job, its steps and usage so far, or `None` once ended."""

_OF = steps.c.attempt.in_(sa.bindparam("ids"))
_LOAD = sa.select(steps.c.attempt, steps.c.data).where(_OF).order_by(steps.c.id)
_REMOVE, _INSERT = steps.delete().where(_OF), steps.insert()


def load(db: sa.Connection, ids: Collection[int]) -> Mapping[int, list[JsonValue]]:
    found = defaultdict(list)
    for attempt, data in db.execute(_LOAD, {"ids": list(ids)}) if ids else ():
        found[attempt].append(unpack(data))
    return found


def store(db: sa.Connection, new: Mapping[int, Sequence[bytes]], over: Collection[int]) -> None:
    """Add the new steps, and remove all those of the attempts whose chats are `over`."""
    if over:
        db.execute(_REMOVE, {"ids": list(over)})
    rows = [{"attempt": at, "data": step} for at in new if at not in over for step in new[at]]
    if rows:
        db.execute(_INSERT, rows)


def has_ended(row: Row, job: str) -> bool:
    if row["tries"] is None:
        return row["ending"] is not None  # Version 0.1.0 kept no tries.
    return row["tries"].get(job, {}) is None


def taken(row: Row, job: str) -> int:
    """How many steps this try is known to have taken."""
    return int(((row["tries"] or {}).get(job) or {}).get("steps", 0))


def advance(row: Row, job: str, progress: Progress) -> list[bytes]:
    """Count what a try has spent so far, and give those of its steps that are new."""
    blobs = progress.packed().blobs
    known, total = taken(row, job), progress.first + len(blobs)
    if total <= known:
        return []
    usage = _charge(row, job, progress.usage)
    row["tries"] = {**(row["tries"] or {}), job: {"steps": total, "usage": usage}}
    return blobs[max(0, known - progress.first) :]


def end(row: Row, job: str, usage: Usage) -> None:
    _charge(row, job, usage)
    row["tries"] = {**(row["tries"] or {}), job: None}


def _charge(row: Row, job: str, usage: Usage) -> dict[str, Any]:
    """`usage` is the try's whole, of which a part may have been charged with its steps."""
    charged = ((row["tries"] or {}).get(job) or {}).get("usage", {})
    whole, total = usage.model_dump(exclude_defaults=True), dict(row["usage"] or {})
    for name, amount in whole.items():
        total[name] = round(total.get(name, 0) + max(0, amount - charged.get(name, 0)), 12)
    row["usage"] = total
    return whole
