"""What follows from an attempt's columns, defined once for tallies, filters and listings."""

import sqlalchemy as sa

from tripos.api.db.schema import attempts

_a = attempts.c
_judged = _a.stage == "judged"

VERDICT = sa.case((_judged, sa.func.coalesce(_a.override, _a.verdict)))
"""The verdict that counts: a person's, else the judge's."""

LOSS = sa.case(
    (_a.stage == "failed", "failed"),
    (~_judged | (VERDICT == "correct"), sa.null()),
    (VERDICT == "undecided", "undecided"),
    (sa.or_(*(_a.ending == e for e in ("truncated", "context_overflow", "turn_cap"))), _a.ending),
    else_=sa.func.coalesce(_a.fault, "wrong_answer"),
)

TO_REVIEW = (
    _judged & _a.override.is_(None) & ((_a.verdict == "undecided") | _a.approximate | _a.disputed)
)
TO_AUDIT = _judged & _a.blind_verdict.is_(None) & _a.drawn.is_not(None)
REVIEWED = _a.override.is_not(None)
CHANGED = _judged & (_a.previous != _a.verdict)
