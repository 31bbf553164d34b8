"""One batch from being formed to being removed: the next job for it, and what each report changes.

new -> sending -> open -> ended -> collected -> (removed)
          |        ^
          +-> unsure -> new
"""

import logging
import secrets
import time
from typing import Any, Literal

import sqlalchemy as sa

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import batch_requests, batches
from tripos.api.scheduling.batches import requests
from tripos.schema.batches import BatchReport
from tripos.schema.jobs import BatchJob, Queue, Ticket, judging_queue, solving_queue

log = logging.getLogger(__name__)

Batch = sa.Row[*tuple[Any, ...]]
_ACTIONS: dict[str, Literal["submit", "find", "poll", "collect", "remove"]] = {
    "new": "submit",
    "sending": "find",
    "unsure": "find",
    "open": "poll",
    "ended": "collect",
    "collected": "remove",
}
_GONE = (
    "The provider has no such batch. Check that the address and the key are those that it was "
    "submitted with. If it is lost, cancel the run and then resume it, which sends its calls again."
)
_CANCELLED_ELSEWHERE = (
    "A batch was cancelled at the provider. Resume the run to send the rest again."
)

_b, _r = batches.c, batch_requests.c


def of_run(db: sa.Connection, run: Run) -> list[Batch]:
    return list(db.execute(batches.select().where(_b.run == run.id)))


def queue_of(run: Run, batch: Batch) -> Queue:
    """That of the jobs which made its requests, so the same workers have its address."""
    is_solvers = batch.role == "solver"
    return solving_queue(run.settings.model) if is_solvers else judging_queue(run.settings)


def rest(db: sa.Connection, run: Run, batch: Batch) -> None:
    """For a batch of a run that has stopped. One that was not submitted is taken apart."""
    if batch.state == "new":
        _dissolve(db, run, batch)
    elif batch.state == "sending":
        _change(db, batch, state="unsure")


def next_job(db: sa.Connection, run: Run, batch: Batch, *, may_give_up: bool) -> BatchJob:
    """`may_give_up` once an interrupted submission has had time to show at the provider."""
    ticket = Ticket(job=secrets.token_hex(10))
    job = BatchJob(
        role=batch.role,
        ticket=ticket,
        first_ticket=ticket.job,
        queue_model=queue_of(run, batch).model,
        model=batch.model,
        action=_ACTIONS[batch.state],
        batch=batch.id,
        provider_id=batch.provider_id or "",
    )
    its = (_r.run == run.id) & (_r.batch == batch.id)
    if job.action == "submit":
        _change(db, batch, state="sending", sent_at=time.time())
        job.bodies = {row.id: row.body for row in db.execute(sa.select(_r.id, _r.body).where(its))}
    elif job.action == "find":
        _change(db, batch, state="unsure")
        job.size, job.sent_at, job.may_give_up = batch.size, batch.sent_at, may_give_up
        job.others = list(db.scalars(sa.select(_b.provider_id).where(_b.provider_id.is_not(None))))
    elif job.action == "collect":
        rows = db.execute(sa.select(_r.id, _r.key, _r.sent).where(its))
        job.wanted, job.has_answers = {id: (key, sent) for id, key, sent in rows}, batch.has_answers
    elif job.action == "poll" and run.status in ("cancelled", "finished"):
        job.action = "cancel"
        _change(db, batch, is_cancelled=True)
    return job


def store(db: sa.Connection, run: Run, id: str, report: BatchReport, *, is_final: bool) -> None:
    """`is_final` if the report's trouble is not worth another try."""
    if not (batch := db.execute(batches.select().where(_b.id == id)).first()):
        return
    state = report.state or ("new" if batch.state == "sending" else batch.state)
    has_stopped = run.status in ("cancelled", "finished")
    if batch.state == "collected" and is_final:
        if not report.is_gone:
            log.warning("A batch's files were left at the provider. %s", report.trouble)
        return _dissolve(db, run, batch)
    if report.is_direct:
        db.execute(batch_requests.delete().where(_r.run == run.id, _r.batch == id))
    if state == "removed" or (report.is_gone and has_stopped):
        return _dissolve(db, run, batch)
    if report.is_too_large and batch.size > 1:
        return _change(db, batch, state=state) if batch.provider_id else _dissolve(db, run, batch)
    requests.answer(db, run.id, id, report.steps)
    # A trouble that is stored lets go of a cancelled run, so a passing one is not stored at first.
    is_told = is_final or not has_stopped
    _change(
        db,
        batch,
        state=state,
        provider_id=report.provider_id or batch.provider_id,
        has_answers=report.has_answers or batch.has_answers,
        trouble=report.trouble if is_told and state != "collected" else None,
    )
    if report.trouble and is_final:
        _pause(db, run, _GONE if report.is_gone else report.trouble)
    elif report.was_cancelled and state == "ended" and not batch.is_cancelled:
        _pause(db, run, _CANCELLED_ELSEWHERE)


def give_up(db: sa.Connection, batch: Batch, trouble: str) -> None:
    _change(db, batch, trouble=trouble)


def _dissolve(db: sa.Connection, run: Run, batch: Batch) -> None:
    """Those of its requests that have no result join a later batch."""
    its = batch_requests.update().where(_r.run == run.id, _r.batch == batch.id)
    db.execute(its.values(batch=None))
    db.execute(batches.delete().where(_b.id == batch.id))
    requests.release(db, run.id)


def _pause(db: sa.Connection, run: Run, reason: str) -> None:
    if run.status == "running":
        log.warning("Run paused: %s", reason, extra={"run": run.id})
        run.pause(reason)
        runs.save(db, run)


def _change(db: sa.Connection, batch: Batch, **values: object) -> None:
    db.execute(batches.update().where(_b.id == batch.id).values(values))
