"""What a person does to a run: pause, cancel, resume, retry, delete."""

from collections.abc import Callable

import sqlalchemy as sa

from tripos.api.db import derived, images, runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts
from tripos.api.runs import dropping, search_index
from tripos.api.scheduling import flight
from tripos.api.scheduling.batches import requests
from tripos.api.scheduling.leases import Owner
from tripos.api.scoring import tally
from tripos.schema.errors import InputError

_a = attempts.c


def pause(db: sa.Connection, run: Run) -> None:
    run.pause(None)
    runs.save(db, run)


def cancel(db: sa.Connection, run: Run, owner: Owner) -> None:
    run.on("cancel", run.message)
    runs.save(db, run)
    if requests.try_again(db, run) or flight.has_collected(db, run.id):
        owner.attend(db, run)  # To cancel its batches, and to keep what they have done.


def retry(db: sa.Connection, run: Run) -> None:
    """Failed attempts wait again. One that has a response is only judged again."""
    failed = (_a.run == run.id) & (_a.stage == "failed")
    if run.settings.is_recorded:
        failed &= derived.HAS_RESPONSE  # Nothing can make up for what a log lacks.
    positions = db.scalars(sa.select(_a.position).where(failed)).all()
    stage = sa.case((derived.HAS_RESPONSE, "solved"), else_="pending")
    db.execute(attempts.update().where(failed).values(stage=stage, error=None, strikes=None))
    tally.recount(db, run, positions)


def retry_only_failed(db: sa.Connection, run: Run, owner: Owner) -> None:
    """A run that is stopped does its failed attempts and no others, and then stops again."""
    if run.counts.failed:
        run.message = None
        start_only(db, run, _a.stage == "failed", owner, lambda: retry(db, run))


def start_only(
    db: sa.Connection,
    run: Run,
    which: sa.ColumnElement[bool],
    owner: Owner,
    prepare: Callable[[], None] = lambda: None,
) -> None:
    """A run that is stopped works on these attempts and no others, and then stops as it was."""
    if owner.abandoned(run):
        run.pause(None)
    was = "paused" if run.judging_only and run.status == "running" else run.returns_to or run.status
    its, message = attempts.update().where(_a.run == run.id), run.message
    if not run.returns_to:
        db.execute(its.where(_a.retried).values(retried=None))
    db.execute(its.where(which).values(retried=True))
    prepare()
    owner.start(db, run)
    if run.status == "running" and was != "running":
        run.returns_to, run.message = was, message
        runs.save(db, run)


def end_retry(db: sa.Connection, run: Run) -> None:
    """Stop a run that was started only for some of its attempts, once they have ended."""
    left = sa.exists().where(_a.run == run.id, _a.retried, _a.stage.not_in(["judged", "failed"]))
    if run.returns_to and not db.scalar(sa.select(left)):
        run.on("cancel" if run.returns_to == "cancelled" else "pause", run.message)
        runs.save(db, run)


def delete(db: sa.Connection, run: Run) -> set[str]:
    """Gives the ids to abort: the run's own, and those of the jobs that it had in flight."""
    if (waiting := requests.waiting(db, run)).calls and run.status in ("running", "paused"):
        raise InputError(
            f"Run {run.name} has {waiting.calls:,} calls in batches, which the provider would "
            "still charge for. Cancel the run first."
        )
    jobs = flight.jobs(db, [run.id])
    dropping.restore(db, run)
    for table in (schema.batches, schema.batch_requests):
        db.execute(table.delete().where(table.c.run == run.id))
    its_attempts = sa.select(_a.id).where(_a.run == run.id)
    for table in (
        schema.responses,
        schema.transcripts,
        schema.steps,
        schema.grades,
        schema.reviews,
    ):
        db.execute(table.delete().where(table.c.attempt.in_(its_attempts)))
    for table in (attempts, schema.scores, schema.problems, schema.submissions):
        db.execute(table.delete().where(table.c.run == run.id))
    images.release(db, run.id)
    search_index.drop(db, run.id)
    db.execute(schema.runs.delete().where(schema.runs.c.id == run.id))
    return jobs | {run.id}
