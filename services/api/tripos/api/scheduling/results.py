"""Stores what the workers send back. A result that comes twice, or too late, changes nothing."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from tripos.api.db import derived, images, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, grades, responses, transcripts
from tripos.api.review import reviews
from tripos.api.scheduling import steps
from tripos.api.scheduling.batches import requests
from tripos.api.scheduling.steps import Row
from tripos.api.scoring import gate, tally
from tripos.schema.batches import BatchReport, BatchRequest, Deferred
from tripos.schema.blobs import pack
from tripos.schema.image import Image
from tripos.schema.jobs import (
    Blocked,
    Failed,
    Held,
    Judged,
    Progress,
    Provenance,
    Result,
    Returned,
    Role,
    Solved,
)
from tripos.schema.usage import Usage

log = logging.getLogger(__name__)
_MAX_NOTED = 20
_FREE = Usage()

_a = attempts.c
_WRITTEN = ("stage", "job", "alone", "usage", "error", "strikes", "tries")
_SELECT = sa.select(
    *_a["id", "run", "position", "grading", *_WRITTEN], derived.HAS_RESPONSE.label("answered")
).where(_a.id.in_(sa.bindparam("ids")))
_UPDATE = attempts.update().where(_a.id == sa.bindparam("attempt"))
_FORGET = transcripts.delete().where(transcripts.c.attempt.in_(sa.bindparam("ids")))
_INSERT = {table: table.insert() for table in (responses, transcripts, grades)}
_GRADE = {"score", "extracted", "reason", "approximate", "decided_by", "fault"}


def record(db: sa.Connection, run: Run, results: Sequence[Result]) -> set[str]:
    """Store one run's results, and give the jobs that they have made needless."""
    ids = list({attempt for result in results for attempt in result.ticket.attempts})
    found = db.execute(_SELECT, {"ids": ids}).mappings()
    rows = {row["id"]: dict(row) for row in found if row["run"] == run.id}
    changes = _Changes(run)
    for result in results:
        if all(attempt in rows for attempt in result.ticket.attempts):
            changes.apply(result, [rows[attempt] for attempt in result.ticket.attempts])
    if forgotten := changes.new[transcripts]:
        db.execute(_FORGET, {"ids": list(forgotten)})
    images.store(db, run.id, changes.images)
    steps.store(db, changes.steps, changes.over)
    if changes.requests:
        requests.add(db, run, changes.requests)
    if changed := changes.rows.values():
        updates = [{"attempt": row["id"], **{c: row[c] for c in _WRITTEN}} for row in changed]
        with tally.changing(db, run, {row["id"]: row["position"] for row in changed}):
            db.execute(_UPDATE, updates)
            for table, new in changes.new.items():
                if new:
                    db.execute(_INSERT[table], list(new.values()))
            if run.tally.get("reviewed"):
                first = {at for at, grade in changes.new[grades].items() if not grade["number"]}
                reviews.cover_later_repeats(db, run, first)
        gate.check(db, run)
        runs.save(db, run)
    return changes.needless


