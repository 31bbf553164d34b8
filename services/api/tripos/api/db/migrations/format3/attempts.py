"""Responses, grades and reviews each get a table of their own."""

import sqlalchemy as sa
from alembic import op

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_Json = sa.JSON(none_as_null=True)
_MOVED = (
    *("ending", "verdict", "approximate", "disputed", "fault", "previous", "decided_by", "vote"),
    *("extracted", "reason", "override", "note", "reviewed_at", "decision", "out_of_turn"),
    *("blind_verdict", "blind_note", "blind_decision"),
)


def upgrade() -> None:
    op.add_column("attempts", sa.Column("grading", sa.Integer, nullable=False, server_default="0"))
    op.add_column("attempts", sa.Column("regraded", sa.Boolean))
    _move_responses()
    _move_grades()
    _move_reviews()
    _put_counted_reviews_first()
    op.drop_table("earlier_verdicts")
    op.drop_index("attempts_drawn", "attempts")
    with op.batch_alter_table("attempts") as attempts:
        for name in _MOVED:
            attempts.drop_column(name)
    drawn = sa.text("drawn IS NOT NULL")
    op.create_index(
        "attempts_drawn", "attempts", ["run", "drawn"], sqlite_where=drawn, postgresql_where=drawn
    )


def _score(verdict: str) -> str:
    return f"CASE {verdict} WHEN 'correct' THEN 1.0 WHEN 'incorrect' THEN 0.0 END"


def _move_responses() -> None:
    op.create_table(
        "responses",
        sa.Column("attempt", _Id, primary_key=True, autoincrement=False),
        sa.Column("ending", sa.Text, nullable=False),
        sa.Column("text", sa.LargeBinary, nullable=False),
    )
    op.execute(
        "INSERT INTO responses SELECT id, ending, response FROM attempts "
        "JOIN transcripts ON attempt = id WHERE ending IS NOT NULL"
    )
    # What a chat of format 1 had done when its run paused is dropped, and the chat begins again.
    op.execute("DELETE FROM transcripts WHERE messages IS NULL")
    with op.batch_alter_table("transcripts") as transcripts:
        transcripts.drop_column("response")
        transcripts.drop_column("checkpoint")
    # Format 1 kept no tries, so nothing else says that the job of a response has been counted.
    op.execute("UPDATE attempts SET job = NULL WHERE tries IS NULL AND stage = 'solved'")


def _move_grades() -> None:
    op.create_table(
        "grades",
        sa.Column("attempt", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("score", sa.Double),
        sa.Column("approximate", sa.Boolean, nullable=False),
        sa.Column("disputed", sa.Boolean, nullable=False),
        sa.Column("fault", sa.Text),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("vote", sa.Text),
        sa.Column("extracted", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("details", _Json),
        sa.Column("judging", _Json),
        sa.Column("answer_key", _Json),
    )
    op.execute(
        "INSERT INTO grades (attempt, number, score, approximate, disputed, decided_by, extracted, "
        "reason, judging) SELECT attempt, "
        "ROW_NUMBER() OVER (PARTITION BY attempt ORDER BY id) - 1, "
        f"{_score('verdict')}, approximate, FALSE, decided_by, extracted, reason, judging "
        "FROM earlier_verdicts"
    )
    op.execute(
        "UPDATE attempts SET regraded = TRUE, "
        "grading = (SELECT COUNT(*) FROM earlier_verdicts WHERE attempt = attempts.id) "
        "WHERE id IN (SELECT attempt FROM earlier_verdicts)"
    )
    op.execute(
        "INSERT INTO grades (attempt, number, score, approximate, disputed, fault, decided_by, "
        f"vote, extracted, reason) SELECT id, grading, {_score('verdict')}, "
        "COALESCE(approximate, FALSE), COALESCE(disputed, FALSE), fault, decided_by, vote, "
        "extracted, reason FROM attempts WHERE stage = 'judged'"
    )


def _move_reviews() -> None:
    op.create_table(
        "reviews",
        sa.Column("attempt", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("blind", sa.Boolean, primary_key=True),
        sa.Column("replaced_by", sa.Text, primary_key=True),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("same_answer", sa.Boolean, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
    )
    # Only a decision on an answer ever covered more than one attempt.
    shared = (
        "EXISTS (SELECT 1 FROM attempts AS other WHERE other.run = attempts.run AND other.position "
        "= attempts.position AND other.decision = attempts.decision AND other.id <> attempts.id)"
    )
    op.execute(
        "INSERT INTO reviews SELECT id, FALSE, '', COALESCE(decision, CAST(id AS TEXT)), "
        f"{_score('override')}, {shared}, reviewed_at, COALESCE(note, '') "
        "FROM attempts WHERE override IS NOT NULL"
    )
    op.execute(
        f"INSERT INTO reviews SELECT id, TRUE, '', blind_decision, {_score('blind_verdict')}, "
        "FALSE, COALESCE(reviewed_at, 0), COALESCE(blind_note, '') "
        "FROM attempts WHERE blind_verdict IS NOT NULL"
    )


def _put_counted_reviews_first() -> None:
    """Format 1 counted an audit's reviews in any order. Now only a start of the order counts, so
    the order is changed to keep the audit's figures."""
    db = op.get_bind()
    for run in db.scalars(sa.text("SELECT DISTINCT run FROM attempts WHERE out_of_turn")).all():
        rows = db.execute(
            sa.text(
                "SELECT id FROM attempts WHERE run = :run AND drawn IS NOT NULL ORDER BY "
                "CASE WHEN out_of_turn IS NULL THEN 1 ELSE 0 END, drawn"
            ),
            {"run": run},
        )
        places = [{"id": id_, "place": place} for place, (id_,) in enumerate(rows.all())]
        if places:
            db.execute(sa.text("UPDATE attempts SET drawn = :place WHERE id = :id"), places)
