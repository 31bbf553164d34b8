"""Finds the problems whose reference, or whose judging, is probably at fault.

Wrong answers scatter. When most attempts, or most models, give one answer and it is judged wrong,
a person should look.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import problems, scores
from tripos.api.review import answers
from tripos.api.review.answers import Given, SameAnswers

_ODDS = 3
"""How many times more often than the reference an answer must be given."""
_AT_ONCE = 2000
_s = scores.c
_JUDGED = (_s.correct + _s.incorrect + _s.undecided).label("judged")


class Suspect(NamedTuple):
    position: int
    pool: SameAnswers
    judged: int
    models: int


class Elsewhere(NamedTuple):
    """The same problem in another run."""

    run: str
    position: int
    accepted: int
    judged: int


def find(db: sa.Connection, run: Run, position: int | None = None) -> list[Suspect]:
    """Those that nobody has settled, the best attested first."""
    query = sa.select(_s.position, _s.accepted, _JUDGED)
    query = query.where(_s.run == run.id, _s.accepted * 2 < _JUDGED)
    if position is not None:
        query = query.where(_s.position == position)
    lost = {row.position: Elsewhere(run.id, *row) for row in db.execute(query)}
    agreed = {}
    for given in answers.given(db, run.id, lost):
        pool = answers.pools(given)[0]
        if len(pool) * 2 > lost[pool[0].position].judged and _is_open(pool):
            agreed[pool[0].position] = pool
    found = []
    for at, (models, right, all_models) in _votes(db, run, agreed).items():
        pool, ours = agreed[at], lost[at]
        by_attempts = _agree(len(pool), ours.accepted, ours.judged)
        if by_attempts or _agree(models, right, all_models):
            found.append(Suspect(at, pool, ours.judged, models))
    return sorted(found, key=lambda s: (-s.models, -len(s.pool), s.judged, s.position))


def in_other_runs(
    db: sa.Connection, run: str, positions: Collection[int]
) -> dict[int, list[Elsewhere]]:
    """By text. If a run has one text twice, the same id decides, and then the same reference."""
    ours, theirs = problems.alias("ours").c, problems.alias("theirs").c
    query = (
        sa.select(ours.position, theirs.run, theirs.position, _s.accepted, _JUDGED)
        .where(ours.run == run, ours.position.in_(sa.bindparam("positions")))
        .where(theirs.digest == ours.digest, theirs.run != run)
        .where(theirs.run.in_(sa.select(schema.runs.c.id)))  # Not where it is dropped.
        .where(_s.run == theirs.run, _s.position == theirs.position)
        .order_by(theirs.id != ours.id, theirs.reference != ours.reference, theirs.position)
    )
    found: defaultdict[int, dict[str, Elsewhere]] = defaultdict(dict)
    ordered = sorted(positions)
    for start in range(0, len(ordered), _AT_ONCE):
        for at, *there in db.execute(query, {"positions": ordered[start : start + _AT_ONCE]}):
            found[at].setdefault(there[0], Elsewhere(*there))
    return {at: list(by_run.values()) for at, by_run in found.items()}


def _is_open(pool: SameAnswers) -> bool:
    unreviewed = {each.verdict for each in pool if not each.reviewed}
    return "incorrect" in unreviewed and not any(each.verdict == "correct" for each in pool)


def _agree(alike: int, right: int, voters: int) -> bool:
    return alike >= max(2, _ODDS * right) and alike * 2 > voters


def _votes(
    db: sa.Connection, run: Run, agreed: dict[int, SameAnswers]
) -> dict[int, tuple[int, int, int]]:
    """For each problem: the models that mostly give this answer, that mostly solve it, and all."""
    elsewhere = in_other_runs(db, run.id, agreed)
    others = {there.run for found in elsewhere.values() for there in found}
    model_of = {other.id: _model(other) for other in runs.where(db, schema.runs.c.id.in_(others))}
    wanted = defaultdict(set)
    for at, found in elsewhere.items():
        elsewhere[at] = [
            there for there in found if there.judged and model_of[there.run] != _model(run)
        ]
        for there in elsewhere[at]:
            wanted[there.run].add(there.position)
    given = {
        (other, each[0].position): each
        for other, positions in wanted.items()
        for each in answers.given(db, other, positions)
    }
    votes = {}
    for at, pool in agreed.items():
        by_model = defaultdict(list)
        for there in elsewhere.get(at, ()):
            by_model[model_of[there.run]].append(there)
        alike = right = 0
        for found in by_model.values():
            judged = sum(there.judged for there in found)
            theirs = [
                each for there in found for each in given.get((there.run, there.position), ())
            ]
            if _count_in(pool, theirs) * 2 > judged:
                alike += 1
            elif sum(there.accepted for there in found) * 2 > judged:
                right += 1
        votes[at] = alike + 1, right, len(by_model) + 1
    return votes


def _count_in(pool: SameAnswers, others: Sequence[Given]) -> int:
    together = next(each for each in answers.pools([pool[0], *others]) if each[0] is pool[0])
    return len(together) - 1


def _model(run: Run) -> str:
    """Checkpoints that share a name differ in their tags. Recorded responses that name no model
    are one model's for each file of them."""
    tags = sorted(run.settings.tags.items())
    return repr((run.settings.model or run.problems_hash, tags))


class SuiteSuspect(NamedTuple):
    """A problem that is suspect in some of a suite's runs, as the first of them has it."""

    run: str
    source: str
    problem_id: str
    reference: str
    answer: str
    runs: int


def of_suite(db: sa.Connection, members: Iterable[Run]) -> list[SuiteSuspect]:
    """Those that are suspect in most runs first."""
    found: dict[object, SuiteSuspect] = {}
    for run in members:
        for suspect in find(db, run):
            its = sa.select(*problems.c["id", "reference", "digest"]).filter_by(run=run.id)
            row = db.execute(its.filter_by(position=suspect.position)).one()
            answer = answers.describe(suspect.pool).answer
            same = row.digest or (run.id, row.id)
            first = found.get(
                same, SuiteSuspect(run.id, run.source, row.id, row.reference, answer, 0)
            )
            found[same] = first._replace(runs=first.runs + 1)
    return sorted(found.values(), key=lambda each: -each.runs)
