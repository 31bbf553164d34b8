"""Finds the stored runs that have already paid for some of a batch."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db import derived, errata, runs, schema, suites
from tripos.api.db.runs import Run
from tripos.api.db.schema import SOURCE_KEY, attempts, problems
from tripos.api.runs import identity
from tripos.api.runs.batches import Batch
from tripos.api.scoring.pairing import pair_off

_a, _p = attempts.c, problems.c
_Row = sa.Row[*tuple[Any, ...]]


class Earlier(NamedTuple):
    """A stored run that is a part of a batch, or all of it."""

    run: Run
    positions: dict[int, int]
    """From each of its problems' positions to that problem's position in the batch."""
    corrected: int = 0
    """How many of those problems have another answer key in the batch."""

    def extends(self, batch: Batch) -> bool:
        more = len(batch.problems) > len(self.positions)
        return more or batch.settings.repeat > self.run.settings.repeat

    def rejudges(self, batch: Batch) -> bool:
        return batch.judging != self.run.judging or self.corrected > 0

    def changes(self, batch: Batch) -> bool:
        return self.extends(batch) or self.rejudges(batch)

    def only_retries(self, batch: Batch) -> bool:
        counts = self.run.counts
        return counts.failed > 0 and not (counts.pending or batch.recorded)


class Original(NamedTuple):
    """A stored run that stays as it is, and whose responses a new run starts from."""

    run: Run
    positions: dict[int, int]
    responses: int
    """How many of the batch's attempts it has a response to."""


def start_of(db: sa.Connection, batch: Batch) -> Earlier | Original | None:
    """For a batch that is no cell of a suite, and so may not change a run that a suite shows."""
    if not batch.resume:
        return None
    shown = {cell.run for suite in suites.where(db) for cell in suite.cells}
    free = (
        earlier
        for earlier in parts_of(db, batch)
        if earlier.run.id not in shown
        or not (earlier.changes(batch) or earlier.only_retries(batch))
    )
    return cheaper(db, batch, next(free, None))


def cheaper(db: sa.Connection, batch: Batch, earlier: Earlier | None) -> Earlier | Original | None:
    """The earlier run, unless extending it would pay for responses that a larger run has."""
    if earlier and not earlier.extends(batch):
        return earlier
    original = original_for(db, batch)
    has_more = original and (not earlier or original.responses > earlier.run.total)
    return original if has_more else earlier


def parts_of(db: sa.Connection, batch: Batch) -> list[Earlier]:
    """The runs that the batch could carry on, from the one that leaves least to do."""
    found = filter(None, (_as_part(db, run, batch) for run in _solved_alike(db, batch)))
    return sorted(found, key=lambda e: (-e.run.total, e.rejudges(batch), batch.stem != e.run.name))


def original_for(db: sa.Connection, batch: Batch) -> Original | None:
    """The run that has the most of the batch's responses. Only one is ever copied from, because
    nothing shows that two runs under one model's name were made by the same weights."""
    found = []
    for run in () if batch.recorded else _solved_alike(db, batch):
        rows = db.execute(sa.select(*_p["position", "id", "seen"]).filter_by(run=run.id)).all()
        if positions := _pair(rows, batch):
            solved = (_a.run == run.id) & derived.HAS_RESPONSE & (_a.repeat < batch.settings.repeat)
            query = sa.select(_a.position, sa.func.count()).where(solved).group_by(_a.position)
            if responses := sum(count for at, count in db.execute(query) if at in positions):
                found.append(Original(run, positions, responses))
    return max(found, key=lambda each: (each.responses, each.run.created_at), default=None)


def _solved_alike(db: sa.Connection, batch: Batch) -> Iterator[Run]:
    """A run may have named no model when no worker was up, and then stands for any."""
    ours, its = batch.settings.model, schema.runs.c.settings["model"].as_string()
    same_model = [its.is_(None) | (its == ours)] if ours else []
    for run in runs.where(db, schema.runs.c.fingerprint == batch.fingerprint, *same_model):
        if not batch.named or batch.stem in (run.name, run.stem):
            yield run


def _as_part(db: sa.Connection, run: Run, batch: Batch) -> Earlier | None:
    if run.settings.repeat > batch.settings.repeat:
        return None
    if run.contents == batch.contents:
        return Earlier(run, {at: at for at in batch.problems})
    unedited = run.problems_hash == batch.problems_hash
    if not (unedited or batch.named or run.source == batch.source):
        return None
    columns = _p["position", "id", "seen", "subject", "level", "metadata"]
    its = _p.run.in_([run.id, errata.aside(run.id)])
    rows = db.execute(sa.select(*columns, SOURCE_KEY).where(its)).all()
    positions = _pair(rows, batch)
    if len(positions) < len(rows):
        return None
    # Problems that a filter had left out were not added to the file.
    if len(batch.problems) > len(rows) and not unedited and run.filters != batch.filters:
        return None
    corrected = 0
    for row in rows:
        now = batch.problems[positions[row.position]]
        if (row.subject, row.level) != (now.subject, now.level):
            return None
        then = identity.given(row.source_key, row.metadata, batch.judging)
        corrected += then != identity.given(identity.answer_key(now), now.metadata, batch.judging)
    return Earlier(run, positions, corrected)


def _pair(rows: Sequence[_Row], batch: Batch) -> dict[int, int]:
    """By what the solver saw, since ids may be row numbers, which an added row shifts. Among
    problems that look alike, equal ids go together."""
    stored = [(row.position, row.id, row.seen) for row in rows]
    asked = [(at, batch.problems[at].id, batch.seen[at]) for at in sorted(batch.problems)]
    by_id_and_seen, by_seen = itemgetter(1, 2), itemgetter(2)
    return {old[0]: new[0] for old, new in pair_off(stored, asked, [by_id_and_seen, by_seen])}
