"""A suite's row, which says only which run each cell is, and the budget that they share."""

import time
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from tripos.api.db import runs, schema
from tripos.api.db.runs import Run
from tripos.api.db.schema import suites
from tripos.api.errors import NotFound
from tripos.schema.fields import Record, storable
from tripos.schema.usage import Usage


class StoredCell(Record):
    row: str
    column: str
    run: str | None
    held: str | None = None
    """Why it was left unsolved when the suite was last started."""


class StoredSuite(Record):
    id: str
    name: str
    created_at: float = Field(default_factory=time.time)
    token_budget: int | None = None
    cost_budget: float | None = None
    cells: list[StoredCell]

    @property
    def budgeted(self) -> bool:
        return bool(self.token_budget or self.cost_budget)


def where(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[StoredSuite]:
    """Newest first."""
    query = sa.select(*suites.c[*StoredSuite.model_fields]).where(*conditions)
    rows = db.execute(query.order_by(suites.c.created_at.desc())).mappings()
    return [StoredSuite.model_validate(dict(row)) for row in rows]


def find(db: sa.Connection, id_or_name: str) -> StoredSuite:
    wanted = storable(id_or_name)
    if found := where(db, suites.c.id == wanted) or where(db, suites.c.name == wanted):
        return found[0]
    raise NotFound(f"There is no suite with the name or id {wanted[:120]!r}.")


def showing(db: sa.Connection, run: str) -> list[StoredSuite]:
    """Those that have the run with this id in a cell."""
    mentions = sa.cast(suites.c.cells, sa.Text).contains(run, autoescape=True)
    return [suite for suite in where(db, mentions) if any(c.run == run for c in suite.cells)]


def save(db: sa.Connection, suite: StoredSuite, resolved: dict[str, Any]) -> None:
    db.execute(suites.delete().where(suites.c.id == suite.id))
    db.execute(suites.insert().values(**suite.model_dump(), resolved=resolved))


def resolved(db: sa.Connection, suite: StoredSuite) -> dict[str, Any]:
    return dict(db.scalars(sa.select(suites.c.resolved).where(suites.c.id == suite.id)).one())


def delete(db: sa.Connection, suite: StoredSuite) -> None:
    """Its runs stay, free of its budget."""
    release(db, suite)
    db.execute(suites.delete().where(suites.c.id == suite.id))


def release(db: sa.Connection, suite: StoredSuite) -> None:
    under = schema.runs.c.budget_suite == suite.id
    db.execute(schema.runs.update().where(under).values(budget_suite=None))


def runs_of(db: sa.Connection, suite: StoredSuite) -> dict[str, Run]:
    """By id. A cell's run may have been deleted."""
    ids = [cell.run for cell in suite.cells]
    return {run.id: run for run in runs.where(db, schema.runs.c.id.in_(ids))}


def spent(members: Iterable[Run]) -> Usage:
    return sum((run.usage + run.judge_usage for run in members), Usage())


def has_cost_budget(db: sa.Connection, run: Run) -> bool:
    """Whether the run is under a money budget of its own, or of its suite."""
    if run.settings.cost_budget or not run.budget_suite:
        return bool(run.settings.cost_budget)
    return bool(find(db, run.budget_suite).cost_budget)


def keep_budgets(db: sa.Connection, active: Collection[Run]) -> None:
    """Pause those of these saved runs that would spend beyond their suite's budget."""
    spending = [r for r in active if r.budget_suite and r.status == "running" and r.spends]
    for suite_id in {run.budget_suite for run in spending}:
        suite = find(db, str(suite_id))
        ids = {cell.run for cell in suite.cells}
        at_rest = runs.where(db, schema.runs.c.id.in_(ids - {run.id for run in active}))
        used = spent([*at_rest, *(run for run in active if run.id in ids)])
        for run in spending:
            if run.budget_suite == suite.id and (message := _over_budget(suite, used, run)):
                run.pause(message)
                runs.save(db, run)


def _over_budget(suite: StoredSuite, used: Usage, run: Run) -> str | None:
    tokens, own = used.prompt_tokens + used.completion_tokens, run.usage + run.judge_usage
    budget = f"The budget of suite {suite.name}"
    if suite.token_budget and tokens >= suite.token_budget:
        limit = f"{suite.token_budget:,} tokens, is reached ({tokens:,} used)"
        return f"{budget}, {limit}. Raise it to go on."
    if suite.cost_budget and (used.cost or 0) >= suite.cost_budget:
        limit = f"{suite.cost_budget:g}, is reached ({used.cost:.4g} spent)"
        return f"{budget}, {limit}. Raise it to go on."
    if own.calls and not own.prompt_tokens + own.completion_tokens:
        return (
            f"{budget} cannot be kept: this model's server reports no tokens. Remove the budget "
            "to go on."
        )
    if suite.cost_budget and run.unpriced:
        return f"{budget} cannot be kept without this model's `prices`. Give them to go on."
    if suite.cost_budget and any(share.cost is None for share in own.by_model.values()):
        return f"{budget} cannot be kept without both `prices` and `verifier_prices`. Give them."
    return None
