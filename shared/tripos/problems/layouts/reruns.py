"""A harness's folder keeps every run and every retry. Only the newest of each task is read."""

import re
from collections.abc import Callable, Hashable

from tripos.problems.layouts.base import as_map
from tripos.problems.rows import Cells, Reading, listed

# As lm-evaluation-harness, lighteval and Inspect write it, and as OpenCompass and EvalScope do.
_DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?|(?<!\d)20\d{6}_\d{6}(?!\d)")


def newest(
    paths: list[str], about: Callable[[str], Cells], name: str, reading: Reading
) -> list[str]:
    """`about` gives what a log, or the summary beside it, says of its run."""
    runs: dict[Hashable, list[tuple[str, str]]] = {}
    for path in paths:
        task, date = _run(path, about(path)) if len(paths) > 1 else (path, "")
        runs.setdefault(task, []).append((date, path))
    kept = {max(of_task)[1] for of_task in runs.values()}
    if older := [path for path in paths if path not in kept]:
        reading.warn(
            f"{name} holds several runs of one task, so only the newest is read, leaving out "
            f"{listed(older, 3)}"
        )
    return [path for path in paths if path in kept]


def _run(path: str, about: Cells) -> tuple[Hashable, str]:
    """What was evaluated, and when."""
    date = "".join(_DATE.findall(path))
    if spec := as_map(about.get("eval")):
        task = repr([spec.get(name) for name in ("task", "task_args", "model")])
        return task, f"{spec.get('created')} {date}"
    return (_DATE.sub("", path), str(about.get("model_name"))), date
