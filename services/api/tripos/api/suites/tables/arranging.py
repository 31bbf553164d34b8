"""Lays out runs that no suite has placed: a row for each model, a column for each source."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from tripos.api.db.runs import Run
from tripos.api.suites.tables.reading import Grid, Problems, ScoreReader
from tripos.schema.settings import Solving
from tripos.suites.cells import differences

_SOLVING = set(Solving.model_fields)


def arrange(reader: ScoreReader, runs: Sequence[Run]) -> Grid:
    columns = _columns(reader, runs)
    column_of = {run.id: name for name, members in columns.items() for run in members}
    by_model = defaultdict(list)
    for run in runs:
        by_model[_model(run)].append(run)
    rows = [row for same in by_model.values() for row in _rows(same, column_of)]
    labels = _labels([row[0].settings.model_dump(include=_SOLVING) for row in rows])
    times = Counter(labels)
    grid: dict[str, dict[str, Run | None]] = {}
    for label, row in zip(labels, rows, strict=True):
        if times[label] > 1 or not label:
            label = f"{label} ({row[0].name})" if label else row[0].name
        placed = {column_of[run.id]: run for run in row}
        grid[_unused(label, grid)] = {name: placed.get(name) for name in columns}
    return grid


def _model(run: Run) -> tuple[object, ...]:
    return run.settings.model, run.settings.solver, *sorted(run.settings.tags.items())


class _Column:
    def __init__(self, source: str) -> None:
        self.source = source
        self.runs: list[Run] = []
        self.problems: set[object] = set()
        self.by_model: defaultdict[object, list[Problems]] = defaultdict(list)

    def fit(self, run: Run, problems: Problems) -> int:
        """Runs of the same problems go together, and else those whose sources have one name,
        unless that is chance: many a benchmark's file is `test.jsonl`."""
        same = not self.problems.isdisjoint([run.problems_hash, problems.identity])
        named = self.source == run.source and not any(
            other.references.keys().isdisjoint(problems.references)
            for other in self.by_model.get(_model(run), ())
        )
        return 2 * same + named

    def add(self, run: Run, problems: Problems) -> None:
        self.runs.append(run)
        self.problems |= {run.problems_hash, problems.identity}
        self.by_model[_model(run)].append(problems)

    def title(self, sources: Counter[str]) -> str:
        """A run that was sent with no source has its own name for one, which is no benchmark's."""
        told = (r.source for r in self.runs if r.source != r.stem or sources[r.source] > 1)
        return next(told, self.source if len(self.runs) == 1 else "problems")


def _columns(reader: ScoreReader, runs: Sequence[Run]) -> dict[str, list[Run]]:
    columns: list[_Column] = []
    for run in runs:
        problems = reader.problems(run)
        fits = [column.fit(run, problems) for column in columns]
        if not any(fits):
            columns.append(_Column(run.source))
        columns[fits.index(max(fits)) if any(fits) else -1].add(run, problems)
    sources = Counter(run.source for run in runs)
    named: dict[str, list[Run]] = {}
    for column in columns:
        named[_unused(column.title(sources), named)] = column.runs
    return named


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


def _labels(rows: list[dict[str, Any]]) -> list[str]:
    """Each row's model, and the settings that tell it from the model's other rows."""
    # A setting differs among the rows if it differs in one of these, so a few stand for all.
    examples: dict[str | None, dict[str, dict[str, Any]]] = {}
    for row in rows:
        found = examples.setdefault(row["model"], {"": row})
        for word in (*differences(row, [found[""]]), *differences(found[""], [row])):
            found.setdefault(word.partition("=")[0], row)
    told = (differences(row, list(examples[row["model"]].values())) for row in rows)
    return [" ".join(filter(None, [r["model"], *t])) for r, t in zip(rows, told, strict=True)]


def _unused(name: str, taken: Collection[str]) -> str:
    names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return next(each for each in names if each not in taken)
