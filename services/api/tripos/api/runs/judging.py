"""Settles how responses will be graded, so that two judgings that do the same compare equal."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import problems
from tripos.runtime.settings import Settings
from tripos.schema import graders
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.settings import Judging
from tripos.schema.status import Status

_p = problems.c


def settle(
    judging: Judging,
    graded: Sequence[Problem] | Sequence[GradeItem],
    operator: Settings,
    status: Status,
    solver_model: str | None,
) -> Judging:
    """With its grader, the hash of that grader's code, and its judge models."""
    name = graders.chosen(judging.judge, graded)
    traits = status.grader(name)
    graders.check_settings(name, traits, judging)
    model = None if traits.model == "never" else judging.judge_model or operator.judge_model
    if traits.model == "required" and traits.final_answers:
        model = model or solver_model
    settled = {"judge": name, "judge_model": model, "judge_code": traits.code}
    return Judging(**runs.part(judging, Judging) | settled)


def stored_problems(db: sa.Connection, run: Run) -> Iterator[GradeItem]:
    query = sa.select(_p.id, _p.problem, _p.answer_key, _p.metadata).filter_by(run=run.id)
    for id_, problem, key, metadata in db.execute(query.order_by(_p.position)):
        yield GradeItem(id=id_, problem=problem, metadata=metadata or {}, **key)
