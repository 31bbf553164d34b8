"""What follows from an attempt's response, grade and review, defined once for every query."""

import sqlalchemy as sa

from tripos.api.db.schema import IN_FORCE, attempts, grades, responses, reviews

review, blind_review = reviews.alias("review"), reviews.alias("blind_review")
_earlier = grades.alias("earlier")
_a, _r, _g = attempts.c, responses.c, grades.c
_graded = _a.stage == "judged"


def _in_force(table: sa.FromClause, *, blind: bool) -> sa.ColumnElement[bool]:
    c = table.c
    return (c.attempt == _a.id) & (c.blind == sa.literal(blind)) & (c.replaced_by == IN_FORCE)


ATTEMPTS = (
    attempts.outerjoin(responses, _r.attempt == _a.id)
    .outerjoin(grades, (_g.attempt == _a.id) & (_g.number == _a.grading))
    .outerjoin(_earlier, (_earlier.c.attempt == _a.id) & (_earlier.c.number == _a.grading - 1))
    .outerjoin(review, _in_force(review, blind=False))
    .outerjoin(blind_review, _in_force(blind_review, blind=True))
)
"""Each attempt with its response, its present grade and its reviews. Select the rest from this."""

HAS_RESPONSE = sa.exists().where(_r.attempt == _a.id).correlate(attempts)
"""For a statement on `attempts` alone."""

SCORE = sa.case((_graded, sa.func.coalesce(review.c.score, _g.score)))
"""The score that counts: a person's, else the grader's."""


def _verdict(score: sa.ColumnElement[float]) -> sa.ColumnElement[str]:
    return sa.case(
        (~_graded, sa.null()),
        (score == 1, "correct"),
        (score < 1, "incorrect"),
        else_="undecided",
    )


VERDICT = _verdict(sa.func.coalesce(review.c.score, _g.score))
GRADERS_VERDICT = _verdict(_g.score)

LOSS = sa.case(
    (_a.stage == "failed", "failed"),
    (~_graded | (SCORE == 1), sa.null()),
    (SCORE.is_(None), "undecided"),
    (sa.or_(*(_r.ending == e for e in ("truncated", "context_overflow", "turn_cap"))), _r.ending),
    else_=sa.func.coalesce(_g.fault, "wrong_answer"),
)

REVIEWED = review.c.score.is_not(None)
TO_REVIEW = _graded & ~REVIEWED & (_g.score.is_(None) | _g.approximate | _g.disputed)
TO_AUDIT = _graded & blind_review.c.score.is_(None) & _a.drawn.is_not(None)
CHANGED = _graded & _a.regraded & _earlier.c.score.is_distinct_from(_g.score)
