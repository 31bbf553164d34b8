"""What waits for a person in a run, and which of it each reviewer is handed."""

import time
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.db.schema import handouts
from tripos.api.review import answers, suspects
from tripos.api.review.suspects import Suspect
from tripos.api.runs import listing
from tripos.schema.attempts import AttemptFilter

_HOLD_SECONDS = 900
"""A reviewer who has been silent for longer has left. A long proof takes minutes to read."""
_PATIENCE_SECONDS = 60
"""With nothing else left, an attempt that has been open this long goes to a second reviewer."""
_h = handouts.c


class Waiting(NamedTuple):
    attempts: list[int]
    """In order. A suspect reference stands in it as one of the attempts that agree."""
    suspects: dict[int, Suspect]


def waiting(db: sa.Connection, run: Run, *, blind: bool) -> Waiting:
    found = [] if blind else suspects.find(db, run)
    suspected = {answers.describe(suspect.pool).attempt: suspect for suspect in found}
    covered = {each.id for suspect in found for each in suspect.pool}
    doubtful = listing.matching(
        db, run.id, AttemptFilter(only="to_audit" if blind else "to_review")
    )
    return Waiting([*suspected, *(n for n in doubtful if n not in covered)], suspected)


def holders(db: sa.Connection, run: str) -> list[str]:
    return list(db.scalars(sa.select(_h.reviewer).where(_h.run == run)))


def hand_out(
    db: sa.Connection, run: str, reviewer: str, choices: Sequence[int], *, insist: bool
) -> int | None:
    """The one that the reviewer has open, or else the first that nobody has. If all are open
    elsewhere, the reviewer gets one only by insisting."""
    now = time.time()
    db.execute(handouts.delete().where(_h.since < now - _HOLD_SECONDS))
    rows = db.execute(handouts.select().where(_h.run == run)).all()
    own = [row.attempt for row in rows if row.reviewer == reviewer and row.attempt in choices]
    held = {row.attempt: row.since for row in rows if row.reviewer != reviewer}
    free = (n for n in choices if n not in held)
    stale = (n for n in choices if insist or held.get(n, now) < now - _PATIENCE_SECONDS)
    chosen = next(chain(own, free, stale), None)
    release(db, reviewer)
    if chosen is not None:
        db.execute(handouts.insert().values(reviewer=reviewer, run=run, attempt=chosen, since=now))
    return chosen


def release(db: sa.Connection, reviewer: str) -> None:
    db.execute(handouts.delete().where(_h.reviewer == reviewer))
