"""What a person does to a run: pause, cancel, resume, retry, re-judge, delete."""

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, earlier_verdicts, steps, transcripts
from tripos.api.scheduling import flight
from tripos.api.scheduling.leases import Owner
from tripos.api.scoring import tally
from tripos.schema.settings import Judging

_a = attempts.c
_KEPT = ("verdict", "extracted", "reason", "approximate", "decided_by")


def pause(db: sa.Connection, run: Run) -> None:
    run.pause(None)
    runs.save(db, run)


def cancel(db: sa.Connection, run: Run) -> None:
    run.on("cancel")
    runs.save(db, run)


def retry(db: sa.Connection, run: Run) -> None:
    """Failed attempts wait again. One that has a response is only judged again."""
    stage = sa.case((_a.ending.is_(None), "pending"), else_="solved")
    update = attempts.update().where(_a.run == run.id, _a.stage == "failed")
    update = update.values(stage=stage, error=None, strikes=None)
    positions = db.scalars(update.returning(_a.position)).all()
    tally.recount(db, run, positions)


def retry_only_failed(db: sa.Connection, run: Run, owner: Owner) -> None:
    """A run that is stopped does its failed attempts and no others, and then stops again."""
    if not run.counts.failed:
        return
    if owner.abandoned(run):
        run.pause(None)
    was = "paused" if run.judging_only and run.status == "running" else run.returns_to or run.status
    its = attempts.update().where(_a.run == run.id)
    if not run.returns_to:
        db.execute(its.where(_a.retried).values(retried=None))
    db.execute(its.where(_a.stage == "failed").values(retried=True))
    retry(db, run)
    owner.start(db, run)
    if run.status == "running" and was in ("paused", "cancelled"):
        run.returns_to = was
        runs.save(db, run)


def end_retry(db: sa.Connection, run: Run) -> None:
    """Stop a run that was started only for its failed attempts, once they have ended."""
    left = sa.exists().where(_a.run == run.id, _a.retried, _a.stage.not_in(["judged", "failed"]))
    if run.returns_to and not db.scalar(sa.select(left)):
        run.on("cancel" if run.returns_to == "cancelled" else "pause")
        runs.save(db, run)


def rejudge(db: sa.Connection, run: Run, judging: Judging) -> None:
    """Every stored response waits for a new verdict. Old verdicts and reviews are kept."""
    judged = (_a.run == run.id) & (_a.stage == "judged")
    old = sa.literal(run.judging.model_dump(mode="json"), sa.JSON)
    db.execute(
        earlier_verdicts.insert().from_select(
            ["attempt", *_KEPT, "judging"], sa.select(_a.id, *_a[_KEPT], old).where(judged)
        )
    )
    blank = dict.fromkeys((*_KEPT, "fault", "vote", "disputed", "job", "error", "alone", "strikes"))
    update = attempts.update().where(_a.run == run.id, _a.ending.is_not(None))
    update = update.values(
        stage="solved", previous=sa.func.coalesce(_a.verdict, _a.previous), **blank
    )
    positions = set(db.scalars(update.returning(_a.position)))
    run.change(**runs.part(judging, Judging))
    run.judge_controls = None
    run.gate = run.gate and run.gate.afresh()
    tally.recount(db, run, positions)


def delete(db: sa.Connection, run: Run) -> set[str]:
    """Gives the ids to abort: the run's own, and those of the jobs that it had in flight."""
    jobs = flight.jobs(db, [run.id])
    its_attempts = sa.select(_a.id).where(_a.run == run.id)
    for table in (transcripts, steps, earlier_verdicts):
        db.execute(table.delete().where(table.c.attempt.in_(its_attempts)))
    for table in (attempts, schema.scores, schema.problems, schema.submissions):
        db.execute(table.delete().where(table.c.run == run.id))
    db.execute(schema.runs.delete().where(schema.runs.c.id == run.id))
    return jobs | {run.id}
