"""The sample on which the judge is audited, and which decisions on it count."""

import random
import time
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import IN_FORCE, attempts, grades, reviews, scores
from tripos.api.errors import Conflict
from tripos.schema.limits import MAX_AUDIT
from tripos.schema.requests import AuditRequest

FROM_FILE = "file"
"""The decision of the blind reviews that came with recorded responses."""
_a = attempts.c


class Sample(NamedTuple):
    counted: list[tuple[float, float]]
    """The judge's score, in which `undecided` is 0 as in the accuracy, and the person's."""
    problems: list[int]
    """For each of those, its problem or cluster of problems."""
    waiting: int


def draw(db: sa.Connection, run: Run, request: AuditRequest, replaces: str | None = None) -> None:
    """Replace the sample, if it is the one that the caller `replaces`."""
    present = f"{run.audit.size}-{run.audit.seed}" if run.audit else "none"
    if replaces not in (None, present):
        what = f"of {run.audit.size:,} with seed {run.audit.seed}" if run.audit else "of its own"
        raise Conflict(
            f"Someone has meanwhile drawn an audit {what}. That audit was kept, and yours was not "
            "drawn."
        )
    mine = _a.run == run.id
    again = sa.exists().where(mine, _a.stage.in_(["solved", "judging"]), _a.regraded)
    if db.scalar(sa.select(again)):
        raise Conflict(f"Run {run.name} is being judged again. Draw the sample once that is done.")
    judged = sa.select(_a.id).where(mine, _a.stage == "judged").order_by(_a.position, _a.repeat)
    if not (ids := list(db.scalars(judged))):
        raise Conflict(f"Run {run.name} has no judged attempt to audit yet.")
    _put_in_order(db, run, ids, request)
    runs.save(db, run)


def take_ratings(db: sa.Connection, run: Run, ratings: Mapping[int, float]) -> None:
    """People's scores that came with a file, by attempt, count as blind reviews.

    If they cover the run, they are its audit. Otherwise they may have been chosen for a reason,
    so they count only where a random sample draws them. The caller saves the run.
    """
    same = {"blind": True, "replaced_by": IN_FORCE, "decision": FROM_FILE, "same_answer": False}
    same |= {"at": time.time(), "note": ""}
    db.execute(reviews.insert(), [same | {"attempt": at, "score": s} for at, s in ratings.items()])
    query = sa.select(_a.id, derived.blind_review.c.score).select_from(derived.ATTEMPTS)
    answered = db.execute(query.where(_a.run == run.id, derived.HAS_RESPONSE).order_by(_a.id)).all()
    if all(score is not None for _, score in answered):
        _put_in_order(db, run, [id_ for id_, _ in answered], AuditRequest(size=MAX_AUDIT))


def _put_in_order(db: sa.Connection, run: Run, ids: list[int], request: AuditRequest) -> None:
    # Unlike `sample`, this makes a larger audit with the same seed begin with the smaller one.
    random.Random(request.seed).shuffle(ids)
    del ids[request.size :]
    db.execute(attempts.update().where(_a.run == run.id, _a.drawn.is_not(None)).values(drawn=None))
    db.execute(
        attempts.update().where(_a.id == sa.bindparam("attempt")),
        [{"attempt": attempt, "drawn": place} for place, attempt in enumerate(ids)],
    )
    run.audit = AuditRequest(size=len(ids), seed=request.seed)
    run.revision += 1


def next_due(db: sa.Connection, run: Run) -> int | None:
    query = sa.select(_a.id).select_from(derived.ATTEMPTS).where(_a.run == run.id, derived.TO_AUDIT)
    due: int | None = db.scalar(query.order_by(_a.drawn).limit(1))
    return due


def sample(db: sa.Connection, run: Run) -> Sample:
    """Any start of the order drawn is a random sample, but what is left after skipping is not."""
    problem = sa.func.coalesce(scores.c.cluster, _a.position)
    query = (
        sa.select(_a.stage, problem, grades.c.score, derived.blind_review.c.score)
        .select_from(derived.ATTEMPTS)
        .join(scores, (scores.c.run == _a.run) & (scores.c.position == _a.position))
        .where(_a.run == run.id, _a.drawn.is_not(None))
    )
    counted, problems, waiting, gap = [], [], 0, False
    for stage, its_problem, graded, reviewed in db.execute(query.order_by(_a.drawn)):
        if reviewed is None:
            gap = gap or stage != "failed"
        elif gap:
            waiting += 1
        elif stage == "judged":
            counted.append((graded or 0.0, reviewed))
            problems.append(its_problem)
    return Sample(counted, problems, waiting)
