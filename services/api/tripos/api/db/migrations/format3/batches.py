"""Calls that wait for a provider's batch API."""

import sqlalchemy as sa
from alembic import op

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_HAS_JOB = sa.text("job IS NOT NULL")


def upgrade() -> None:
    op.create_index(
        "attempts_with_job",
        "attempts",
        ["run", "stage", "job"],
        sqlite_where=_HAS_JOB,
        postgresql_where=_HAS_JOB,
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("provider_id", sa.Text),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.Double, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.Double, nullable=False),
        sa.Column("has_answers", sa.Boolean, nullable=False),
        sa.Column("is_cancelled", sa.Boolean, nullable=False),
        sa.Column("trouble", sa.Text),
    )
    op.create_table(
        "batch_requests",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        sa.Column("batch", sa.Text),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("sent", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("prompt_tokens", sa.Integer, nullable=False),
        sa.Column("max_tokens", sa.Integer),
        sa.Column("prices", sa.JSON(none_as_null=True)),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_index("batch_requests_by_batch", "batch_requests", ["run", "batch"])
    op.create_index("batch_requests_by_attempt", "batch_requests", ["attempt"])
