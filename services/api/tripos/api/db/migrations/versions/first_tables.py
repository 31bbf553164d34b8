"""The first tables. A released migration never changes, so it shares nothing with the schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("stem", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("problems_hash", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("finished_at", sa.Double),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("judging_only", sa.Boolean, nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("lease_until", sa.Double, nullable=False),
        sa.Column("shared", sa.Boolean, nullable=False),
        sa.Column("total", sa.Integer, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("tally", sa.JSON, nullable=False),
        sa.Column("judge_usage", sa.JSON, nullable=False),
        sa.Column("audit", sa.JSON),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("provenance", sa.JSON, nullable=False),
    )
    op.create_table(
        "submissions",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
    )
    op.create_table(
        "problems",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("subject", sa.Text),
        sa.Column("level", sa.Integer),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("reference", sa.Text, nullable=False),
    )
    op.create_table(
        "scores",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("subject", sa.Text),
        sa.Column("level", sa.Integer),
        sa.Column("total", sa.Integer, nullable=False, server_default="0"),
        sa.Column("correct", sa.Integer, nullable=False, server_default="0"),
        sa.Column("incorrect", sa.Integer, nullable=False, server_default="0"),
        sa.Column("undecided", sa.Integer, nullable=False, server_default="0"),
        sa.Column("failed", sa.Integer, nullable=False, server_default="0"),
        sa.Column("accepted", sa.Integer, nullable=False, server_default="0"),
        sa.Column("tally", sa.JSON),
    )
    op.create_table(
        "attempts",
        sa.Column("id", row_id, primary_key=True),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("repeat", sa.Integer, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("job", sa.Text),
        sa.Column("alone", sa.Boolean),
        sa.Column("ending", sa.Text),
        sa.Column("verdict", sa.Text),
        sa.Column("approximate", sa.Boolean),
        sa.Column("disputed", sa.Boolean),
        sa.Column("fault", sa.Text),
        sa.Column("previous", sa.Text),
        sa.Column("override", sa.Text),
        sa.Column("drawn", sa.Integer),
        sa.Column("reviewed_at", sa.Double),
        sa.Column("decided_by", sa.Text),
        sa.Column("vote", sa.Text),
        sa.Column("usage", sa.JSON),
        sa.Column("extracted", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("note", sa.Text),
        sa.Column("error", sa.Text),
        sa.Index("attempts_in_order", "run", "position", "repeat", unique=True),
        sa.Index("attempts_by_stage", "run", "stage", "position", "repeat"),
    )
    op.create_table(
        "transcripts",
        sa.Column("attempt", row_id, primary_key=True, autoincrement=False),
        sa.Column("response", sa.LargeBinary),
        sa.Column("checkpoint", sa.LargeBinary),
        sa.Column("messages", sa.LargeBinary),
    )
    op.create_table(
        "earlier_verdicts",
        sa.Column("id", row_id, primary_key=True),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("extracted", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("approximate", sa.Boolean, nullable=False),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("judging", sa.JSON, nullable=False),
        sa.Index("earlier_verdicts_by_attempt", "attempt"),
    )
