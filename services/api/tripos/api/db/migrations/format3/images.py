"""Problems may have pictures."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("problems", sa.Column("images", sa.JSON))
    op.create_table(
        "images",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "run_images",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("run", sa.Text, primary_key=True),
    )
