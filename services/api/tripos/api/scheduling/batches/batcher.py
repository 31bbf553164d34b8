"""Has the workers submit, poll, collect and remove the batches of this process's runs."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.runs.reader import Store
from tripos.api.scheduling.batches import forming, requests, states
from tripos.broker.base import Broker, BrokerDown, slots
from tripos.schema.batches import BatchReport
from tripos.schema.errors import TriposError
from tripos.schema.jobs import BatchJob, Blocked, Failed

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 1.0, 60.0
"""Between these, the wait for the next poll is a tenth of the wait so far."""
SHOWS_WITHIN_SECONDS = 15.0
"""How long after its sender was lost a submission may still appear at the provider."""
_JOB_SECONDS = 3600
_TRIES = 6
"""Of a job that fails in a way that may pass. A running run polls for as long as it takes."""
_NO_WORKER = "No worker here has the model's address."

Write = Callable[[Callable[[sa.Connection], Any]], Awaitable[Any]]


@dataclass
class _Pace:
    """What this process knows of a batch beside what is stored."""

    phase: object = None
    since: float = field(default_factory=time.monotonic)
    due: float = 0
    failures: int = 0
    is_busy: bool = False


class Batcher:
    """Its transactions all run on the dispatcher's one thread, which alone touches its state."""

    def __init__(
        self, store: Store, broker: Broker, write: Write, wake: Callable[[], None]
    ) -> None:
        self._store, self._broker, self._write, self._wake = store, broker, write, wake
        self._paces: defaultdict[str, _Pace] = defaultdict(_Pace)
        self._most: dict[str, int] = {}
        """For a run whose provider has refused a batch as too large."""

    async def run(self, owned: Callable[[], list[str]]) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await asyncio.sleep(TICK_SECONDS)
                try:
                    due = await self._write(partial(self._due, ids)) if (ids := owned()) else []
                except TriposError:
                    continue  # The dispatcher tells of a database that cannot be used.
                except Exception:
                    log.exception("Batches cannot be sent just now.")
                    continue
                for run, job in due:
                    tasks.create_task(self._do(run, job))

    def _due(self, ids: list[str], db: sa.Connection) -> list[tuple[str, BatchJob]]:
        due = []
        with_any = self._store.waits.in_batches = requests.runs_with_any(db, ids)
        for run in self._own(db, *with_any) if with_any else ():
            goes = run.status == "running" and not self._store.owner.draining
            if goes:
                forming.form(db, run, self._most.get(run.id))
            for batch in states.of_run(db, run):
                if job := self._job_for(db, run, batch, goes=goes):
                    due.append((run.id, job))
        return due

    def _job_for(
        self, db: sa.Connection, run: Run, batch: states.Batch, *, goes: bool
    ) -> BatchJob | None:
        pace, now = self._paces[batch.id], time.monotonic()
        is_cancelling = run.status in ("cancelled", "finished") and not batch.trouble
        if pace.is_busy:
            return None
        if not goes and (batch.state == "new" or not is_cancelling):
            states.rest(db, run, batch)
            del self._paces[batch.id]
            return None
        phase = "unsure" if batch.state == "sending" else batch.state, is_cancelling
        if phase != pace.phase:
            pace.phase, pace.since = phase, now
            pace.due = pace.due if pace.failures else 0
        status = self._store.waits.status
        if not (status and slots(status, states.queue_of(run, batch))):
            if is_cancelling and not run.shared:
                states.give_up(db, batch, _NO_WORKER)
            return None
        if now < pace.due:
            return None
        job = states.next_job(db, run, batch, may_give_up=now - pace.since > SHOWS_WITHIN_SECONDS)
        pace.is_busy = True
        return job

    async def _do(self, run: str, job: BatchJob) -> None:
        report = BatchReport(state="unsure" if job.action == "submit" else None, is_passing=True)
        with suppress(TimeoutError, BrokerDown):
            outcome = await self._broker.ask(job, _JOB_SECONDS)
            if isinstance(outcome, BatchReport):
                report = outcome
            elif isinstance(outcome, Blocked):
                report = BatchReport(trouble=outcome.reason)
            elif isinstance(outcome, Failed):
                report.trouble = outcome.error
        try:
            await self._write(partial(self._store_report, run, job, report))
        except Exception as error:
            # What is stored still says what to do next, and that is safe to do again.
            log.error("A batch's state could not be stored: %s", error)
        finally:
            self._paces[job.batch].is_busy = False
        if report.state == "removed":
            del self._paces[job.batch]
        self._wake()

    def _store_report(self, id: str, job: BatchJob, report: BatchReport, db: sa.Connection) -> None:
        pace, now = self._paces[job.batch], time.monotonic()
        if report.trouble:
            pace.failures += 1
        elif job.action != "find":
            pace.failures = 0
        wait = max(FIRST_POLL_SECONDS * 2 ** min(pace.failures, 10) / 2, (now - pace.since) / 10)
        is_waiting = report.trouble or report.state in ("open", "unsure", None)
        pace.due = now + min(LONGEST_POLL_SECONDS, max(FIRST_POLL_SECONDS, wait)) * bool(is_waiting)
        for run in self._own(db, id):
            may_wait = job.action not in ("submit", "remove") and run.status == "running"
            is_spent = pace.failures >= _TRIES and not may_wait
            if report.is_too_large:
                size = next((b.size for b in states.of_run(db, run) if b.id == job.batch), 1)
                self._most[id] = max(1, size // 2)
            elif report.steps and id in self._most:
                # The provider's queue may have been full of other runs' requests.
                self._most[id] += math.ceil(self._most[id] / 4)
            if is_final := bool(report.trouble) and (is_spent or not report.is_passing):
                pace.failures = 0
            states.store(db, run, job.batch, report, is_final=is_final)

    def _own(self, db: sa.Connection, *ids: str) -> list[Run]:
        table = schema.runs.c
        return runs.where(db, table.id.in_(ids), table.owner == self._store.owner.name)
