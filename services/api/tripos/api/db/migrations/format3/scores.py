"""Partial credit, clusters of problems, doubts, and gates that allow for failed attempts."""

import re
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

_JSON = sa.JSON(none_as_null=True)
_MGSM_SIZE = 250
"""Its problems in each language, which are in the same order in all."""

_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "source", "status")),
    *(sa.column(name, _JSON) for name in ("tally", "gate")),
)
_problems = sa.table(
    "problems", *map(sa.column, ("run", "position", "id", "digest")), sa.column("metadata", _JSON)
)
_scores = sa.table("scores", *map(sa.column, ("run", "position", "place", "cluster")))


def upgrade() -> None:
    for name in ("points", "graded_points"):
        op.add_column("scores", sa.Column(name, sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE scores SET points = correct, graded_points = accepted")
    op.add_column("scores", sa.Column("cluster", sa.Integer))
    op.add_column("scores", sa.Column("baseline_open", _JSON))
    op.add_column("runs", sa.Column("doubts", _JSON, nullable=False, server_default="[]"))
    db = op.get_bind()
    for run in db.execute(_runs.select()).all():
        if run.source == "mgsm":
            _name_translations(db, run.id)
        _find_clusters(db, run.id)
        if run.gate and run.gate["outcome"] == "not_worse" and run.tally.get("count:failed"):
            # That finding left the failed attempts out. The test begins again if the run goes on.
            gate = {name: run.gate[name] for name in ("margin", "repeat")}
            gate |= {"outcome": "not_shown"} if run.status == "finished" else {}
            db.execute(_runs.update().where(_runs.c.id == run.id).values(gate=gate))


def _name_translations(db: sa.Connection, run: str) -> None:
    p = _problems.c
    for row in db.execute(_problems.select().where(p.run == run)).all():
        if number := re.search(r"\d+$", row.id):
            cluster = f"mgsm-{(int(number[0]) - 1) % _MGSM_SIZE + 1}"
            its = _problems.update().where(p.run == run, p.position == row.position)
            db.execute(its.values(metadata={**(row.metadata or {}), "cluster": cluster}))


def _find_clusters(db: sa.Connection, run: str) -> None:
    """Problems with one text, or with one `cluster` in their metadata, are one cluster. It is known
    by the position of the member that is sent first."""
    p, s = _problems.c, _scores.c
    query = sa.select(p.position, p.digest, p.metadata).order_by(s.place)
    rows = db.execute(query.where(p.run == run, s.run == run, s.position == p.position)).all()
    parents: dict[object, object] = {}

    def root(node: object) -> object:
        while (parent := parents.get(node, node)) != node:
            parents[node] = parents.get(parent, parent)
            node = parent
        return node

    for position, digest, metadata in rows:
        for kind, mark in (("text", digest), ("name", (metadata or {}).get("cluster"))):
            if mark not in (None, ""):
                parents[root(position)] = root((kind, str(mark)))
    members = defaultdict(list)
    for row in rows:
        members[root(row.position)].append(row.position)
    if changes := [{"at": at, "cluster": m[0]} for m in members.values() if m[1:] for at in m]:
        db.execute(_scores.update().where(s.run == run, s.position == sa.bindparam("at")), changes)
