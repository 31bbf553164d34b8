"""A response is known by what its solver saw, and a run by its settings' values."""

import hashlib
import json
import zlib
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

_Json = sa.JSON(none_as_null=True)
_SOLVING = (
    *("temperature", "top_p", "max_tokens", "reasoning_effort", "stop", "extra_body", "solver"),
    *("max_turns", "prompts", "template", "shots", "sampling_seed", "session", "tags"),
)
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "fingerprint")),
    sa.column("settings", _Json),
)
_problems = sa.table(
    "problems",
    *map(sa.column, ("run", "position", "problem", "reference", "seen")),
    sa.column("answer_key", _Json),
)


def upgrade() -> None:
    op.add_column("problems", sa.Column("seen", sa.Text))
    op.add_column("problems", sa.Column("answer_key", _Json))
    with op.batch_alter_table("runs") as runs:
        runs.drop_column("edition")
        runs.add_column(sa.Column("contents", sa.Text))
        runs.add_column(sa.Column("filters", sa.Text))
    db = op.get_bind()
    for run, settings in db.execute(sa.select(_runs.c.id, _runs.c.settings)).all():
        db.execute(
            _runs.update().where(_runs.c.id == run).values(fingerprint=_fingerprint(settings))
        )
        _identify_problems(db, run, recorded=settings["solver"] == "recorded")


def _identify_problems(db: sa.Connection, run: str, *, recorded: bool) -> None:
    responses = defaultdict(list)
    query = sa.text(
        "SELECT position, text FROM attempts JOIN responses ON attempt = id "
        "WHERE run = :run ORDER BY position, repeat"
    )
    for position, text in db.execute(query, {"run": run}) if recorded else ():
        responses[position].append(json.loads(zlib.decompress(text)))
    p = _problems.c
    rows = [
        {"at": at, "seen": _hashed(text, responses[at])[:32], "answer_key": {"answer": reference}}
        for at, text, reference in db.execute(
            sa.select(p.position, p.problem, p.reference).where(p.run == run)
        )
    ]
    if rows:
        db.execute(_problems.update().where(p.run == run, p.position == sa.bindparam("at")), rows)


def _fingerprint(settings: dict[str, Any]) -> str:
    values = {name: settings.get(name) for name in _SOLVING}
    return _hashed({k: v for k, v in values.items() if v is not False and v not in (None, [], {})})


def _hashed(*values: object) -> str:
    lines = (json.dumps(value, sort_keys=True) + "\n" for value in values)
    return hashlib.sha256("".join(lines).encode()).hexdigest()
