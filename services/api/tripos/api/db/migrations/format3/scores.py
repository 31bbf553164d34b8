"""Scores with partial credit."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("scores", sa.Column("points", sa.Double, nullable=False, server_default="0"))
    op.execute("UPDATE scores SET points = correct")
