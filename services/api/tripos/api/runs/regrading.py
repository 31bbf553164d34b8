"""Has stored responses graded again, when the grader or an answer key changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived, errata, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import SOURCE_KEY, attempts, grades, problems, steps
from tripos.api.review import reviews
from tripos.api.runs import dropping, identity
from tripos.api.scoring import tally
from tripos.schema.answer_key import AnswerKey
from tripos.schema.settings import Judging

_a, _g, _p = attempts.c, grades.c, problems.c
_AT_PROBLEM = (_a.run == sa.bindparam("of")) & (_a.position == sa.bindparam("at"))


class Given(NamedTuple):
    """What a grader is given of a problem, as it is stored."""

    answer_key: dict[str, Any]
    metadata: dict[str, Any] | None


def rejudge(db: sa.Connection, run: Run, judging: Judging) -> None:
    """Every stored response waits for a new grade. Old grades and reviews are kept."""
    dropping.restore(db, run)
    update(db, run, judging, {}, everything=True)
    dropping.set_aside(db, run)


def update(
    db: sa.Connection,
    run: Run,
    judging: Judging,
    new: Mapping[int, Given],
    *,
    everything: bool = False,
) -> int:
    """Give the run this grader, and the problems at these positions these keys, as errata correct
    them. What that leaves out of date is graded again. Gives how many keys changed.

    The caller saves the run.
    """
    everything = everything or judging != run.judging
    query = sa.select(*_p["position", "answer_key", "metadata"], SOURCE_KEY).filter_by(run=run.id)
    applying, old, edited, rows = errata.of_run(db, run.id), {}, {}, []
    for at, key, metadata, source_key in map(tuple, db.execute(query).all()):
        old[at], source = Given(key, metadata), new.get(at, Given(source_key, metadata))
        given = Given(errata.corrected(source.answer_key, applying.get(at)), source.metadata)
        if (given, source.answer_key) != (old[at], source_key):
            edited[at] = given
            rows.append(
                {"at": at, "reference": AnswerKey(**given.answer_key).reference, **given._asdict()}
                | {"source_key": None if given == source else source.answer_key}
            )
    digests = {
        at: (identity.given(*old[at], judging), identity.given(*given, judging))
        for at, given in edited.items()
    }
    corrected = {at: pair for at, pair in digests.items() if pair[0] != pair[1]}
    for at, (before, after) in corrected.items():
        reviews.follow_key(db, run.id, at, before, after)
    if edited:
        db.execute(problems.update().filter_by(run=run.id, position=sa.bindparam("at")), rows)
        run.revision += 1
    if stale := old if everything else {at: old[at] for at in corrected}:
        _grade_again(db, run, stale)
        run.change(**runs.part(judging, Judging))
        run.judge_controls = None if everything else run.judge_controls
        run.gate = run.gate and run.gate.afresh()
        tally.recount(db, run, old if run.tally.get("changed") else stale)
    return len(corrected)


def _grade_again(db: sa.Connection, run: Run, stale: Mapping[int, Given]) -> None:
    """`stale` has the keys that the present grades were given."""
    where = [{"of": run.id, "at": at} for at in stale]
    graded = _AT_PROBLEM & (_a.stage == "judged")
    present = _g.attempt.in_(sa.select(_a.id).where(graded)) & _g.judging.is_(None)
    judging = run.judging.model_dump(mode="json")
    db.execute(
        grades.update().where(present),
        [
            {"of": run.id, "at": at, "judging": judging, "answer_key": given.answer_key}
            for at, given in stale.items()
        ],
    )
    db.execute(
        attempts.update().where(_a.run == run.id, _a.stage == "judged").values(regraded=None)
    )
    db.execute(attempts.update().where(graded).values(regraded=True), where)
    solved = _AT_PROBLEM & derived.HAS_RESPONSE
    db.execute(steps.delete().where(steps.c.attempt.in_(sa.select(_a.id).where(solved))), where)
    blank = dict.fromkeys(("job", "error", "alone", "strikes"))
    following = sa.case((_a.stage == "judged", _a.grading + 1), else_=_a.grading)
    db.execute(
        attempts.update().where(solved).values(stage="solved", grading=following, **blank), where
    )
