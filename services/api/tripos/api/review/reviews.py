"""A person's scores. One decision may cover several attempts, and is undone as one.

A review that is replaced stays stored, so that undoing a decision brings back what it replaced.
"""

import secrets
import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import IN_FORCE, attempts, grades, reviews
from tripos.api.errors import Conflict, NotFound
from tripos.api.review import answers, audits
from tripos.api.scoring import tally
from tripos.schema.grade import decision_of
from tripos.schema.requests import ReviewRequest

_a, _r = attempts.c, reviews.c
_open, _blind = derived.review.c, derived.blind_review.c
_Row = sa.Row[*tuple[Any, ...]]


class Decided(NamedTuple):
    decision: str
    attempts: int
    """How many attempts it covers."""


def decide(db: sa.Connection, run: Run, attempt: int, request: ReviewRequest) -> Decided:
    """Put a person's score beside the grader's. A decision that comes twice is stored once."""
    row = _find(db, run, attempt)
    decision = request.decision or secrets.token_hex(8)
    if stored := _rows_of(db, run, row.position, decision):
        return Decided(decision, len({each.attempt for each in stored}))
    if row.stage != "judged":
        raise Conflict(f"Attempt {attempt} has no verdict to review.")
    blind = _is_blind(db, run, row, request)
    if (row.blind_score if blind else row.score) is not None and not request.overwrite:
        note = f", with the note “{row.note[:200]}”" if row.note else ""
        verdict = "" if blind else f" as {decision_of(row.score)}{note}"
        raise Conflict(
            f"Someone has already decided this attempt{verdict}. Your decision was not stored."
        )

    values = {"decision": decision, "score": request.credit, "note": request.note}
    values |= {"at": time.time(), "same_answer": request.same_answer}
    if blind:
        _add(db, [attempt], values, blind=True)
    # Whoever decides blind cannot see an earlier review, and so does not mean to replace it.
    unseen = request.blind and row.score is not None and row.decision != row.blind_decision
    covered = set() if unseen else {attempt}
    if request.same_answer:
        pool = answers.same_as(db, run.id, row.position, attempt)
        covered |= {each.id for each in pool if not each.reviewed}
    _add(db, covered, values, blind=False)
    _recount(db, run, row.position)
    return Decided(decision, len(covered | {attempt}))


def undo(
    db: sa.Connection, run: Run, attempt: int, decision: str | None, *, keep_blind: bool = False
) -> None:
    """Take back a whole decision. With none named, this one attempt goes back to its grade, and
    what was decided of it in an audit stays."""
    row = _find(db, run, attempt)
    if decision is None:
        db.execute(reviews.delete().filter_by(attempt=attempt, blind=False))
        return _recount(db, run, row.position)
    rows = [r for r in _rows_of(db, run, row.position, decision) if not (keep_blind and r.blind)]
    if not any(each.replaced_by == IN_FORCE for each in rows):
        raise Conflict("That decision has since been undone or replaced, so nothing was changed.")
    for each in sorted(rows, key=lambda each: each.replaced_by.startswith("key ")):
        its = (_r.attempt == each.attempt) & (_r.blind == each.blind)
        db.execute(reviews.delete().where(its, _r.decision == decision))
        before_it = reviews.update().where(its, _r.replaced_by == decision)
        db.execute(before_it.values(replaced_by=each.replaced_by))
    _recount(db, run, row.position)


def latest(db: sa.Connection, ids: Collection[int]) -> str | None:
    """The last decision that is in force on any of these attempts."""
    query = sa.select(_r.decision).filter_by(blind=False, replaced_by=IN_FORCE)
    last: str | None = db.scalar(query.where(_r.attempt.in_(ids)).order_by(_r.at.desc()).limit(1))
    return last


