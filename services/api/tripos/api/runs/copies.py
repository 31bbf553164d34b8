"""A new run starts from a copy of what a stored run has already paid for."""

import sqlalchemy as sa

from tripos.api.db import derived, images
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, grades, problems, responses, reviews, transcripts
from tripos.api.runs import regrading
from tripos.api.runs.matching import Original
from tripos.api.scoring import tally

_a, _p = attempts.c, problems.c


def copy(db: sa.Connection, original: Original, run: Run) -> int:
    """The responses come with their grades and reviews, and are then graded again wherever `run`
    has another grader or answer key. Gives how many keys differ. The caller saves the run."""
    places = db.execute(sa.select(*_a["position", "repeat", "id"]).filter_by(run=run.id))
    ours = {(position, repeat): id_ for position, repeat, id_ in places}
    query = sa.select(attempts).where(_a.run == original.run.id, derived.HAS_RESPONSE)
    pairs = [
        (row, new)
        for row in db.execute(query)
        if (new := ours.get((original.positions.get(row.position, -1), row.repeat)))
    ]
    ids = [{"old": row.id, "new": new} for row, new in pairs]
    for table in (responses, transcripts, grades, reviews):
        rest = [column for column in table.c if column.name != "attempt"]
        rows = sa.select(sa.bindparam("new", type_=sa.BigInteger), *rest)
        rows = rows.where(table.c.attempt == sa.bindparam("old"))
        db.execute(table.insert().from_select(["attempt", *(c.name for c in rest)], rows), ids)
    db.execute(
        attempts.update().where(_a.id == sa.bindparam("new")),
        [
            {"new": new, "usage": row.usage, "grading": row.grading}
            | {"stage": "judged" if row.stage == "judged" else "solved"}
            for row, new in pairs
        ],
    )
    images.share(db, original.run.id, run.id)
    run.provenance, run.judge_controls = original.run.provenance, original.run.judge_controls
    run.change(model=run.settings.model or original.run.settings.model)
    tally.recount(db, run, original.positions.values())
    return _grade_as_asked(db, original, run)


def _grade_as_asked(db: sa.Connection, original: Original, run: Run) -> int:
    """The copied grades are of the original's grader and keys, so the run takes those first."""
    query = sa.select(*_p["position", "answer_key", "metadata", "reference"])
    theirs = [
        {"at": original.positions[row.position], "answer_key": row.answer_key}
        | {"metadata": row.metadata, "reference": row.reference}
        for row in db.execute(query.filter_by(run=original.run.id))
        if row.position in original.positions
    ]
    ours = {
        row.position: regrading.Given(row.answer_key, row.metadata)
        for row in db.execute(query.filter_by(run=run.id))
    }
    db.execute(problems.update().where(_p.run == run.id, _p.position == sa.bindparam("at")), theirs)
    judging = run.judging
    run.change(**dict(original.run.judging))
    return regrading.update(db, run, judging, ours)
