"""Which stored run each cell of a suite carries on, and what that would change."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from tripos.api.db import schema, suites
from tripos.api.db.runs import Run
from tripos.api.runs import matching
from tripos.api.runs.matching import Earlier, Original
from tripos.api.suites import checkpoints
from tripos.api.suites.batches import CellBatch, SuiteBatch
from tripos.schema.served import Served
from tripos.suites.cells import PlannedCell, SuitePlan


@dataclass
class Planned:
    cell: CellBatch
    earlier: Earlier | None = None
    original: Original | None = None
    """With no `earlier` run, one whose responses it can copy."""
    same_as: "Planned | None" = None
    """An earlier cell of this suite that is the very same run."""
    held: str | None = None
    """Why it is left as it is: another model may now answer to its model's name."""

    @property
    def stored(self) -> int:
        if self.earlier:
            return self.earlier.run.tally.get("solved", 0)
        return self.original.responses if self.original else 0

    @property
    def run(self) -> Run | None:
        """The stored run that it starts from."""
        start = self.earlier or self.original
        return start.run if start else None

    @property
    def calls_model(self) -> bool:
        batch = self.cell.batch
        return not batch.recorded and self.stored < batch.attempts

    def report(self) -> PlannedCell:
        batch, earlier = self.cell.batch, self.earlier
        action = "copy" if self.original else "create"
        if self.held:
            action = "hold"
        elif earlier and earlier.rejudges(batch):
            action = "rejudge"
        elif earlier and earlier.extends(batch):
            action = "extend"
        elif earlier:
            counts = earlier.run.counts
            action = "resume" if counts.pending or counts.failed else "keep"
        return PlannedCell(
            row=self.cell.row,
            column=self.cell.column,
            run=self.run.name if self.run else None,
            action=action,
            problems=len(batch.problems),
            attempts=batch.attempts,
            stored=self.stored,
        )


@dataclass
class Plan:
    suite: SuiteBatch
    cells: list[Planned]
    warnings: list[str]

    def report(self) -> SuitePlan:
        paid = [planned for planned in self.cells if not planned.same_as]
        return SuitePlan(
            name=self.suite.name,
            attempts=sum(planned.cell.batch.attempts for planned in paid),
            stored=sum(planned.stored for planned in paid),
            cells=[planned.report() for planned in self.cells],
            warnings=self.warnings,
        )

    def known_models(self) -> set[str]:
        """Those of which a stored run says what was served."""
        found = (planned.run for planned in self.cells if planned.run)
        return {run.settings.model for run in found if run.served and run.settings.model}


def plan(db: sa.Connection | None, suite: SuiteBatch, serving: Mapping[str, Served]) -> Plan:
    """With no database, nothing is stored. `serving` has what each model's server says now."""
    cells = [Planned(cell) for cell in suite.cells]
    warnings = [*suite.warnings, *_find_equal_cells(cells)]
    listed_before = set()
    if db is not None:
        warnings += _find_runs(db, suite.name, cells)
        own = suites.where(db, schema.suites.c.name == suite.name)
        listed_before = {cell.row for stored in own for cell in stored.cells}
    warnings += _hold(cells, serving, listed_before)
    return Plan(suite, cells, list(dict.fromkeys(warnings)))


def _find_equal_cells(cells: list[Planned]) -> Iterator[str]:
    firsts: dict[Hashable, Planned] = {}
    for planned in cells:
        cell, batch = planned.cell, planned.cell.batch
        solving = batch.fingerprint, batch.settings.model, batch.attempts
        same = *solving, batch.contents, batch.judging.model_dump_json()
        if (first := firsts.setdefault(same, planned)) is not planned:
            planned.same_as, other = first, first.cell
            a, b = (other.row, cell.row) if other.row != cell.row else (other.column, cell.column)
            yield f"{a} and {b} have the same problems and settings, so they share their runs."


def _find_runs(db: sa.Connection, name: str, cells: list[Planned]) -> Iterator[str]:
    """Any cell may share a run as it is. Only a run that no other cell shows may be changed."""
    stored = suites.where(db)
    before = {(c.row, c.column): c.run for s in stored if s.name == name for c in s.cells}
    taken = {cell.run for suite in stored if suite.name != name for cell in suite.cells}
    choices = [(p, matching.parts_of(db, p.cell.batch)) for p in cells if not p.same_as]
    for planned, found in choices:
        own, batch = before.get((planned.cell.row, planned.cell.column)), planned.cell.batch
        found.sort(key=lambda earlier: earlier.run.id != own)
        whole = (e for e in found if not e.changes(batch))
        planned.earlier = next(whole, None)
    taken |= {planned.earlier.run.id for planned in cells if planned.earlier}
    for planned, found in choices:
        free = next((e for e in found if e.run.id not in taken), None)
        start = planned.earlier or matching.cheaper(db, planned.cell.batch, free)
        if isinstance(start, Earlier):
            planned.earlier = start
            taken.add(start.run.id)
        else:
            planned.original = start
    for planned in cells:
        if planned.same_as:
            planned.earlier, planned.original = planned.same_as.earlier, planned.same_as.original
    kept = {planned.earlier.run.id for planned in cells if planned.earlier}
    if dropped := len(set(before.values()) - kept - {None}):
        yield (
            f"Of the runs that suite {name} had, {dropped:,} no longer fit any of its cells. "
            "They stay stored, and `tripos list` shows them."
        )


def _hold(
    cells: list[Planned], serving: Mapping[str, Served], listed_before: set[str]
) -> Iterator[str]:
    """Leave the cells for which another model than their own might answer."""
    by_row: defaultdict[tuple[str, str], list[Planned]] = defaultdict(list)
    for planned in cells:
        if (model := planned.cell.batch.settings.model) and not planned.cell.batch.recorded:
            by_row[planned.cell.row, model].append(planned)
    rows = [
        checkpoints.Row(
            label,
            row[0].cell.key,
            row[0].cell.batch.settings,
            [planned.run for planned in row if planned.run],
            any(planned.calls_model for planned in row),
        )
        for (label, _), row in by_row.items()
    ]
    reasons = checkpoints.waits(rows, serving, listed_before)
    for planned in cells:
        if planned.calls_model and (reason := reasons.get(planned.cell.row)):
            planned.held = reason
            yield reason
