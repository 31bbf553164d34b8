"""The store as routes and pages read it. A run is given by its id or its name."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from tripos.api.db import runs
from tripos.api.db.database import Database
from tripos.api.db.runs import Run
from tripos.api.errors import NotFound
from tripos.api.runs import listing
from tripos.api.runs.search_index import Indexer
from tripos.api.scheduling import flight
from tripos.api.scheduling.batches import requests
from tripos.api.scheduling.leases import Owner
from tripos.api.scheduling.waits import Waits
from tripos.api.scoring import comparison, pairing, summaries
from tripos.runtime.settings import Settings
from tripos.schema.attempts import Attempt, AttemptFilter, AttemptPage
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.summary import Summary

_STREAMED_AT_ONCE = 200
_STREAMED_BYTES = 4 * 2**20


class Store(Database):
    def __init__(self, settings: Settings, *, shared: bool) -> None:
        self.indexer = Indexer(self)
        super().__init__(settings)
        self.owner = Owner(settings.lease_seconds, shared=shared)
        self.waits = Waits()
        self._figures: dict[str, tuple[int, dict[str, Any]]] = {}

    def close(self) -> None:
        self.indexer.close()
        super().close()

    def summary(self, run: str) -> Summary:
        with self.read() as db:
            return self._summarize(db, runs.find(db, run))

    def summaries(self) -> list[Summary]:
        """Newest first."""
        with self.read() as db:
            return [self._summarize(db, run) for run in reversed(runs.where(db))]

    def attempts(
        self, run: str, wanted: AttemptFilter, offset: int, limit: int, transcripts: bool
    ) -> AttemptPage:
        found, total = self.iter_page(run, wanted, offset, limit, transcripts)
        return AttemptPage(attempts=list(found), total=total, offset=offset, limit=limit)

    def iter_page(
        self, run: str, wanted: AttemptFilter, offset: int, limit: int, transcripts: bool
    ) -> tuple[Iterator[Attempt], int]:
        """A page's attempts, in constant memory, and how many match in all."""
        with self.read() as db:
            found = runs.find(db, run)
            ids, total = listing.page(db, found, wanted, offset, limit)
        if wanted.search:
            self.indexer.request(found.id)
        return self._load(ids, wanted, transcripts), total

    def attempt(self, run: str, attempt: int) -> Attempt:
        with self.read() as db:
            found = runs.find(db, run)
            if not listing.belongs(db, found.id, attempt):
                raise NotFound(f"Run {found.name} has no attempt {attempt}.")
            return next(listing.load(db, [attempt], whole=True, blind=False))

    def iter_attempts(
        self, run: str, wanted: AttemptFilter, transcripts: bool
    ) -> Iterator[Attempt]:
        """In constant memory, and with no transaction left open while the reader is slow."""
        with self.read() as db:
            found = runs.find(db, run).id
            if wanted.search or wanted.only == "to_audit":
                return self._load(list(listing.matching(db, found, wanted)), wanted, transcripts)
        return self._stream(found, wanted, transcripts)

    def compare(self, a: str, b: str, how: Comparing) -> Comparison:
        with self.read() as db:
            both = [pairing.stored(db, runs.find(db, run)) for run in (a, b)]
        return comparison.of_runs(both[0], both[1], how)

    def _load(self, ids: list[int], wanted: AttemptFilter, whole: bool) -> Iterator[Attempt]:
        start = 0
        while some := ids[start : start + _STREAMED_AT_ONCE]:
            with self.read() as db:
                some = listing.within_bytes(db, some, _STREAMED_BYTES)
                found = listing.load(db, some, whole=whole, blind=wanted.only == "to_audit")
            yield from found
            start += len(some)

    def _stream(self, run: str, wanted: AttemptFilter, whole: bool) -> Iterator[Attempt]:
        place = (-1, -1)
        while True:
            with self.read() as db:
                rows = listing.after(db, run, wanted, place, _STREAMED_AT_ONCE)
            yield from self._load([row.id for row in rows], wanted, whole)
            if len(rows) < _STREAMED_AT_ONCE:
                return
            place = rows[-1].position, rows[-1].repeat

    def _summarize(self, db: sa.Connection, run: Run) -> Summary:
        known = self._figures.get(run.id)
        if known is None or known[0] != run.revision:
            known = self._figures[run.id] = run.revision, summaries.figures(db, run)
        summary = summaries.summarize(run, known[1], self.settle(db, run))
        summary.calls_in_batches = requests.waiting(db, run).calls if summary.counts.pending else 0
        return summary

    def settle(self, db: sa.Connection, run: Run) -> int:
        """Give a run that was read its present status and message. Gives its attempts in flight."""
        if is_abandoned := self.owner.abandoned(run):
            run.pause(
                "The process that was working on this run has stopped. Resume the run to go on."
            )
        elif run.status == "running":
            run.message = self.waits.of(run) if self.owner.serves(run) else self.owner.awaited(run)
        waiting = requests.waiting(db, run) if run.status != "finished" or run.owner else None
        if waiting and waiting.message:
            run.message = " ".join(filter(None, (run.message, waiting.message)))
        if is_abandoned:
            return 0
        in_flight = flight.attempts_of(db, run.id)
        if run.owner and run.status != "running":
            # It is not at rest while its batches are being cancelled, or their replies read.
            in_flight += waiting.calls if waiting and waiting.holds_run else 0
            in_flight = in_flight or int(flight.has_collected(db, run.id))
        return in_flight
