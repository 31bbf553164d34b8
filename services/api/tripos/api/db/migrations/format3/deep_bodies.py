"""Format 1 stored an `extra_body` of any depth. One that no client could read becomes text."""

import json

import sqlalchemy as sa
from alembic import op

_DEEPEST = 100


def upgrade() -> None:
    runs = sa.table("runs", sa.column("id"), sa.column("settings", sa.JSON))
    db = op.get_bind()
    for run, settings in db.execute(runs.select()).all():
        if _depth(body := settings.get("extra_body")) > _DEEPEST:
            settings["extra_body"] = {"as_text": json.dumps(body)}
            db.execute(runs.update().where(runs.c.id == run).values(settings=settings))


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nested := [each for each in level if isinstance(each, dict | list)]:
        level = [inner for v in nested for inner in (v.values() if isinstance(v, dict) else v)]
        depth += 1
    return depth
