"""From a grid of runs to the table's figures, marks, notes and warnings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from tripos.api.db.runs import Run
from tripos.api.scoring import warnings
from tripos.api.scoring.statistics import tables as statistics
from tripos.api.suites.tables import sweeps
from tripos.api.suites.tables.reading import Reader, Scores
from tripos.schema.settings import Solving
from tripos.schema.summary import Counts
from tripos.suites.tables import Cell, Metric, Table, TableRow

Grid = Mapping[str, Mapping[str, Run | None]]
"""By a model's label, and then by a benchmark's. Every row has every column."""

_NOTHING = Scores(0, {}, None, None, ["there is no run"])
_NAMED = 4


def build(reader: Reader, grid: Grid, metric: Metric) -> Table:
    columns = list(next(iter(grid.values()), ()))
    scores = {
        label: {name: reader.scores(run, metric) if run else _NOTHING for name, run in runs.items()}
        for label, runs in grid.items()
    }
    rows = [_row(label, runs, scores[label]) for label, runs in grid.items()]

    def lead(best: str, other: str, name: str) -> Counter[float]:
        ahead, behind = scores[best][name].by_problem, scores[other][name].by_problem
        return Counter([ahead[key] - behind[key] for key in ahead.keys() & behind.keys()])

    for name in columns:
        _mark({row.label: (row.cells[name].score, row.cells[name]) for row in rows}, [name], lead)
    _mark({row.label: (row.mean, row) for row in rows}, columns, lead)
    found = [text for name in columns for text in _column_warnings(reader, grid, name)]
    return Table(
        metric=str(metric),
        benchmarks=columns,
        rows=rows,
        curves=list(sweeps.curves(rows, columns)),
        warnings=list(dict.fromkeys([*found, *_run_warnings(grid)])),
    )


def _row(label: str, runs: Mapping[str, Run | None], scores: Mapping[str, Scores]) -> TableRow:
    cells = {name: _cell(run, scores[name]) for name, run in runs.items()}
    present = [run for run in runs.values() if run]
    first = present[0].settings if present else Solving()
    figures = [each.figure for each in scores.values() if each.figure]
    whole = len(figures) == len(cells)
    mean, interval = statistics.mean_of_benchmarks(figures) if whole else (None, None)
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
    if run is None:
        return Cell(notes=scores.notes)
    counts, spent = run.counts, run.usage + run.judge_usage
    scored = counts.correct + counts.incorrect + counts.undecided
    score, interval = scores.figure or (None, None)
    return Cell(
        run=run.id,
        name=run.name,
        status=run.status,
        accuracy=counts.correct / scored if scored else None,
        score=score,
        interval=interval,
        k=scores.k,
        problems=scores.problems,
        repeat=run.settings.repeat,
        counts=counts,
        tokens=spent.prompt_tokens + spent.completion_tokens,
        cost=spent.cost,
        notes=[*_open(run, counts), *scores.notes],
    )


def _open(run: Run, counts: Counts) -> Iterator[str]:
    if counts.pending:
        done = counts.total - counts.pending
        yield f"unfinished ({run.status}), with {done:,} of {counts.total:,} attempts done"
    if counts.failed:
        yield f"{counts.failed:,} failed and left out"
    if counts.undecided:
        yield f"{counts.undecided:,} undecided and not counted as correct"


def _mark(
    figures: Mapping[str, tuple[float | None, Cell | TableRow]],
    columns: Sequence[str],
    lead: Callable[[str, str, str], Counter[float]],
) -> None:
    scored = {label: score for label, (score, _) in figures.items() if score is not None}
    if not scored:
        return
    best = max(scored, key=scored.__getitem__)
    figures[best][1].best = True
    others = [label for label in scored if label != best]
    p_values = [statistics.p_behind([lead(best, o, name) for name in columns]) for o in others]
    for label, p_value in zip(others, statistics.corrected(p_values), strict=True):
        figure = figures[label][1]
        figure.p_value, figure.best = p_value, p_value >= statistics.LEVEL


def _column_warnings(reader: Reader, grid: Grid, name: str) -> Iterator[str]:
    runs = {label: run for label, row in grid.items() if (run := row[name])}
    references = {label: reader.problems(run).references for label, run in runs.items()}
    if unlike := _unlike({label: each.keys() for label, each in references.items()}):
        shared = set.intersection(*map(set, references.values()))
        sizes = ", ".join(f"{label} has {len(references[label]):,}" for label in unlike)
        yield (
            f"On {name}, the problems differ: {sizes}, and {len(shared):,} are in every run. "
            "The figures are not comparable, and the marks rest on the shared problems."
        )
    elif unlike := _unlike(references):
        yield f"On {name}, the problems' reference answers differ between {' and '.join(unlike)}."
    judgings = {label: run.judging.model_dump(exclude_none=True) for label, run in runs.items()}
    if unlike := _unlike(judgings):
        keys = dict.fromkeys(key for each in judgings.values() for key in each)
        differing = [k for k in keys if _unlike({a: j.get(k) for a, j in judgings.items()})]
        told = (
            f"{label} has {', '.join(f'{key}={judgings[label].get(key)}' for key in differing)}"
            for label in unlike
        )
        yield f"On {name}, the judges differ: {'; '.join(told)}."
    reviewed = [label for label, run in runs.items() if run.tally.get("reviewed")]
    if 0 < len(reviewed) < len(runs):
        yield f"On {name}, people have reviewed the verdicts of {', '.join(reviewed)} only."
    prompts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for label, run in runs.items():
        if run.provenance and not run.settings.prompts and not run.settings.session:
            prompts[run.settings.solver][label] = run.provenance[0].prompts
    for unlike in filter(None, map(_unlike, prompts.values())):
        yield f"On {name}, the solver's built-in prompts differ between {' and '.join(unlike)}."
    yield from _same_model(runs)


def _unlike(values: Mapping[str, Any]) -> list[str]:
    """The first label with each value, or none if all are equal."""
    firsts: list[str] = []
    for label, value in values.items():
        if len(firsts) < _NAMED and all(value != values[first] for first in firsts):
            firsts.append(label)
    return firsts if len(firsts) > 1 else []


def _same_model(runs: Mapping[str, Run]) -> Iterator[str]:
    """A tag names a checkpoint, but does not load it."""
    untagged = set(Solving.model_fields) - {"tags"}
    named = {
        label: (run.settings.model_dump(include=untagged), run.settings.tags, told)
        for label, run in runs.items()
        if run.settings.tags and (told := {s.listed or s.replied for s in run.served} - {None})
    }
    for (a, (of_a, tags_a, in_a)), (b, (of_b, tags_b, in_b)) in combinations(named.items(), 2):
        if of_a == of_b and tags_a != tags_b and (both := in_a & in_b):
            yield f"{a} and {b} differ only in tags: the server says both were {both.pop()}."


def _run_warnings(grid: Grid) -> Iterator[str]:
    for label, row in grid.items():
        for name, run in row.items():
            yield from (
                f"{label} on {name}: {text}" for text in (warnings.of(run, None) if run else ())
            )
