"""From a grid of runs to the table's figures, marks, notes and warnings."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tripos.api.db.runs import Run
from tripos.api.scoring.statistics import clusters
from tripos.api.scoring.statistics.tables import mean_of_benchmarks
from tripos.api.suites.tables import doubts, sweeps
from tripos.api.suites.tables.marks import mark
from tripos.api.suites.tables.reading import Grid, ScoreReader, Scores
from tripos.schema.settings import RunSettings, Sampling, Solving
from tripos.suites.tables import Cell, Metric, Table, TableRow

_NOTHING = Scores(note="there is no run")
_SETTING_CHARS = 80


def build(reader: ScoreReader, grid: Grid, metric: Metric) -> Table:
    columns = list(next(iter(grid.values()), ()))
    scores = {
        label: {name: reader.scores(run, metric) if run else _NOTHING for name, run in runs.items()}
        for label, runs in grid.items()
    }
    groups = _overlapping(reader, grid, columns)
    rows = {label: _row(label, runs, scores[label], groups) for label, runs in grid.items()}
    for name in columns:
        cells = {label: row.cells[name] for label, row in rows.items()}
        mark(cells, {label: [each[name]] for label, each in scores.items()}, reader.cluster)
    mark(rows, {label: list(each.values()) for label, each in scores.items()}, reader.cluster)
    return Table(
        metric=str(metric),
        benchmarks=columns,
        rows=list(rows.values()),
        curves=list(sweeps.curves(list(rows.values()), columns)),
        warnings=doubts.of(reader, grid),
    )


def _overlapping(reader: ScoreReader, grid: Grid, columns: list[str]) -> list[list[str]]:
    """The benchmarks, in groups that have a cluster of problems in common."""
    sets = {
        (name, problems.identity): problems.references
        for row in grid.values()
        for name, run in row.items()
        if run and (problems := reader.problems(run))
    }
    members = [(name, reader.cluster[key]) for (name, _), keys in sets.items() for key in keys]
    firsts = clusters.join([*((name, None) for name in columns), *members])
    groups = defaultdict(list)
    for name, first in zip(columns, firsts, strict=False):
        groups[first].append(name)
    return list(groups.values())


def _row(
    label: str,
    runs: Mapping[str, Run | None],
    scores: Mapping[str, Scores],
    groups: list[list[str]],
) -> TableRow:
    cells = {name: _cell(run, scores[name]) for name, run in runs.items()}
    present = [run for run in runs.values() if run]
    first = present[0].settings if present else Solving()
    figures = {name: each.figure for name, each in scores.items() if each.figure}
    mean, interval = None, None
    if len(figures) == len(cells):
        mean, interval = mean_of_benchmarks([[figures[name] for name in each] for each in groups])
    flagged = [name for name, cell in cells.items() if cell.notes]
    # Two cells may be one run, which was paid for once.
    paid = list({cell.run: cell for cell in cells.values() if cell.tokens}.values())
    costs = [cell.cost for cell in paid if cell.cost is not None]
    return TableRow(
        label=label,
        model=first.model,
        tags={
            key: value
            for key, value in first.tags.items()
            if all(run.settings.tags.get(key) == value for run in present)
        },
        mean=mean,
        interval=interval,
        tokens=sum(cell.tokens for cell in paid),
        cost=sum(costs) if costs and len(costs) == len(paid) else None,
        notes=[f"see {', '.join(flagged)}"] if flagged else [],
        cells=cells,
    )


def _cell(run: Run | None, scores: Scores) -> Cell:
    notes = [scores.note] if scores.note else []
    if run is None:
        return Cell(notes=notes)
    solving, solved = run.usage, run.tally.get("solved", 0)
    spent = solving.plus(run.judge_usage)
    score, interval = scores.figure or (None, None)
    truncated = run.tally.get("ending:truncated", 0)
    # Recorded responses seldom say how they ended.
    ends_known = solved and (truncated or not run.settings.is_recorded)
    return Cell(
        run=run.id,
        name=run.name,
        status=run.status,
        accuracy=scores.accuracy,
        score=score,
        interval=interval,
        k=scores.k,
        problems=scores.problems,
        repeat=run.settings.repeat,
        sampling=_sampling(run.settings),
        cut_off=truncated / solved if ends_known else None,
        counts=run.counts,
        tokens=spent.prompt_tokens + spent.completion_tokens,
        cost=spent.cost,
        attempt_tokens=(solving.prompt_tokens + solving.completion_tokens) / max(solved, 1) or None,
        attempt_cost=solving.cost / solved if solving.cost and solved else None,
        notes=[*_open(run), *notes],
    )


def _sampling(settings: RunSettings) -> str | None:
    given = settings.model_dump(include=set(Sampling.model_fields), exclude_none=True)
    given |= given.pop("extra_body", {})
    words = (
        f"{name} {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in given.items()
    )
    told = ", ".join(word[:_SETTING_CHARS] for word in words)
    return told or (None if settings.is_recorded else "the server's defaults")


def _open(run: Run) -> Iterator[str]:
    counts = run.counts
    if counts.pending:
        done = counts.total - counts.pending
        yield f"unfinished ({run.status}), with {done:,} of {counts.total:,} attempts done"
    if counts.failed:
        yield (
            f"{counts.failed:,} failed and left out of the score, though the interval allows for "
            "them"
        )
    if counts.undecided:
        yield f"{counts.undecided:,} undecided and not counted as correct"
