"""Which attempt each reviewer has open."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "handouts",
        sa.Column("reviewer", sa.Text, primary_key=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
    )
