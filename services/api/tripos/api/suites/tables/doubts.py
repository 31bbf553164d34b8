"""Reasons to doubt a table's figures, or their being comparable. Each is said once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from tripos.api.db.runs import SCALE, Run
from tripos.api.scoring import warnings
from tripos.api.suites.tables.reading import Grid, ScoreReader
from tripos.schema.settings import Solving
from tripos.suites.tables.notes import Places, listed

_NAMED = 4


def of(reader: ScoreReader, grid: Grid) -> list[str]:
    columns = list(next(iter(grid.values()), ()))
    places: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for label, row in grid.items():
        for name, run in row.items():
            for text in warnings.of(run) if run else ():
                places[text].append((label, name))
    unlike: defaultdict[str, list[str]] = defaultdict(list)
    same: list[str] = []
    for name in columns:
        runs = {label: run for label, row in grid.items() if (run := row[name])}
        for text in _of_column(reader, runs):
            unlike[text].append(name)
        same += _same_model(runs)
    present = [(label, name) for label, row in grid.items() for name in row if row[name]]
    everywhere = Places(present)
    return [
        *(f"On {listed(names)}, {text}" for text, names in unlike.items()),
        *dict.fromkeys(same),
        *(everywhere.before(text, cells) for text, cells in places.items()),
    ]


def _of_column(reader: ScoreReader, runs: Mapping[str, Run]) -> Iterator[str]:
    problems = {label: reader.problems(run) for label, run in runs.items()}
    if unlike := _unlike({label: each.identity for label, each in problems.items()}):
        distinct = {each.identity: each.references for each in problems.values()}
        shared = set.intersection(*map(set, distinct.values()))
        sizes = ", ".join(f"{label} has {len(problems[label].keys):,}" for label in unlike)
        yield (
            f"the problems differ: {sizes}, and {len(shared):,} are in every run. The figures are "
            "not comparable, and the best is marked by the shared problems alone."
        )
    elif unlike := _unlike({label: each.references for label, each in problems.items()}):
        yield f"the problems' reference answers differ between {' and '.join(unlike)}."
    judgings = {label: run.judging.model_dump(exclude_none=True) for label, run in runs.items()}
    if unlike := _unlike(judgings):
        keys = dict.fromkeys(key for each in judgings.values() for key in each)
        differing = [k for k in keys if _unlike({a: j.get(k) for a, j in judgings.items()})]
        told = (
            f"{label} has {', '.join(f'{key}={judgings[label].get(key)}' for key in differing)}"
            for label in unlike
        )
        yield f"the judges differ: {'; '.join(told)}."
    reviewed = [label for label, run in runs.items() if run.tally.get("reviewed")]
    if 0 < len(reviewed) < len(runs):
        yield f"people have reviewed the verdicts of {', '.join(reviewed)} only."
    elif len({_gain_from_reviews(run) for run in runs.values()}) > 1:
        moved = ", ".join(label for label, run in runs.items() if _gain_from_reviews(run))
        yield (
            f"people's reviews have changed the scores of {moved}, and have not changed all runs "
            "equally."
        )
    prompts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for label, run in runs.items():
        if run.provenance and not run.settings.prompts and not run.settings.session:
            prompts[run.settings.solver][label] = run.provenance[0].prompts
    for unlike in filter(None, map(_unlike, prompts.values())):
        yield f"the solver's built-in prompts differ between {' and '.join(unlike)}."


def _unlike(values: Mapping[str, Any]) -> list[str]:
    """The first label with each value, or none if all are equal."""
    firsts: list[str] = []
    for label, value in values.items():
        if len(firsts) < _NAMED and not any(_is(value, values[first]) for first in firsts):
            firsts.append(label)
    return firsts if len(firsts) > 1 else []


def _is(a: object, b: object) -> bool:
    return a is b or a == b


def _same_model(runs: Mapping[str, Run]) -> Iterator[str]:
    """A tag names a checkpoint, but does not load it."""
    untagged = set(Solving.model_fields) - {"tags"}
    alike: defaultdict[tuple[str, str], dict[Hashable, str]] = defaultdict(dict)
    for label, run in runs.items():
        tags = tuple(sorted(run.settings.tags.items()))
        for told in {each.listed or each.replied for each in run.served}:
            if tags and told:
                alike[run.settings.model_dump_json(include=untagged), told].setdefault(tags, label)
    for (_, told), labels in alike.items():
        if len(labels) > 1:
            names, every = listed(list(labels.values())), "both" if len(labels) == 2 else "all"
            yield f"{names} differ only in tags: the server says {every} were {told}."


def _gain_from_reviews(run: Run) -> int:
    """In billionths of an attempt's score."""
    tally = Counter(run.tally)
    full = tally["count:correct"] - tally["accepted"]
    return full * SCALE + tally["partial"] - tally["graded_partial"]
