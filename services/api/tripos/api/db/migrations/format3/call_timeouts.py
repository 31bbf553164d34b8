"""Earlier formats stored a default limit on each call, which would now cut long replies."""

import sqlalchemy as sa
from alembic import op

_OLD_DEFAULT = 1800


def upgrade() -> None:
    runs = sa.table("runs", sa.column("id"), sa.column("settings", sa.JSON))
    db = op.get_bind()
    for run, settings in db.execute(runs.select()).all():
        if settings.get("call_timeout") == _OLD_DEFAULT:
            settings["call_timeout"] = None
            db.execute(runs.update().where(runs.c.id == run).values(settings=settings))
