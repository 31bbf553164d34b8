"""Suites and tables as routes and pages read them. A suite is given by its id or its name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from tripos.api.db import errata, runs, suites
from tripos.api.db.runs import Run
from tripos.api.db.suites import StoredCell, StoredSuite
from tripos.api.errors import NotFound
from tripos.api.runs.reader import Store
from tripos.api.scoring import comparison, gate, pairing
from tripos.api.suites.tables.arranging import arrange
from tripos.api.suites.tables.building import build
from tripos.api.suites.tables.reading import ScoreReader
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.errors import InputError
from tripos.schema.summary import Counts
from tripos.suites.cells import MAX_CELLS, CellState, Suite, SuiteState
from tripos.suites.resolved import Document
from tripos.suites.tables import Metric, Table
from tripos.suites.tables.tags import Tags, has_tags

_DELETED = "A run was deleted. To make it again, run the suite's file with `tripos suite`."


def states(store: Store) -> list[SuiteState]:
    """Newest first."""
    with store.read() as db:
        return [_state(store, db, each, suites.runs_of(db, each)) for each in suites.where(db)]


def state(store: Store, suite: str) -> SuiteState:
    with store.read() as db:
        found = suites.find(db, suite)
        return _state(store, db, found, suites.runs_of(db, found))


def resolved(store: Store, suite: str) -> Document:
    with store.read() as db:
        found = suites.find(db, suite)
        applying = {
            erratum.id: erratum.model_dump(mode="json", exclude={"at"})
            for run in suites.runs_of(db, found).values()
            if run.corrected or run.dropped
            for erratum in errata.of_run(db, run.id).values()
        }
        return suites.resolved(db, found) | ({"errata": [*applying.values()]} if applying else {})


def of_suite(store: Store, suite: str, metric: str = "accuracy", tags: Tags = ()) -> Suite:
    """`tags` keep the cells that have them, and those cells' rows and columns."""
    chosen = Metric.parse(metric)
    with store.read() as db:
        found = suites.find(db, suite)
        members = suites.runs_of(db, found)
        standing = _state(store, db, found, members)
        members = {id_: run for id_, run in members.items() if has_tags(run.settings.tags, tags)}
        shown = [cell for cell in found.cells if not tags or cell.run in members]
        if not shown:
            raise NotFound(f"No run of suite {found.name} has these tags.")
        placed = {(cell.row, cell.column): members.get(cell.run or "") for cell in shown}
        rows, columns = (dict.fromkeys(labels) for labels in zip(*placed, strict=True))
        grid = {row: {column: placed.get((row, column)) for column in columns} for row in rows}
        table = build(ScoreReader(db, members.values()), grid, chosen)
        return Suite(**dict(standing), **dict(table))


def of_runs(store: Store, named: Sequence[str], metric: str = "accuracy", tags: Tags = ()) -> Table:
    """Those of the named runs, or else of all runs, that have the tags."""
    chosen = Metric.parse(metric)
    if not named and not tags:
        raise InputError("Name the runs of the table, or a tag that they have.")
    with store.read() as db:
        found = [runs.find(db, run) for run in named] or runs.where(db)
        kept = list({r.id: r for r in found if has_tags(r.settings.tags, tags)}.values())
        if not kept:
            raise NotFound("No run has these tags.")
        if len(kept) > MAX_CELLS:
            raise InputError(f"A table may have {MAX_CELLS:,} runs, not {len(kept):,}.")
        for run in kept:
            store.settle(db, run)
        reader = ScoreReader(db, kept)
        return build(reader, arrange(reader, kept), chosen)


def compare_rows(store: Store, suite: str, a: str, b: str, how: Comparing) -> Comparison:
    """By their mean over the benchmarks, and on each."""
    with store.read() as db:
        found = suites.find(db, suite)
        members = suites.runs_of(db, found)
        rows: dict[str, dict[str, Run | None]] = {}
        for cell in found.cells:
            rows.setdefault(cell.row, {})[cell.column] = members.get(cell.run or "")
        if unknown := [label for label in (a, b) if label not in rows]:
            labels = ", ".join(list(rows)[:20])
            raise NotFound(f"Suite {found.name} has no row {unknown[0][:120]!r}. It has: {labels}.")
        cells = {
            name: (pairing.stored(db, in_a), pairing.stored(db, in_b))
            for name, in_a in rows[a].items()
            if in_a and (in_b := rows[b].get(name))
        }
    if missing := [name for name in rows[a] if name not in cells]:
        raise InputError(
            f"A run of {a} or {b} on {missing[0]} is missing. Run the suite again, or compare two "
            "of its runs by their names."
        )
    return comparison.of_rows(found.id, (a, b), cells, how)


def _state(
    store: Store, db: sa.Connection, suite: StoredSuite, members: Mapping[str, Run]
) -> SuiteState:
    in_flight = {id_: store.settle(db, run) for id_, run in members.items()}

    def of_cell(cell: StoredCell) -> CellState:
        if (run := members.get(cell.run or "")) is None:
            return CellState(row=cell.row, column=cell.column, message=cell.held or _DELETED)
        return CellState(
            **dict(cell),
            name=run.name,
            status=run.status,
            message=(cell.held if run.status == "paused" else None) or run.message,
            counts=run.counts,
            in_flight=in_flight[run.id],
            gate=gate.report(run),
        )

    cells = list(map(of_cell, suite.cells))
    statuses = {cell.status for cell in cells}
    ended = "incomplete" if "missing" in statuses else "finished"
    resting = "paused" if statuses & {"paused", "cancelled"} else ended
    counts: Counter[str] = Counter()
    for run in members.values():
        counts.update(dict(run.counts))
    return SuiteState(
        **suite.model_dump(exclude={"cells", "created_at"}),
        created_at=datetime.fromtimestamp(suite.created_at, UTC),
        status="running" if "running" in statuses else resting,
        counts=Counts(**counts),
        in_flight=sum(in_flight.values()),
        usage=suites.spent(members.values()),
        cells=cells,
    )
