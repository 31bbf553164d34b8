"""A results folder that AutoGenBench wrote, as its own checker judged it."""

import json
from collections import Counter
from pathlib import Path

from tripos.api.scoring.statistics.outcomes import Outcomes, covering_interval
from tripos.cli.views import grids
from tripos.cli.views.text import show, show_json
from tripos.problems import autogenbench
from tripos.runtime.terminal import percent, say, span, warn
from tripos.schema.errors import InputError
from tripos.schema.summary import Counts, Score


def show_old_results(folder: Path, *, as_csv: bool, as_json: bool) -> None:
    if not autogenbench.is_results(folder):
        raise InputError(f"{folder} is not a folder of Tripos's results, nor of AutoGenBench's.")
    grid = autogenbench.read_grid(folder, warn)
    score = _score(grid)
    if as_csv:
        grids.show_csv(grid)
    elif as_json:
        record = {"name": folder.resolve().name, **score.model_dump(), "trials": grid}
        show_json(json.dumps(record, indent=2))
    else:
        grids.show_grid(grid)
        if score.accuracy is not None:
            show()
            show(f"Accuracy {percent(score.accuracy)} (95% interval {span(score.interval)}).")
            if missing := score.counts.failed:
                show(
                    f"With the {missing:,} missing trials all wrong or all right, the accuracy "
                    f"would be {span(score.bounds)}."
                )
    say(
        f"These verdicts are from AutoGenBench's checker. `tripos run {folder}` judges the "
        "responses afresh."
    )


def _score(grid: grids.Grid) -> Score:
    """A missing trial counts as a failed attempt does: apart."""
    outcomes = Counter(trial for trials in grid.values() for trial in trials)
    right, wrong, missing = outcomes[True], outcomes[False], outcomes[None]
    total = right + wrong + missing
    problems = Counter(
        Outcomes(len(r), r.count(True), r.count(False), failed=r.count(None), points=r.count(True))
        for r in grid.values()
    )
    return Score(
        problems=len(grid),
        counts=Counts(total=total, correct=right, incorrect=wrong, failed=missing),
        accuracy=right / (right + wrong) if right + wrong else None,
        interval=covering_interval(problems),
        bounds=(right / total, (right + missing) / total) if total else None,
    )