class _Changes:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.rows: dict[int, Row] = {}
        self.new: dict[sa.Table, dict[int, Row]] = {table: {} for table in _INSERT}
        """The rows to add to each table, by attempt."""
        self.steps: defaultdict[int, list[bytes]] = defaultdict(list)
        self.over: set[int] = set()
        """The attempts whose steps are of no more use."""
        self.images: list[Image] = []
        self.needless: set[str] = set()
        self.requests: dict[int, tuple[Role, list[BatchRequest]]] = {}

    def apply(self, result: Result, rows: list[Row]) -> None:
        job, outcome = result.ticket.job, result.outcome
        stages = {row["stage"] if row["job"] == job else None for row in rows}
        if isinstance(outcome, Returned):
            if stages not in ({"solving"}, {"judging"}):
                return
            outcome = self._returned(rows, outcome) or outcome
        if isinstance(outcome, Solved):
            outcome = self._foreign(rows[0], outcome) or outcome
        if isinstance(outcome, Returned | BatchReport):
            pass
        elif stages == {"judging"} or result.ticket.role == "judge":
            self._grading(rows, job, outcome, awaited=stages == {"judging"})
        elif len(rows) != 1 or isinstance(outcome, Judged) or steps.has_ended(rows[0], job):
            return
        elif isinstance(outcome, Held):
            self._held(rows[0], job)
        elif isinstance(outcome, Progress):
            new, spent = steps.advance(rows[0], job, outcome)
            steps.charge(rows[0], spent)
            if not rows[0]["answered"]:
                self.steps[rows[0]["id"]] += new
        elif isinstance(outcome, Solved) or not rows[0]["answered"]:
            self._ended(rows[0], job, outcome, awaited=stages == {"solving"})
        if isinstance(outcome, Blocked) and None not in stages:
            if self.run.status == "running":
                log.warning("Run paused: %s", outcome.reason, extra={"run": self.run.id})
            self.run.pause(outcome.reason)
        self.rows.update((row["id"], row) for row in rows)

    def _returned(self, rows: list[Row], outcome: Returned) -> Failed | None:
        """The attempts wait again, unless their job is found to kill its workers."""
        before = max(row["strikes"] or 0 for row in rows)
        if failure := outcome.failure(before):
            return failure
        for row in rows:
            waiting = "pending" if row["stage"] == "solving" else "solved"
            row.update(stage=waiting, job=None, strikes=outcome.strikes(before))
        return None

    def _foreign(self, row: Row, outcome: Solved) -> Blocked | None:
        """Another model's chat is paid for, but nothing of it may stay in this run."""
        now, model = outcome.provenance.served, self.run.settings.model
        if now and (conflict := now.conflict(model, self.run.served)):
            self.over.add(row["id"])
            return Blocked(reason=conflict, usage=outcome.usage)
        return None

    def _held(self, row: Row, job: str) -> None:
        """Its worker was not dead after all, and keeps the job unless another has begun it."""
        if not row["answered"] and row["job"] != job:
            row["strikes"] = max(0, (row["strikes"] or 0) - 1)
            if row["stage"] == "pending" and self.run.owner:
                row.update(stage="solving", job=job)

    def _ended(
        self, row: Row, job: str, outcome: Solved | Failed | Blocked | Deferred, *, awaited: bool
    ) -> None:
        went_further = steps.taken(row, job) > 0
        steps.charge(row, steps.end(row, job, outcome.usage))
        if isinstance(outcome, Solved):
            # A response is paid for, so the first is kept even if we had given its job up.
            if not row["answered"]:
                self._solved(row, job, outcome)
        elif awaited and isinstance(outcome, Failed):
            self._fail(row, outcome.error)
            # Steps that lead straight back to the failure would make every retry fail.
            if not (outcome.resumable and went_further):
                self.over.add(row["id"])
            messages = [message.stored() for message in outcome.messages]
            self._add(transcripts, row, messages=pack(messages))
        elif awaited and isinstance(outcome, Blocked):
            row.update(stage="pending", job=None)
        elif awaited and isinstance(outcome, Deferred):
            self._defer(row, "solver", outcome)

    def _defer(self, row: Row, role: Role, outcome: Deferred) -> None:
        row.update(job=None, strikes=None)
        self.requests[row["id"]] = role, outcome.requests

    def _solved(self, row: Row, job: str, outcome: Solved) -> None:
        if row["stage"] == "solving" and row["job"] != job:
            self.needless.add(row["job"])
        row.update(stage="solved", job=job, answered=True, error=None, strikes=None)
        self.over.add(row["id"])
        text, messages = outcome.packed().blobs
        self._add(responses, row, ending=outcome.ending, text=text)
        self._add(transcripts, row, messages=messages)
        self.images += outcome.images
        self._note(outcome.provenance)

    def _note(self, new: Provenance) -> None:
        for old in self.run.provenance:
            if all(value == getattr(new, name) for name, value in old if name != "notes"):
                old.notes = list(dict.fromkeys(old.notes + new.notes))[:_MAX_NOTED]
                return
        self.run.provenance = [*self.run.provenance, new][:_MAX_NOTED]

    def _grading(self, rows: list[Row], job: str, outcome: object, *, awaited: bool) -> None:
        """What a judge model's calls cost is counted once, even if their job was given up."""
        first = rows[0]
        if steps.has_ended(first, job):
            return
        if isinstance(outcome, Progress):
            new, spent = steps.advance(first, job, outcome)
            self.run.judge_usage += Usage(**spent)
            if awaited:
                self.steps[first["id"]] += new
        elif isinstance(outcome, Judged | Failed | Blocked | Deferred):
            if outcome.usage != _FREE or steps.taken(first, job):
                self.run.judge_usage += Usage(**steps.end(first, job, outcome.usage))
            if awaited and isinstance(outcome, Deferred):
                self._defer(first, "judge", outcome)
            elif awaited and not isinstance(outcome, Deferred):
                self._judged(rows, outcome)

    def _judged(self, rows: list[Row], outcome: Judged | Failed | Blocked) -> None:
        if isinstance(outcome, Judged) and outcome.controls:
            self.run.judge_controls = self.run.judge_controls or outcome.controls
            rows[0].update(stage="solved", job=None, strikes=None)
        elif isinstance(outcome, Judged) and len(outcome.judgements) == len(rows):
            for row, judgement in zip(rows, outcome.judgements, strict=True):
                if judgement.needs_model:
                    row.update(stage="solved", job=None, alone=True, strikes=None)
                    continue
                if judgement.error:
                    self._fail(row, judgement.error)
                    continue
                row.update(stage="judged", job=None)
                self.over.add(row["id"])
                self._add(
                    grades,
                    row,
                    **judgement.verdict.model_dump(include=_GRADE),
                    details=judgement.verdict.details or None,
                    number=row["grading"],
                    vote=judgement.vote,
                    disputed=judgement.disputed,
                )
        elif isinstance(outcome, Blocked) or len(rows) > 1:
            # One response may have broken a whole batch; only that one should fail.
            for row in rows:
                row.update(stage="solved", job=None)
                if not isinstance(outcome, Blocked):
                    row.update(alone=True, strikes=None)
        else:
            cause = outcome.error if isinstance(outcome, Failed) else "no verdict came back"
            self._fail(rows[0], f"Judging failed: {cause}")
            if not (isinstance(outcome, Failed) and outcome.resumable):
                self.over.add(rows[0]["id"])

    def _fail(self, row: Row, error: str) -> None:
        log.warning("Attempt failed: %s", error, extra={"run": self.run.id, "attempt": row["id"]})
        row.update(stage="failed", job=None, error=error)

    def _add(self, table: sa.Table, row: Row, **columns: object) -> None:
        self.new[table][row["id"]] = {"attempt": row["id"], **columns}
