"""Compares a run with its baseline as verdicts come, and pauses it once that is settled."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from tripos.api.db import derived, runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, scores
from tripos.api.scoring import pairing, problem_scores
from tripos.api.scoring.statistics import paired
from tripos.api.scoring.statistics.evidence import Evidence, Shared
from tripos.api.scoring.statistics.outcomes import Outcomes
from tripos.api.scoring.statistics.sequential import Sequential
from tripos.schema.errors import InputError
from tripos.schema.rounding import points
from tripos.schema.summary import SETTLED, GateReport

_AT_ONCE = 100
_a, _s = attempts.c, scores.c
_ROUNDS = (_a.run == _s.run) & (_a.position == _s.position) & (_a.repeat < sa.bindparam("rounds"))
_CLUSTER = sa.func.coalesce(_s.cluster, _s.position).label("cluster")


def _sum(value: sa.ColumnElement[Any]) -> sa.ScalarSelect[Any]:
    query = sa.select(sa.func.coalesce(sa.func.sum(value), 0)).select_from(derived.ATTEMPTS)
    return query.where(_ROUNDS).scalar_subquery()


def _count(condition: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    return _sum(sa.case((condition, 1), else_=0))


# Copies of a problem are no further evidence, so the early test reads one of each cluster.
_NEXT = (
    sa.select(
        *_s["place", "baseline", "baseline_open"],
        _count(_a.stage.not_in(["judged", "failed"])).label("waiting"),
        _count(derived.SCORE.is_not(None)).label("decided"),
        _count(derived.VERDICT == "undecided").label("undecided"),
        _count(_a.stage == "failed").label("failed"),
        _sum(derived.SCORE).label("points"),
    )
    .where(_s.run == sa.bindparam("id"), _s.place > sa.bindparam("after"), _s.baseline >= 0)
    .where(_s.position == _CLUSTER)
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
        tried = [each for each in pairing.stored(db, baseline).problems if each.outcomes.tried]
        pairs = pairing.pair(tried, pairing.stored(db, run).problems)
        if not any(theirs.outcomes.scored for theirs, _ in pairs):
            raise InputError(f"Run {baseline.name} has no verdict on any of these problems.")
        update = scores.update().where(_s.run == run.id)
        db.execute(update.values(baseline=None, baseline_open=None))
        db.execute(
            update.where(_s.position == sa.bindparam("at")),
            [{"at": ours.position, **_columns(theirs.outcomes)} for theirs, ours in pairs],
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
            a = _baseline(row)
            b = Outcomes(0, 0, row.decided, row.undecided, row.failed, points=row.points)
            seen = b.score - a.score if a.scored and b.scored else None
            test.observe(b.least - a.most, b.most - a.least, seen)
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
        finding += f" ({points(difference)} points on {test.problems:,} problems)"
    if test.incomplete:
        finding += ". It would be, if the failed and undecided attempts went against it"
    return GateReport(
        outcome=test.outcome,
        incomplete=test.incomplete,
        unsettled=run.settings.unsettled,
        problems=test.problems,
        difference=difference,
        conclusion=finding + ".",
    )


def _columns(baseline: Outcomes) -> dict[str, Any]:
    score = baseline.score if baseline.scored else 0
    whole = baseline._replace(total=baseline.tried)
    return {"baseline": score, "baseline_open": list(whole) if baseline.open else None}


def _baseline(row: sa.Row[*tuple[Any, ...]]) -> Outcomes:
    if row.baseline_open:
        return Outcomes(*row.baseline_open)
    return Outcomes(total=1, incorrect=1, points=row.baseline)


def _problems(db: sa.Connection, run: Run, test: Sequential) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    while rows := db.execute(
        _NEXT, {"id": run.id, "after": test.place, "rounds": test.rounds}
    ).all():
        yield from rows


def _conclude(db: sa.Connection, run: Run, test: Sequential) -> None:
    """With everything in, the test of `compare` decides, which is sharper for looking once."""
    ours = problem_scores.outcomes(db, run)
    query = sa.select(_CLUSTER, *_s["position", "baseline", "baseline_open"])
    rows = db.execute(query.where(_s.run == run.id, _s.baseline >= 0))
    evidence = Evidence([Shared(row.cluster, _baseline(row), ours[row.position]) for row in rows])
    test.outcome = evidence.test.finding(test.margin)
    test.incomplete = evidence.is_incomplete(test.margin)
    test.problems = len(evidence.scored)
    test.total = test.problems and test.problems * paired.mean(evidence.seen)
