"""Makes a run of a batch, or carries on the run that the batch already is."""

import os
import secrets
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, problems, scores, submissions, transcripts
from tripos.api.errors import Conflict
from tripos.api.runs import control
from tripos.api.runs.batches import Batch
from tripos.api.scheduling import order
from tripos.api.scheduling.leases import Owner
from tripos.api.scoring import gate, tally
from tripos.schema import folders
from tripos.schema.blobs import pack
from tripos.schema.message import Ending
from tripos.schema.metadata import is_cut_off, of_repeat
from tripos.schema.problem import Problem

Submission = Literal["created", "resumed", "extended", "rejudged"]
_a, _s = attempts.c, scores.c


class Earlier(NamedTuple):
    """A stored run that is a part of a batch, or all of it."""

    run: Run
    positions: set[int]

    def extends(self, batch: Batch) -> bool:
        more = len(batch.problems) > len(self.positions)
        return more or batch.settings.repeat > self.run.settings.repeat

    def rejudges(self, batch: Batch) -> bool:
        return batch.judging != self.run.judging


def submit(
    db: sa.Connection, batch: Batch, key: str | None, owner: Owner, home: Path
) -> tuple[Run, Submission]:
    if key and (sent := db.execute(submissions.select().filter_by(key=key)).first()):
        if sent.digest != batch.digest:
            raise Conflict("This Idempotency-Key was already used for a different request.")
        return runs.find(db, sent.run), "resumed"
    run, submission = carry_on(db, batch, continued(db, batch), owner, home)
    if key:
        db.execute(submissions.insert().values(key=key, run=run.id, digest=batch.digest))
    return run, submission


def continued(db: sa.Connection, batch: Batch) -> Earlier | None:
    return next(iter(parts_of(db, batch)), None) if batch.resume else None


def parts_of(db: sa.Connection, batch: Batch) -> list[Earlier]:
    """The runs that the batch could carry on, from the one that leaves least to do."""
    found = []
    for run in runs.where(db, schema.runs.c.problems_hash == batch.problems_hash):
        if not batch.matches(run.fingerprint, run.settings.model):
            continue
        if batch.named and batch.stem not in (run.name, run.stem):
            continue
        has = set(db.scalars(sa.select(_s.position).where(_s.run == run.id)))
        if run.settings.repeat <= batch.settings.repeat and has <= batch.problems.keys():
            found.append(Earlier(run, has))
    return sorted(found, key=lambda e: (-e.run.total, e.rejudges(batch), batch.stem != e.run.name))


def carry_on(
    db: sa.Connection, batch: Batch, earlier: Earlier | None, owner: Owner, home: Path
) -> tuple[Run, Submission]:
    """Start the batch: as a new run, unless there is an `earlier` one."""
    submission: Submission
    if earlier is None:
        run, submission = _create(db, batch, home), "created"
        _add_attempts(db, run, batch, set())
    else:
        run, submission = earlier.run, "resumed"
        control.retry(db, run)
        if earlier.rejudges(batch):
            control.rejudge(db, run, batch.judging)
            submission = "rejudged"
        if earlier.extends(batch):
            _add_attempts(db, run, batch, earlier.positions)
            submission = "extended"
    run.settings = batch.settings.model_copy(
        update={"model": batch.settings.model or run.settings.model}
    )
    run.budget_suite = None
    owner.start(db, run)
    gate.begin(db, run)
    return run, submission


def _create(db: sa.Connection, batch: Batch, home: Path) -> Run:
    # Names are also folders, and some file systems do not tell cases apart.
    taken = {name.casefold() for name in db.scalars(sa.select(schema.runs.c.name))}
    names = folders.names_for(batch.stem, Path(db.engine.url.database or "").name)
    run = Run(
        id=secrets.token_hex(6),
        name=next(n for n in names if n.casefold() not in taken and not os.path.lexists(home / n)),
        stem=batch.stem,
        source=batch.source,
        fingerprint=batch.fingerprint,
        problems_hash=batch.problems_hash,
        version=version("tripos"),
        settings=batch.settings,
    )
    db.execute(schema.runs.insert().values(run.model_dump(mode="json")))
    return run


def _add_attempts(db: sa.Connection, run: Run, batch: Batch, has: set[int]) -> None:
    new = {at: problem for at, problem in batch.problems.items() if at not in has}
    if new:
        keys: list[dict[str, object]] = [
            {"run": run.id, "position": at, "subject": problem.subject, "level": problem.level}
            for at, problem in new.items()
        ]
        places = ({"place": order.place(batch.settings.seed, p.id or "")} for p in new.values())
        texts = (
            {
                "id": p.id,
                "problem": p.problem,
                "reference": p.reference,
                "metadata": p.metadata or None,
            }
            for p in new.values()
        )
        db.execute(scores.insert(), [k | c for k, c in zip(keys, places, strict=True)])
        db.execute(problems.insert(), [k | c for k, c in zip(keys, texts, strict=True)])
    totals = [{"at": at, "wanted": batch.repeats(p)} for at, p in batch.problems.items()]
    grew = batch.settings.repeat > run.settings.repeat
    run.change(repeat=batch.settings.repeat)
    if batch.recorded:
        _add_recorded(db, run, batch, list(new))
    else:
        _add_pending(db, run)
    set_total = scores.update().where(_s.run == run.id, _s.position == sa.bindparam("at"))
    db.execute(set_total.values(total=sa.bindparam("wanted")), totals)
    run.total = sum(total["wanted"] for total in totals)
    tally.recount(db, run, [*(has if grew else ()), *(new if batch.recorded else ())])


def _add_pending(db: sa.Connection, run: Run) -> None:
    """The database makes the rows itself, several times faster than we could send them."""
    repeats = sa.select(sa.literal_column("0", sa.Integer).label("n")).cte(recursive=True)
    repeats = repeats.union_all(
        sa.select(repeats.c.n + 1).where(repeats.c.n + 1 < run.settings.repeat)
    )
    rows = (
        sa.select(_s.run, _s.position, _s.place, repeats.c.n, sa.literal("pending"))
        .join_from(scores, repeats, repeats.c.n >= _s.total)
        .where(_s.run == run.id)
        .order_by(_s.position, repeats.c.n)
    )
    columns = ["run", "position", "place", "repeat", "stage"]
    db.execute(attempts.insert().from_select(columns, rows))


def _ending(problem: Problem, repeat: int) -> Ending:
    return "truncated" if is_cut_off(of_repeat(problem.metadata, repeat)) else "recorded"


def _add_recorded(db: sa.Connection, run: Run, batch: Batch, positions: list[int]) -> None:
    responses = {at: batch.problems[at].recorded for at in positions}
    places = dict(db.execute(sa.select(_s.position, _s.place).where(_s.run == run.id)).all())
    rows = [
        {"run": run.id, "position": at, "place": places[at], "repeat": n}
        | {"stage": "solved", "ending": _ending(batch.problems[at], n)}
        for at in positions
        for n in range(len(responses[at]))
    ]
    made = db.execute(attempts.insert().returning(_a.id, _a.position, _a.repeat), rows).all()
    db.execute(
        transcripts.insert(),
        [{"attempt": id_, "response": pack(responses[at][n])} for id_, at, n in made],
    )
