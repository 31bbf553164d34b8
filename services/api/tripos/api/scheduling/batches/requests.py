"""The requests that attempts wait for, from being deferred to being answered."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, batch_requests, batches
from tripos.api.scheduling import steps
from tripos.api.scheduling.flight import COLLECTED, STAGES
from tripos.schema.batches import BatchRequest
from tripos.schema.jobs import Role

_a, _b, _r = attempts.c, batches.c, batch_requests.c
WAITS = _a.stage.in_([each.working for each in STAGES.values()]) & _a.job.is_(None)
_OF_RUN = sa.select(*_b["state", "size", "sent_at", "trouble"]).where(_b.run == sa.bindparam("id"))


class Waiting(NamedTuple):
    """What a run has with its providers."""

    calls: int = 0
    message: str | None = None
    holds_run: bool = False
    """Whether its owner must stay, though the run has stopped."""


def add(
    db: sa.Connection, run: Run, new: Mapping[int, tuple[Role, Sequence[BatchRequest]]]
) -> None:
    """By attempt. One that is graded again may still have the same request on its way."""
    known = set(map(tuple, db.execute(sa.select(_r.attempt, _r.key).where(_r.attempt.in_(new)))))
    rows = [
        {"run": run.id, "attempt": attempt, "role": role, **request.model_dump()}
        for attempt, (role, requests) in new.items()
        for request in requests
        if (attempt, request.key) not in known
    ]
    if rows:
        db.execute(batch_requests.insert(), rows)


def answer(db: sa.Connection, run: str, batch: str, results: Mapping[int, bytes]) -> None:
    """Store each result as a step of its attempt, in the place of its request."""
    query = sa.select(_r.id, _r.attempt).where(_r.run == run, _r.batch == batch)
    is_open = _a.stage.not_in(["judged", "failed"])
    new: dict[int, list[bytes]] = {}
    for id, attempt in db.execute(query.join(attempts, _a.id == _r.attempt).where(is_open)):
        if id in results:
            new.setdefault(attempt, []).append(results[id])
    steps.store(db, new, ())
    if results:
        answered = batch_requests.delete().where(_r.id == sa.bindparam("request"))
        db.execute(answered, [{"request": id} for id in results])


def release(db: sa.Connection, run: str) -> None:
    """The attempts that have no request left wait for a worker again."""
    has_request = sa.exists().where(_r.attempt == _a.id)
    for waiting, working in STAGES.values():
        free = attempts.update().where(_a.run == run, _a.stage == working, _a.job.is_(None))
        db.execute(free.where(~has_request).values(stage=waiting, job=COLLECTED))


def runs_with_any(db: sa.Connection, among: Collection[str]) -> set[str]:
    found = set(db.scalars(sa.select(_b.run).where(_b.run.in_(among))))
    unsent = sa.select(_r.run).where(_r.run.in_(among), _r.batch.is_(None)).distinct()
    return found.union(db.scalars(unsent))


def waiting(db: sa.Connection, run: Run) -> Waiting:
    if not (rows := db.execute(_OF_RUN, {"id": run.id}).all()):
        return Waiting()
    calls = sum(row.size for row in rows)
    since = datetime.fromtimestamp(min(row.sent_at for row in rows), UTC)
    message = (
        f"{calls:,} {'call has' if calls == 1 else 'calls have'} been waiting in "
        f"{len(rows):,} {'batch' if len(rows) == 1 else 'batches'} at the provider since "
        f"{since:%Y-%m-%d %H:%M} UTC."
    )
    trouble = next((row.trouble for row in rows if row.trouble), None)
    if run.status == "paused":
        message += " Resume the run to collect the replies, or cancel it to stop them."
    elif run.status == "cancelled" and trouble:
        message += f" They could not be cancelled. {trouble} Cancel the run again to try again."
    elif run.status == "cancelled":
        message += " They are being cancelled."
    elif trouble:
        message += f" {trouble}"
    is_cancelling = run.status in ("cancelled", "finished") and any(not r.trouble for r in rows)
    return Waiting(calls, message, is_cancelling or any(row.state == "sending" for row in rows))


def try_again(db: sa.Connection, run: Run) -> bool:
    """Forget what went wrong with the run's batches. Gives whether it has any."""
    return bool(db.execute(batches.update().where(_b.run == run.id).values(trouble=None)).rowcount)
