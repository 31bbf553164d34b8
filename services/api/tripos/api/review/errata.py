"""Adding and removing errata. Each run that has the problem is graded again, and never solved."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from tripos.api.db import errata, runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, problems, scores
from tripos.api.errors import Conflict, NotFound
from tripos.api.runs import control, dropping, regrading
from tripos.api.scheduling.leases import Owner
from tripos.api.scoring import gate
from tripos.schema.answer_key import AnswerKey
from tripos.schema.errata import Correction, ErrataChange, Erratum
from tripos.schema.errors import InputError

_p, _e = problems.c, schema.errata.c


def add(db: sa.Connection, run: Run, correction: Correction, owner: Owner) -> ErrataChange:
    """In place of any erratum that the problem has."""
    its = _p.run.in_([run.id, errata.aside(run.id)]) & (_p.id == correction.problem_id)
    query = sa.select(_p.digest, _p.problem, schema.SOURCE_KEY, errata.LACKS_PICTURES).where(its)
    if not (row := db.execute(query).first()):
        raise NotFound(f"Run {run.name} has no problem {correction.problem_id[:120]!r}.")
    digest, problem, key, lacks_pictures = row
    if digest is None:
        raise InputError(
            f"Problem {correction.problem_id} has no text, so an erratum cannot identify it in "
            "other runs. Correct the problem in its file, and run the file again."
        )
    known = db.scalar(sa.select(_e.erratum).where(_e.digest == digest))
    if lacks_pictures and known and known["problem_id"] != correction.problem_id:
        raise InputError(
            f"Without its pictures, problem {correction.problem_id} looks like problem "
            f"{known['problem_id']}, which has an erratum. Correct the problem in its file, and "
            "run the file again."
        )
    was = AnswerKey(**key).reference
    erratum = Erratum(**dict(correction), id=digest, source=run.source, problem=problem, was=was)
    db.execute(schema.errata.delete().where(_e.digest == digest))
    return take_up(db, [erratum], owner)


def take_up(db: sa.Connection, given: Sequence[Erratum], owner: Owner) -> ErrataChange:
    """Errata from elsewhere. If one contradicts an erratum that is here, none is stored."""
    known, new = {erratum.id: erratum for erratum in errata.every(db)}, []
    for erratum in given:
        if erratum.id not in known:
            new.append(known.setdefault(erratum.id, erratum))
        elif not erratum.does_as(known[erratum.id]):
            raise Conflict(
                f"Problem {erratum.problem_id} already has another erratum. To import the new "
                f"one, first run `tripos errata remove {erratum.id}`."
            )
    if new:
        rows = [{"digest": each.id, "erratum": each.model_dump(mode="json")} for each in new]
        db.execute(schema.errata.insert(), rows)
    return _follow(db, new, owner)


def remove(db: sa.Connection, erratum_id: str, owner: Owner) -> ErrataChange:
    if not (found := [erratum for erratum in errata.every(db) if erratum.id == erratum_id]):
        raise NotFound(f"There is no erratum with the id {erratum_id[:120]!r}.")
    db.execute(schema.errata.delete().where(_e.digest == erratum_id))
    return _follow(db, found, owner)


def _follow(db: sa.Connection, changed: list[Erratum], owner: Owner) -> ErrataChange:
    ids = [erratum.id for erratum in changed]
    affected = runs.where(db, schema.runs.c.id.in_(errata.runs_with(db, ids)))
    for run in affected:
        _apply(db, run, ids, owner)
    return ErrataChange(errata=changed, runs=[run.id for run in affected])


def _apply(db: sa.Connection, run: Run, digests: Collection[str], owner: Owner) -> None:
    dropping.restore(db, run)
    regrading.update(db, run, run.judging, {})
    positions = sa.select(_p.position).where(_p.run == run.id, _p.digest.in_(digests))
    if run.gate:
        # The baseline's score on these problems was copied under the old reference.
        its = scores.update().where(scores.c.run == run.id, scores.c.position.in_(positions))
        db.execute(its.values(baseline=None))
        run.gate = run.gate.afresh()
    dropping.set_aside(db, run)
    gate.check(db, run)
    waiting = attempts.c.position.in_(positions) & (attempts.c.stage == "solved")
    control.start_only(db, run, waiting, owner)
