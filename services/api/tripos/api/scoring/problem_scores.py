"""Reads each problem's outcomes from the `scores` table, and records which are one cluster."""

from collections import defaultdict

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.db.schema import problems, scores
from tripos.api.scoring.statistics import clusters
from tripos.api.scoring.statistics.outcomes import Front, Outcomes
from tripos.schema.metadata import CLUSTER, IMAGES_LEFT_OUT

_p, _s = problems.c, scores.c
_ENDED = _s.correct + _s.incorrect + _s.undecided + _s.failed

COUNTS = _s["total", "correct", "incorrect", "undecided", "failed", "points"]
"""As `Front.outcomes` takes them."""
WITH_PROBLEMS = scores.join(problems, (_p.run == _s.run) & (_p.position == _s.position))
CLUSTER_NAME = _p.metadata[CLUSTER]
SAME_TEXT = sa.case((_p.metadata[IMAGES_LEFT_OUT].as_string().is_(None), _p.digest))
"""Equal for copies of a problem. Without their pictures, different problems may read alike."""


def front(db: sa.Connection, run: Run) -> Front:
    if not run.counts.pending:
        return Front(0, 0)
    query = sa.select(_ENDED, _s.place).where(_s.run == run.id)
    return Front(*db.execute(query.order_by(_ENDED.desc(), _s.place.desc()).limit(1)).one())


def outcomes(db: sa.Connection, run: Run) -> dict[int, Outcomes]:
    """By position."""
    reached = front(db, run)
    query = sa.select(_s.position, *COUNTS, _s.place > reached.place).where(_s.run == run.id)
    return {row[0]: reached.outcomes(row[1:-1], row[-1]) for row in db.execute(query).all()}


def find_clusters(db: sa.Connection, run: str) -> None:
    """After any change to a run's problems. A cluster is known by the position of the member that
    is sent first."""
    query = sa.select(_s.position, SAME_TEXT, CLUSTER_NAME).select_from(WITH_PROBLEMS)
    rows = db.execute(query.where(_s.run == run).order_by(_s.place)).all()
    firsts = clusters.join((digest, clusters.name_of(name)) for _, digest, name in rows)
    members = defaultdict(list)
    for row, first in zip(rows, firsts, strict=True):
        members[first].append(row.position)
    update = scores.update().where(_s.run == run)
    db.execute(update.where(_s.cluster.is_not(None)).values(cluster=None))
    changes = [{"at": at, "cluster": m[0]} for m in members.values() if len(m) > 1 for at in m]
    if changes:
        db.execute(update.where(_s.position == sa.bindparam("at")), changes)
