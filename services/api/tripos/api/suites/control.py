"""Starting, pausing and resuming all the cells of a suite."""

import secrets
from pathlib import Path

import sqlalchemy as sa

from tripos.api.db import runs, schema, suites
from tripos.api.db.runs import Run
from tripos.api.db.suites import StoredCell, StoredSuite
from tripos.api.runs import control, submit
from tripos.api.scheduling.leases import Owner
from tripos.api.suites.plan import Plan
from tripos.schema.errors import InputError
from tripos.schema.settings import Budget


def start(db: sa.Connection, plan: Plan, owner: Owner, home: Path) -> tuple[StoredSuite, list[str]]:
    """Also says how its cells differ from the stored runs that they start from."""
    name = plan.suite.name
    [suite] = suites.where(db, schema.suites.c.name == name) or [
        StoredSuite(id=secrets.token_hex(6), name=name, cells=[])
    ]
    suite = suite.model_copy(update={**plan.suite.budget.model_dump(), "cells": []})
    started: dict[int, Run] = {}
    changes = []
    # Copies come first, while the runs that they copy are still as they were planned with.
    for planned in sorted(plan.cells, key=lambda planned: planned.original is None):
        if not planned.same_as and not planned.held:
            cell, start = planned.cell, planned.earlier or planned.original
            try:
                started[id(planned)], _, its = submit.carry_on(db, cell.batch, start, owner, home)
            except InputError as error:
                raise InputError(f"{cell.key} on {cell.column}: {error}") from None
            changes += [f"{cell.column}: {change}" for change in its]
    for planned in plan.cells:
        cell, stored = planned.cell, planned.earlier.run if planned.earlier else None
        run = started.get(id(planned.same_as or planned), stored)
        suite.cells.append(
            StoredCell(row=cell.row, column=cell.column, run=run and run.id, held=planned.held)
        )
    suites.save(db, suite, plan.suite.resolved)
    suites.release(db, suite)
    _put_under_budget(db, suite, list(started.values()))
    return suite, list(dict.fromkeys(changes))


def pause(db: sa.Connection, suite: StoredSuite) -> None:
    for run in suites.runs_of(db, suite).values():
        if run.status == "running":
            control.pause(db, run)


def resume(db: sa.Connection, suite: StoredSuite, budget: Budget | None, owner: Owner) -> None:
    if changes := budget.model_dump(exclude_unset=True) if budget else {}:
        suite = suite.model_copy(update=changes)
        suites.save(db, suite, suites.resolved(db, suite) | changes)
    # Only planning the suite again can tell whether a held cell's model is back.
    held = {cell.run for cell in suite.cells if cell.held}
    members = suites.runs_of(db, suite).values()
    unfinished = [run for run in members if run.counts.pending and run.id not in held]
    for run in unfinished:
        owner.start(db, run)
    _put_under_budget(db, suite, unfinished)


def _put_under_budget(db: sa.Connection, suite: StoredSuite, members: list[Run]) -> None:
    for run in members:
        if suite.budgeted or run.budget_suite:
            run.budget_suite = suite.id if suite.budgeted else None
            runs.save(db, run)
    suites.keep_budgets(db, members)
