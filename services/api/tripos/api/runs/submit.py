"""Makes a run of a batch, or carries on the run that the batch already is."""

import os
import secrets
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import sqlalchemy as sa

from tripos.api.db import errata, images, runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, problems, responses, scores, submissions
from tripos.api.errors import Conflict
from tripos.api.review import audits
from tripos.api.runs import control, copies, dropping, identity, matching, regrading
from tripos.api.runs.batches import Batch
from tripos.api.runs.matching import Earlier, Original
from tripos.api.runs.regrading import Given
from tripos.api.scheduling import order
from tripos.api.scheduling.leases import Owner
from tripos.api.scoring import gate, problem_scores, tally
from tripos.schema import folders
from tripos.schema.blobs import pack
from tripos.schema.metadata import error_of, is_cut_off, of_repeat, rating_of, usage_of

Submission = Literal["created", "resumed", "extended", "rejudged"]
_a, _s = attempts.c, scores.c


class Submitted(NamedTuple):
    run: Run
    submission: Submission
    changes: Sequence[str] = ()
    """How the batch differs from the stored run that it starts from, as sentences."""


def submit(db: sa.Connection, batch: Batch, key: str | None, owner: Owner, home: Path) -> Submitted:
    if key and (sent := db.execute(submissions.select().filter_by(key=key)).first()):
        if sent.digest != batch.digest:
            raise Conflict("This Idempotency-Key was already used for a different request.")
        return Submitted(runs.find(db, sent.run), "resumed")
    submitted = carry_on(db, batch, matching.start_of(db, batch), owner, home)
    if key:
        db.execute(submissions.insert().values(key=key, run=submitted.run.id, digest=batch.digest))
    return submitted


def carry_on(
    db: sa.Connection, batch: Batch, start: Earlier | Original | None, owner: Owner, home: Path
) -> Submitted:
    """Start the batch: as a new run, unless it starts from an `Earlier` one."""
    submission: Submission
    other_grader = start is not None and start.run.judging != batch.judging
    if isinstance(start, Earlier):
        submission = "rejudged" if start.rejudges(batch) else "resumed"
        run, changes, corrected = start.run, [], _bring_up_to_date(db, start, batch)
        if start.extends(batch):
            _add_attempts(db, run, batch, set(start.positions.values()))
            submission = "extended"
        if added := len(batch.problems) - len(start.positions):
            changes.append(f"Problems added: {added:,}.")
    else:
        run, submission, changes, corrected = _create(db, batch, home), "created", [], 0
        _add_attempts(db, run, batch, set())
        if start:
            corrected = copies.copy(db, start, run)
            changes.append(f"Responses reused from run {start.run.name}: {start.responses:,}.")
    if other_grader:
        changes.append("The grader changed, so the stored responses are graded again.")
    if corrected:
        changes.append(f"Problems whose reference changed, which are graded again: {corrected:,}.")
    run.settings = batch.settings.model_copy(
        update={"model": batch.settings.model or run.settings.model}
    )
    if run.contents != batch.contents:
        problem_scores.find_clusters(db, run.id)
        run.revision += 1
    run.problems_hash, run.contents, run.filters = (
        batch.problems_hash,
        batch.contents,
        batch.filters,
    )
    run.budget_suite, run.doubts = None, batch.doubts
    if errata.of_run(db, run.id):
        regrading.update(db, run, run.judging, {})
        dropping.set_aside(db, run)
    owner.start(db, run)
    gate.begin(db, run)
    return Submitted(run, submission, changes)


def _bring_up_to_date(db: sa.Connection, earlier: Earlier, batch: Batch) -> int:
    """Give the run the batch's grader, order, ids and answer keys. Gives how many keys changed."""
    run, kept = earlier.run, {at: batch.problems[at] for at in earlier.positions.values()}
    dropping.restore(db, run)
    control.retry(db, run)
    if run.contents == batch.contents and not earlier.rejudges(batch):
        return 0
    moves = [{"old": old, "new": -1 - new} for old, new in earlier.positions.items() if old != new]
    # By way of negative positions, since no two problems may ever share one.
    for table in (problems, scores, attempts) if moves else ():
        its, position = table.update().filter_by(run=run.id), table.c.position
        its_one = its.where(position == sa.bindparam("old"))
        db.execute(its_one.values(position=sa.bindparam("new")), moves)
        db.execute(its.where(position < 0).values(position=-1 - position))
    rename = problems.update().filter_by(run=run.id, position=sa.bindparam("at"))
    db.execute(rename, [{"at": at, "id": problem.id} for at, problem in kept.items()])
    keys = {at: Given(identity.answer_key(p), p.metadata or None) for at, p in kept.items()}
    run.revision += 1
    return regrading.update(db, run, batch.judging, keys)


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
                "images": [image.sha256 for image in p.images] or None,
                "reference": p.reference,
                "answer_key": identity.answer_key(p),
                "seen": batch.seen[at],
                "metadata": p.metadata or None,
            }
            for at, p in new.items()
        )
        images.store(db, run.id, (image for p in new.values() for image in p.images))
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


def _add_recorded(db: sa.Connection, run: Run, batch: Batch, positions: list[int]) -> None:
    """A request that the log's own harness could not complete is a failed attempt."""
    places = dict(db.execute(sa.select(_s.position, _s.place).where(_s.run == run.id)).all())
    rows, texts = [], {}
    for at in positions:
        for repeat, text in enumerate(batch.problems[at].recorded):
            metadata = of_repeat(batch.problems[at].metadata, repeat)
            error = error_of(batch.problems[at].metadata, repeat)
            rows.append(
                {"run": run.id, "position": at, "place": places[at], "repeat": repeat}
                | {"stage": "failed" if error else "solved", "error": error}
                | {"usage": usage_of(metadata)}
            )
            if not error:
                texts[at, repeat] = "truncated" if is_cut_off(metadata) else "recorded", text
    if rows:
        db.execute(attempts.insert(), rows)
    made = db.execute(sa.select(_a.id, _a.position, _a.repeat).where(_a.run == run.id)).all()
    answered = [(id_, *texts[at, repeat]) for id_, at, repeat in made if (at, repeat) in texts]
    if answered:
        db.execute(
            responses.insert(),
            [{"attempt": id_, "ending": end, "text": pack(text)} for id_, end, text in answered],
        )
    ratings = {
        id_: rating
        for id_, at, repeat in made
        if (at, repeat) in texts
        and (rating := rating_of(of_repeat(batch.problems[at].metadata, repeat))) is not None
    }
    if ratings:
        audits.take_ratings(db, run, ratings)
