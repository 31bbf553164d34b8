"""Compares a run with its baseline as verdicts come, and pauses it once that is settled."""

from collections.abc import Iterator

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, scores
from tripos.api.scoring import pairing, statistics
from tripos.api.scoring.statistics.sequential import Sequential
from tripos.schema.errors import InputError
from tripos.schema.summary import SETTLED, GateReport

_AT_ONCE = 100
_a, _s = attempts.c, scores.c
_ROUNDS = (_a.run == _s.run) & (_a.position == _s.position) & (_a.repeat < sa.bindparam("rounds"))


def _count(condition: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    query = sa.select(sa.func.count()).select_from(derived.ATTEMPTS)
    return query.where(_ROUNDS, condition).scalar_subquery()


_NEXT = (
    sa.select(
        *_s["place", "baseline"],
        _count(_a.stage.not_in(["judged", "failed"])).label("waiting"),
        _count(_a.stage == "judged").label("judged"),
        _count(derived.VERDICT == "correct").label("correct"),
    )
    .where(_s.run == sa.bindparam("id"), _s.place > sa.bindparam("after"), _s.baseline >= 0)
    .order_by(_s.place)
    .limit(_AT_ONCE)
)


def begin(db: sa.Connection, run: Run) -> None:
    """Copy the baseline's scores, so that nothing done to it later moves a test under way."""
    settings, run.gate = run.settings, None
    if settings.against is not None:
        baseline = runs.find(db, settings.against)
        if baseline.id == run.id:
            raise InputError(
                f"This is run {run.name} itself, which cannot be run against itself. If another "
                "model is served under the same name, tell them apart with a tag: --tag step=200."
            )
        scored = [problem for problem in pairing.problems_of(db, baseline) if problem.judged]
        pairs = pairing.pair(scored, pairing.problems_of(db, run))
        if not pairs:
            raise InputError(f"Run {baseline.name} has no verdict on any of these problems.")
        update = scores.update().where(_s.run == run.id)
        db.execute(update.values(baseline=None))
        db.execute(
            update.where(_s.position == sa.bindparam("at")),
            [{"at": ours.position, "baseline": theirs.score} for theirs, ours in pairs],
        )
        run.change(against=baseline.name)
        run.gate = Sequential(margin=(settings.max_drop or 0) / 100, repeat=settings.repeat)
        check(db, run)
    runs.save(db, run)


def check(db: sa.Connection, run: Run) -> None:
    """The caller saves the run. A settled test is left alone, so a resumed run goes to its end."""
    while (test := run.gate) and test.outcome == "open":
        for row in _problems(db, run, test):
            # Quick attempts end first and are more often right, so nothing past a gap counts.
            if row.waiting:
                return
            test.place = row.place
            if row.judged:
                test.observe(row.correct / row.judged - row.baseline)
            if test.outcome != "open":
                run.pause(SETTLED)
                return
        if run.counts.pending == 0 and not test.next_stage():
            _conclude(db, run, test)
        elif following := test.next_stage():
            run.gate = following
        else:
            return


def report(run: Run) -> GateReport | None:
    if (test := run.gate) is None:
        return None
    baseline = run.settings.against
    worse = f"worse than {baseline}"
    if test.margin:
        worse += f" by more than {100 * test.margin:g} points"
    finding = {
        "open": f"It is not yet settled whether this run is {worse}",
        "worse": f"This run is {worse}, beyond noise",
        "not_worse": f"This run is not {worse}, beyond noise",
        "not_shown": f"This run is not shown to be {worse}, nor is that ruled out",
    }[test.outcome]
    difference = test.total / test.problems if test.problems else None
    if difference is not None:
        finding += f" ({100 * difference:+.1f} points on {test.problems:,} problems)"
    return GateReport(
        outcome=test.outcome,
        problems=test.problems,
        difference=difference,
        conclusion=finding + ".",
    )


def _problems(db: sa.Connection, run: Run, test: Sequential) -> Iterator[sa.Row[*tuple[int, ...]]]:
    while rows := db.execute(
        _NEXT, {"id": run.id, "after": test.place, "rounds": test.rounds}
    ).all():
        yield from rows


def _conclude(db: sa.Connection, run: Run, test: Sequential) -> None:
    """With everything in, the test of `compare` decides, which is sharper for looking once."""
    judged = _s.correct + _s.incorrect + _s.undecided
    query = sa.select(_s.baseline, _s.correct, judged)
    rows = db.execute(query.where(_s.run == run.id, _s.baseline >= 0, judged > 0)).all()
    _, (low, high), _, _ = statistics.compare([a for a, _, _ in rows], [c / n for _, c, n in rows])
    test.outcome = statistics.against_margin((low, high), test.margin)
