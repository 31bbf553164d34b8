"""A person's verdicts. One decision may cover several attempts, and is undone as one."""

import secrets
import time
from typing import Any

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts
from tripos.api.errors import Conflict, NotFound
from tripos.api.review import answers, audits
from tripos.api.scoring import tally
from tripos.schema.requests import ReviewRequest

_a = attempts.c
_NO_REVIEW = dict.fromkeys(("override", "note", "reviewed_at", "decision"))
_Row = sa.Row[*tuple[Any, ...]]


def decide(db: sa.Connection, run: Run, attempt: int, request: ReviewRequest) -> str:
    """Put a person's verdict beside the judge's. Gives the decision's id."""
    row = _find(db, run, attempt)
    if row.stage != "judged":
        raise Conflict(f"Attempt {attempt} has no verdict to review.")
    blind = _is_blind(db, run, row, request)
    earlier = (row.blind_verdict, row.blind_note) if blind else (row.override, row.note)
    if earlier[0] and not request.overwrite:
        note = f", with the note “{earlier[1][:200]}”" if earlier[1] else ""
        verdict = "" if blind else f" as {earlier[0]}{note}"
        raise Conflict(f"Someone has already decided this attempt{verdict}. Yours was not stored.")

    decision = secrets.token_hex(8)
    if blind:
        values = {"blind_verdict": request.verdict, "blind_note": request.note}
        db.execute(
            attempts.update().filter_by(id=attempt).values(**values, blind_decision=decision)
        )
    # Whoever decides blind cannot see an earlier review, and so does not mean to replace it.
    unseen = request.blind and row.override and row.decision != row.blind_decision
    covered = [] if unseen else [attempt]
    if request.same_answer:
        pool = answers.same_as(db, run.id, row.position, attempt)
        covered += [each.id for each in pool if not each.override]
    review = {"override": request.verdict, "note": request.note, "reviewed_at": time.time()}
    db.execute(attempts.update().where(_a.id.in_(covered)).values(**review, decision=decision))
    _recount(db, run, row.position)
    return decision


def undo(db: sa.Connection, run: Run, attempt: int, decision: str | None) -> None:
    """Take back a whole decision, or with none named, whatever review this one attempt has."""
    row = _find(db, run, attempt)
    update = attempts.update().where(_a.run == run.id, _a.position == row.position)
    if decision is None:
        update, decision = update.filter_by(id=attempt), row.decision
    if decision is None:
        return
    undone = db.execute(update.filter_by(decision=decision).values(_NO_REVIEW)).rowcount
    undone += db.execute(
        update.filter_by(blind_decision=decision).values(audits.NO_VERDICT)
    ).rowcount
    if not undone:
        raise Conflict("That decision has since been undone or replaced, so nothing was changed.")
    _recount(db, run, row.position)


def _find(db: sa.Connection, run: Run, attempt: int) -> _Row:
    query = sa.select(attempts, derived.TO_REVIEW.label("queued"))
    if not (row := db.execute(query.where(_a.run == run.id, _a.id == attempt)).first()):
        raise NotFound(f"Run {run.name} has no attempt {attempt}.")
    return row


def _is_blind(db: sa.Connection, run: Run, row: _Row, request: ReviewRequest) -> bool:
    if request.blind and row.drawn is None:
        raise Conflict("This attempt is not in the audit's present sample. Yours was not stored.")
    if request.blind is not None or row.drawn is None or request.same_answer:
        return bool(request.blind)
    # A doubtful case that is decided out of its turn has come from the review queue.
    return not row.queued or row.id == audits.next_due(db, run)


def _recount(db: sa.Connection, run: Run, position: int) -> None:
    tally.recount(db, run, [position])
    runs.save(db, run)
