"""A run problem by problem, and one problem run by run."""

from collections import Counter, defaultdict
from typing import Any, get_args

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, problems, scores
from tripos.api.errors import NotFound
from tripos.api.review import answers, suspects
from tripos.api.review.suspects import Suspect
from tripos.api.runs import search
from tripos.schema.analysis import (
    Outcome,
    ProblemDetail,
    ProblemFilter,
    ProblemInRun,
    ProblemPage,
    ProblemRow,
    SharedAnswer,
)
from tripos.schema.fields import storable

_a, _p, _s = attempts.c, problems.c, scores.c
_JUDGED = (_s.correct + _s.incorrect + _s.undecided).label("judged")
_ROWS = (
    sa.select(*_p["position", "id", "subject", "level", "problem", "reference"])
    .add_columns(*_s["total", "correct", "failed", "points"], _JUDGED)
    .join_from(problems, scores, (_p.run == _s.run) & (_p.position == _s.position))
    .where(_p.run == sa.bindparam("of"), _p.position.in_(sa.bindparam("positions")))
)


def page(
    db: sa.Connection, run: Run, wanted: ProblemFilter, offset: int, limit: int
) -> ProblemPage:
    suspected = {suspect.position: suspect for suspect in suspects.find(db, run)}
    query = sa.select(*_s["position", "subject", "level", "correct", "points"], _JUDGED)
    rows = list(db.execute(query.where(_s.run == run.id).order_by(_s.position)))
    outcomes = Counter(_outcome(row.correct, row.judged) for row in rows)
    counts = {name: outcomes[name] for name in get_args(Outcome)} | {"suspect": len(suspected)}

    if wanted.only == "suspect":
        by_position = {row.position: row for row in rows}
        rows = [by_position[position] for position in suspected]
    elif wanted.only:
        rows = [row for row in rows if _outcome(row.correct, row.judged) == wanted.only]
    for field in ("subject", "level"):
        if (value := getattr(wanted, field)) is not None:
            rows = [row for row in rows if getattr(row, field) == value]
    if wanted.search:
        found = search.in_problems(db, run.id, wanted.search)
        rows = [row for row in rows if row.position in found]
    if wanted.sort == "position":
        rows.sort(key=lambda row: row.position)
    elif wanted.sort:
        sign = 1 if wanted.sort == "hardest" else -1
        rows.sort(key=lambda row: sign * row.points / row.judged if row.judged else 2)

    shown = [row.position for row in rows[offset : offset + limit]]
    return ProblemPage(
        problems=[ProblemRow(**fields) for fields in _rows(db, run.id, shown, suspected)],
        total=len(rows),
        offset=offset,
        limit=limit,
        counts=counts,
    )


def detail(db: sa.Connection, run: Run, problem_id: str) -> ProblemDetail:
    query = sa.select(_p.position, _p.metadata, _p.images).where(_p.run == run.id)
    if not (ours := db.execute(query.where(_p.id == storable(problem_id))).first()):
        raise NotFound(f"Run {run.name} has no problem {storable(problem_id)[:120]!r}.")
    elsewhere = suspects.in_other_runs(db, run.id, [ours.position]).get(ours.position, [])
    positions = {there.run: there.position for there in elsewhere}
    others = runs.where(db, schema.runs.c.id.in_(positions))
    suspected = {suspect.position: suspect for suspect in suspects.find(db, run, ours.position)}
    positions[run.id] = ours.position

    in_runs, given = [], []
    for each in (run, *reversed(others)):
        at = [positions[each.id]]
        [fields] = _rows(db, each.id, at, suspected if each is run else {})
        in_runs.append(
            ProblemInRun(**fields, run=each.id, name=each.name, model=each.settings.model)
        )
        given += next(answers.given(db, each.id, at), [])
    shared = [_shared(pool, suspected.get(ours.position)) for pool in answers.pools(given)]
    return ProblemDetail(
        runs=in_runs, answers=shared, metadata=ours.metadata or {}, images=ours.images or []
    )


def _outcome(correct: int, judged: int) -> Outcome | None:
    if not judged:
        return None
    return "never_solved" if not correct else "always_solved" if correct == judged else "unstable"


def _rows(
    db: sa.Connection, run: str, positions: list[int], suspected: dict[int, Suspect]
) -> list[dict[str, Any]]:
    pools = {each[0].position: answers.pools(each) for each in answers.given(db, run, positions)}
    found = {}
    for row in db.execute(_ROWS, {"of": run, "positions": positions}):
        pooled = [answers.describe(pool) for pool in pools.get(row.position, ())]
        if suspect := suspected.get(row.position):
            pooled[0].suspect, pooled[0].models = True, suspect.models
        found[row.position] = {
            **{name: getattr(row, name) for name in ("subject", "level", "problem", "reference")},
            "problem_id": row.id,
            "attempts": row.judged,
            "correct": row.correct,
            "failed": row.failed,
            "pending": row.total - row.judged - row.failed,
            "unanswered": row.judged - sum(answer.count for answer in pooled),
            "pass_rate": row.correct / row.judged if row.judged else None,
            "score": row.points / row.judged if row.judged else None,
            "answers": pooled,
            "suspect": suspect is not None,
        }
    return [found[position] for position in positions]


def _shared(pool: answers.SameAnswers, suspect: Suspect | None) -> SharedAnswer:
    by_run = defaultdict(list)
    for each in pool:
        by_run[each.run].append(each)
    whole = answers.describe(pool)
    described = {run: answers.describe(part) for run, part in by_run.items()}
    if suspect and suspect.pool[0] in pool:
        ours = described[suspect.pool[0].run]
        ours.suspect, ours.models = True, suspect.models
    return SharedAnswer(
        answer=whole.answer,
        count=whole.count,
        correct=whole.correct,
        runs=described,
        attempts=[each.id for each in pool],
    )
