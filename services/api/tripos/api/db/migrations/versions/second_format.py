"""Format 2, of release 0.2.0."""

import hashlib
import random

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_Json = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("runs", sa.Column("judge_controls", _Json))
    op.add_column("problems", sa.Column("metadata", _Json))
    op.add_column("runs", sa.Column("edition", sa.Integer, nullable=False, server_default="1"))
    _add_order_and_gate()
    _add_suites()
    _add_steps()
    _add_decisions()
    _add_digests()
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )


def _add_suites() -> None:
    op.add_column("runs", sa.Column("source", sa.Text))
    op.add_column("runs", sa.Column("budget_suite", sa.Text))
    op.execute("UPDATE runs SET source = stem")
    op.create_table(
        "suites",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("token_budget", sa.BigInteger),
        sa.Column("cost_budget", sa.Double),
        sa.Column("cells", _Json, nullable=False),
        sa.Column("resolved", _Json, nullable=False),
    )


def _add_steps() -> None:
    op.add_column("runs", sa.Column("returns_to", sa.Text))
    op.add_column("attempts", sa.Column("strikes", sa.Integer))
    op.add_column("attempts", sa.Column("retried", sa.Boolean))
    op.add_column("attempts", sa.Column("tries", _Json))
    op.create_table(
        "steps",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("steps_by_attempt", "steps", ["attempt"])


def _add_order_and_gate() -> None:
    op.add_column("runs", sa.Column("gate", _Json))
    op.add_column("scores", sa.Column("baseline", sa.Double))
    for table in ("scores", "attempts"):
        op.add_column(table, sa.Column("place", sa.BigInteger))
    db, draw = op.get_bind(), random.Random(0)
    keys = db.execute(sa.text("SELECT run, position FROM scores ORDER BY run, position"))
    if places := [{"run": run, "at": at, "place": draw.getrandbits(62)} for run, at in keys]:
        for table in ("scores", "attempts"):
            update = f"UPDATE {table} SET place = :place WHERE run = :run AND position = :at"
            db.execute(sa.text(update), places)
    op.create_index("scores_by_place", "scores", ["run", "place"])
    op.drop_index("attempts_by_stage", "attempts")
    op.create_index("attempts_by_stage", "attempts", ["run", "stage", "repeat", "place"])


def _add_decisions() -> None:
    """Nothing says which stored reviews were blind, so an audit keeps all that it counted."""
    for name in ("decision", "blind_verdict", "blind_note", "blind_decision"):
        op.add_column("attempts", sa.Column(name, sa.Text))
    op.add_column("attempts", sa.Column("out_of_turn", sa.Boolean))
    drawn = sa.text("drawn IS NOT NULL")
    op.create_index(
        "attempts_drawn", "attempts", ["run", "drawn"], sqlite_where=drawn, postgresql_where=drawn
    )
    op.execute("UPDATE attempts SET decision = CAST(id AS TEXT) WHERE override IS NOT NULL")
    op.execute(
        "UPDATE attempts SET blind_verdict = override, blind_note = note, "
        "blind_decision = decision, out_of_turn = EXISTS (SELECT 1 FROM attempts AS before_it "
        "WHERE before_it.run = attempts.run AND before_it.drawn < attempts.drawn "
        "AND before_it.override IS NULL) WHERE override IS NOT NULL AND drawn IS NOT NULL"
    )


def _add_digests() -> None:
    op.add_column("problems", sa.Column("digest", sa.Text))
    db = op.get_bind()
    select = sa.text("SELECT position, problem FROM problems WHERE run = :run")
    update = sa.text("UPDATE problems SET digest = :digest WHERE run = :run AND position = :at")
    for run in db.scalars(sa.text("SELECT DISTINCT run FROM problems")).all():
        rows = db.execute(select, {"run": run}).all()
        db.execute(update, [{"run": run, "at": at, "digest": _digest(text)} for at, text in rows])
    op.create_index("problems_by_digest", "problems", ["digest"])


def _digest(problem: str) -> str | None:
    text = " ".join(problem.split())
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest() if text else None
