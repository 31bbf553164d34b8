"""Errata, which correct a problem in every run."""

import sqlalchemy as sa
from alembic import op

_Json = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.create_table(
        "errata",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("erratum", _Json, nullable=False),
    )
    op.add_column("problems", sa.Column("source_key", _Json))
    for name in ("corrected", "dropped"):
        op.add_column("runs", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