def cover_later_repeats(db: sa.Connection, run: Run, graded: Collection[int]) -> None:
    """A decision on an answer also covers these attempts, which have just got their first grade."""
    theirs = attempts.alias().c
    positions = sa.select(theirs.position).where(theirs.id.in_(graded))
    query = sa.select(_a.position, reviews).join_from(attempts, reviews, _r.attempt == _a.id)
    query = query.where(_a.run == run.id, _a.position.in_(positions), _r.same_answer)
    standing = query.where(_r.replaced_by == IN_FORCE, _r.blind.is_(False)).order_by(_r.at.desc())
    for row in {row.decision: row for row in db.execute(standing)}.values():
        pool = answers.same_as(db, run.id, row.position, row.attempt)
        values = {name: getattr(row, name) for name in ("decision", "score", "note", "at")}
        covered = [each.id for each in pool if each.id in graded and not each.reviewed]
        _add(db, covered, values | {"same_answer": True}, blind=False)


def follow_key(db: sa.Connection, run: str, position: int, before: str, after: str) -> None:
    """A problem's answer key changes, from one digest to another.

    A review that only agreed with the grade rested on the old key as the grade did, so it lapses,
    and comes back if the key does. A review that overruled the grade stays. It may agree with the
    new key's grade, and so lapse with that key, so it too is kept for the old key's return.
    """
    its = _r.attempt.in_(sa.select(_a.id).filter_by(run=run, position=position))
    present = (grades.c.attempt == _a.id) & (grades.c.number == _a.grading)
    agreed = sa.exists().where(_a.id == _r.attempt, present, grades.c.score == _r.score)
    standing = its & (_r.replaced_by == IN_FORCE) & (_r.decision != audits.FROM_FILE)
    other = reviews.alias().c
    since = sa.exists().where(other.attempt == _r.attempt, other.blind == _r.blind)
    since = since.where(other.replaced_by == IN_FORCE)
    if rows := db.execute(reviews.select().where(standing)).mappings().all():
        db.execute(reviews.delete().where(its, _r.replaced_by == f"key {before}", since))
        db.execute(reviews.insert(), [{**row, "replaced_by": f"key {before}"} for row in rows])
        db.execute(reviews.delete().where(standing, agreed))
    lapsed = its & (_r.replaced_by == f"key {after}")
    db.execute(reviews.delete().where(lapsed, since))
    db.execute(reviews.update().where(lapsed).values(replaced_by=IN_FORCE))


def _add(db: sa.Connection, ids: Collection[int], values: dict[str, Any], *, blind: bool) -> None:
    if ids:
        old = reviews.update().where(_r.attempt.in_(ids), _r.replaced_by == IN_FORCE)
        db.execute(old.filter_by(blind=blind).values(replaced_by=values["decision"]))
        new = values | {"blind": blind, "replaced_by": IN_FORCE}
        db.execute(reviews.insert(), [new | {"attempt": attempt} for attempt in ids])


def _rows_of(db: sa.Connection, run: Run, position: int, decision: str) -> Sequence[_Row]:
    its = _r.attempt.in_(sa.select(_a.id).filter_by(run=run.id, position=position))
    return db.execute(reviews.select().where(its, _r.decision == decision)).all()


def _find(db: sa.Connection, run: Run, attempt: int) -> _Row:
    query = sa.select(
        *_a["id", "position", "stage", "drawn"],
        *_open["score", "note", "decision"],
        _blind.score.label("blind_score"),
        _blind.decision.label("blind_decision"),
        derived.TO_REVIEW.label("queued"),
    ).select_from(derived.ATTEMPTS)
    if not (row := db.execute(query.where(_a.run == run.id, _a.id == attempt)).first()):
        raise NotFound(f"Run {run.name} has no attempt {attempt}.")
    return row


def _is_blind(db: sa.Connection, run: Run, row: _Row, request: ReviewRequest) -> bool:
    if request.blind and row.drawn is None:
        raise Conflict(
            f"Attempt {row.id} is not in the audit's sample. Your decision was not stored."
        )
    if request.blind is not None or row.drawn is None or request.same_answer:
        return bool(request.blind)
    # A doubtful case that is decided out of its turn has come from the review queue.
    return not row.queued or row.id == audits.next_due(db, run)


def _recount(db: sa.Connection, run: Run, position: int) -> None:
    tally.recount(db, run, [position])
    runs.save(db, run)
