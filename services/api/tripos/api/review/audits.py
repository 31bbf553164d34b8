"""The sample on which the judge is audited, and which decisions on it count."""

import random
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, grades
from tripos.api.errors import Conflict
from tripos.schema.requests import AuditRequest

_a = attempts.c


class Sample(NamedTuple):
    counted: list[tuple[bool, bool]]
    """Whether the judge, and whether the person, says correct."""
    waiting: int


def draw(db: sa.Connection, run: Run, request: AuditRequest, replaces: str | None = None) -> None:
    """Replace the sample, if it is the one that the caller `replaces`."""
    present = f"{run.audit.size}-{run.audit.seed}" if run.audit else "none"
    if replaces not in (None, present):
        what = f"of {run.audit.size:,} with seed {run.audit.seed}" if run.audit else "of its own"
        raise Conflict(f"Someone has meanwhile drawn an audit {what}, which was left as it is.")
    mine = _a.run == run.id
    again = sa.exists().where(mine, _a.stage.in_(["solved", "judging"]), _a.regraded)
    if db.scalar(sa.select(again)):
        raise Conflict(f"Run {run.name} is being judged again. Draw the sample once that is done.")
    judged = sa.select(_a.id).where(mine, _a.stage == "judged").order_by(_a.position, _a.repeat)
    if not (ids := list(db.scalars(judged))):
        raise Conflict(f"Run {run.name} has no judged attempt to audit yet.")
    # Unlike `sample`, this makes a larger audit with the same seed begin with the smaller one.
    random.Random(request.seed).shuffle(ids)
    del ids[request.size :]
    drawn = attempts.update().where(mine, _a.drawn.is_not(None))
    db.execute(drawn.values(drawn=None))
    db.execute(
        attempts.update().where(_a.id == sa.bindparam("attempt")),
        [{"attempt": attempt, "drawn": place} for place, attempt in enumerate(ids)],
    )
    run.audit = AuditRequest(size=len(ids), seed=request.seed)
    run.revision += 1
    runs.save(db, run)


def next_due(db: sa.Connection, run: Run) -> int | None:
    query = sa.select(_a.id).select_from(derived.ATTEMPTS).where(_a.run == run.id, derived.TO_AUDIT)
    due: int | None = db.scalar(query.order_by(_a.drawn).limit(1))
    return due


def sample(db: sa.Connection, run: Run) -> Sample:
    """Any start of the order drawn is a random sample, but what is left after skipping is not."""
    query = sa.select(_a.stage, grades.c.score, derived.blind_review.c.score)
    query = query.select_from(derived.ATTEMPTS).where(_a.run == run.id, _a.drawn.is_not(None))
    counted, waiting, gap = [], 0, False
    for stage, graded, reviewed in db.execute(query.order_by(_a.drawn)):
        if reviewed is None:
            gap = gap or stage != "failed"
        elif gap:
            waiting += 1
        elif stage == "judged":
            counted.append((graded == 1, reviewed == 1))
    return Sample(counted, waiting)
