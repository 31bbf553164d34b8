"""Lays out runs that no suite has placed: a row for each model, a column for each source."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from tripos.api.db.runs import Run
from tripos.api.suites.tables.building import Grid
from tripos.api.suites.tables.reading import Reader
from tripos.schema.settings import Solving
from tripos.suites.cells import differences

_SOLVING = set(Solving.model_fields)


def arrange(reader: Reader, runs: Sequence[Run]) -> Grid:
    columns = _columns(reader, runs)
    column_of = {run.id: name for name, members in columns.items() for run in members}
    by_model = defaultdict(list)
    for run in runs:
        by_model[_model(run)].append(run)
    rows = [row for same in by_model.values() for row in _rows(same, column_of)]
    firsts = [row[0].settings.model_dump(include=_SOLVING) for row in rows]
    labels = [_label(row, firsts) for row in rows]
    grid: dict[str, dict[str, Run | None]] = {}
    for label, row in zip(labels, rows, strict=True):
        if labels.count(label) > 1 or not label:
            label = f"{label} ({row[0].name})" if label else row[0].name
        placed = {column_of[run.id]: run for run in row}
        grid[_unused(label, grid)] = {name: placed.get(name) for name in columns}
    return grid


def _model(run: Run) -> tuple[object, ...]:
    return run.settings.model, run.settings.solver, *sorted(run.settings.tags.items())


def _columns(reader: Reader, runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs of the same problems go together, and else those whose sources have one name, unless
    that is chance: many a benchmark's file is `test.jsonl`."""

    def keys(run: Run) -> Collection[int]:
        return reader.problems(run).references.keys()

    def fit(run: Run, members: list[Run]) -> int:
        same = any(m.problems_hash == run.problems_hash or keys(m) == keys(run) for m in members)
        chance = any(
            _model(m) == _model(run) and not set(keys(m)).intersection(keys(run)) for m in members
        )
        return 2 * same + (members[0].source == run.source and not chance)

    columns: dict[str, list[Run]] = {}
    for run in runs:
        fits = {name: fit(run, members) for name, members in columns.items()}
        name = max(fits, key=fits.__getitem__) if any(fits.values()) else None
        columns.setdefault(name or _unused(run.source, columns), []).append(run)
    return columns


def _rows(runs: list[Run], column_of: dict[str, str]) -> list[list[Run]]:
    """A model's settings may change with the benchmark, so its row is split only where it must."""
    keys: list[Callable[[Run], object]] = [
        lambda run: None,
        lambda run: run.settings.model_dump_json(include=_SOLVING),
        lambda run: run.id,
    ]
    for key in keys:
        rows = defaultdict(list)
        for run in runs:
            rows[key(run)].append(run)
        if all(len({column_of[run.id] for run in row}) == len(row) for row in rows.values()):
            break
    return list(rows.values())


def _label(row: list[Run], firsts: list[dict[str, object]]) -> str:
    model = row[0].settings.model
    alike = [other for other in firsts if other["model"] == model]
    told = differences(row[0].settings.model_dump(include=_SOLVING), alike)
    return " ".join(filter(None, [model, *told]))


def _unused(name: str, taken: Collection[str]) -> str:
    names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return next(each for each in names if each not in taken)
