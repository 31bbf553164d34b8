"""A cell that may not change a stored run starts from a copy of what that run has paid for."""

from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, transcripts
from tripos.api.runs.batches import Batch
from tripos.api.scoring import gate, tally

_a, _t = attempts.c, transcripts.c
_SOLVING = ("ending", "usage", "override", "note", "reviewed_at")
_JUDGING = (
    *("verdict", "approximate", "disputed", "fault"),
    *("decided_by", "vote", "extracted", "reason"),
)


class Original(NamedTuple):
    run: Run
    responses: int
    """How many of the batch's attempts it has a response to."""


def original_for(db: sa.Connection, batch: Batch) -> Original | None:
    if batch.recorded:
        return None
    found = []
    for run in runs.where(db, schema.runs.c.fingerprint == batch.fingerprint):
        solved = (_a.run == run.id) & _a.ending.is_not(None) & (_a.repeat < batch.settings.repeat)
        counts = db.execute(
            sa.select(_a.position, sa.func.count()).where(solved).group_by("position")
        )
        if responses := sum(count for position, count in counts if position in batch.problems):
            found.append(Original(run, responses))
    return max(found, key=lambda each: each.responses, default=None)


def copy(db: sa.Connection, original: Run, run: Run) -> None:
    """Into a run that is new. Verdicts are kept if the judging is the same. Saves the run."""
    # It may have been re-judged or extended since it was read, for another cell.
    original, old = runs.find(db, original.id), attempts.alias()
    twins = (_a.run == run.id) & (old.c.run == original.id) & old.c.ending.is_not(None)
    twins &= (old.c.position == _a.position) & (old.c.repeat == _a.repeat)
    texts = sa.select(_a.id, _t.response, _t.messages).where(twins, _t.attempt == old.c.id)
    db.execute(transcripts.insert().from_select(["attempt", "response", "messages"], texts))
    update = attempts.update().where(twins)
    db.execute(update.values(stage="solved", **{name: old.c[name] for name in _SOLVING}))
    if original.judging == run.judging:
        judged = update.where(old.c.stage == "judged")
        db.execute(judged.values(stage="judged", **{name: old.c[name] for name in _JUDGING}))
        run.judge_controls = original.judge_controls
    run.provenance, run.edition = original.provenance, original.edition
    copied = sa.select(_a.position).where(_a.run == run.id, _a.ending.is_not(None)).distinct()
    tally.recount(db, run, db.scalars(copied).all())
    gate.check(db, run)
    runs.save(db, run)
