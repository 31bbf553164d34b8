"""Pools the answers to a problem by meaning, within a run and across the runs that share it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived
from tripos.api.db.schema import attempts, grades
from tripos.schema.analysis import PooledAnswer
from tripos.schema.grade import Decision

_POSITIONS_AT_ONCE = 2000
_a, _g = attempts.c, grades.c


class Given(NamedTuple):
    """One judged attempt's answer."""

    id: int
    run: str
    position: int
    extracted: str
    vote: str | None
    fault: str | None
    verdict: Decision
    """The grader's."""
    final: Decision
    """A person's, else the grader's."""
    reviewed: bool


SameAnswers = list[Given]

_GIVEN = (
    sa.select(*_a["id", "run", "position"], *_g["extracted", "vote", "fault"])
    .add_columns(derived.GRADERS_VERDICT, derived.VERDICT, derived.REVIEWED)
    .select_from(derived.ATTEMPTS)
    .where(_a.run == sa.bindparam("id"), _a.position.in_(sa.bindparam("positions")))
    # A plain `stage` would lead SQLite to the index by stage, and so through the whole run.
    .where(sa.func.lower(_a.stage) == "judged", _g.extracted.is_not(None))
    .where(sa.func.coalesce(_g.fault, "") != "no_answer")
    .order_by(_a.position, _a.repeat)
)


def given(db: sa.Connection, run: str, positions: Collection[int]) -> Iterator[list[Given]]:
    """The answers to each of these problems that has any."""
    ordered = sorted(positions)
    for start in range(0, len(ordered), _POSITIONS_AT_ONCE):
        which = {"id": run, "positions": ordered[start : start + _POSITIONS_AT_ONCE]}
        rows = map(Given._make, db.execute(_GIVEN, which).all())
        yield from (list(group) for _, group in groupby(rows, lambda row: row.position))


def pools(answers: Sequence[Given]) -> list[SameAnswers]:
    """The largest first. The right value in the wrong form is another answer than in the right.

    Equal texts go together too, because another judge gives the same answer another key.
    """
    first_key: dict[str, str] = {}
    joined: dict[str, str] = {}

    def root(key: str) -> str:
        while key in joined:
            key = joined[key]
        return key

    for answer in answers:
        key = root(answer.vote or answer.extracted)
        if key != (other := root(first_key.setdefault(answer.extracted, key))):
            joined[key] = other
    pooled: defaultdict[tuple[str, bool], SameAnswers] = defaultdict(list)
    for answer in answers:
        pooled[root(first_key[answer.extracted]), answer.fault == "wrong_form"].append(answer)
    return sorted(pooled.values(), key=len, reverse=True)


def same_as(db: sa.Connection, run: str, position: int, attempt: int) -> SameAnswers:
    """The attempts at a problem that gave this attempt's answer. None, if it gave none."""
    found = (pool for answers in given(db, run, [position]) for pool in pools(answers))
    return next((pool for pool in found if any(each.id == attempt for each in pool)), [])


def describe(pool: SameAnswers) -> PooledAnswer:
    verdicts = Counter(each.final for each in pool)
    unreviewed = [each for each in pool if not each.reviewed]
    return PooledAnswer(
        answer=Counter(each.extracted for each in pool).most_common(1)[0][0],
        count=len(pool),
        correct=verdicts["correct"],
        verdict=verdicts.most_common(1)[0][0],
        reviewed=len(pool) - len(unreviewed),
        attempt=(unreviewed or pool)[0].id,
    )
