"""Scores with partial credit."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for name in ("points", "graded_points"):
        op.add_column("scores", sa.Column(name, sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE scores SET points = correct, graded_points = accepted")
