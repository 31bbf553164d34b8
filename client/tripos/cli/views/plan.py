"""What `tripos run --dry-run` shows."""

import json
from collections import Counter
from collections.abc import Iterable

from tripos.api.runs.batches import Batch
from tripos.cli.views.request import show_request
from tripos.cli.views.summary import describe
from tripos.cli.views.table import show_table
from tripos.cli.views.text import show, show_json
from tripos.models import RequestPreview
from tripos.problems import Source
from tripos.runtime.terminal import count, excerpt

_EXAMPLES = 5


def show_plan(batch: Batch, source: Source, as_json: bool, request: RequestPreview | None) -> None:
    name, problems = batch.stem, list(batch.problems.values())
    attempts = sum(map(batch.repeats, problems))
    settings = batch.settings.model_dump(mode="json")
    if as_json:
        rows = [problem.model_dump(exclude_none=True) for problem in problems]
        plan = {"name": name, "attempts": attempts, "settings": settings, "problems": rows}
        plan |= {"layout": source.layout, "unused_columns": source.unused}
        plan["request"] = request._asdict() if request else None
        show_json(json.dumps(plan, indent=2, ensure_ascii=False))
        return

    show(f"Would run {name}: {count(len(problems), 'problem')}, {count(attempts, 'attempt')}.")
    show(describe(batch.settings))
    changed = batch.settings.model_dump(exclude_defaults=True)
    told = ("model", "solver", "judge", "judge_model", "strict")
    others = (f"{key} {excerpt(str(v), 60)}" for key, v in changed.items() if key not in told)
    _show_list("Settings", others)
    show(f"Layout: {source.layout}.")
    _show_list("Columns not used, and kept as metadata", source.unused)
    subjects = Counter(problem.subject for problem in problems if problem.subject)
    levels = Counter(problem.level for problem in problems if problem.level is not None)
    _show_list("Subjects", (f"{subject} ({n})" for subject, n in sorted(subjects.items())))
    _show_list("Levels", (f"{level} ({n})" for level, n in sorted(levels.items())))
    examples = [
        [problem.id or "", excerpt(problem.problem, 60), excerpt(problem.reference, 30)]
        for problem in problems[:_EXAMPLES]
    ]
    show()
    show_table(["Id", "Problem", "Reference"], examples, left=range(3))
    if len(problems) > len(examples):
        show(f"and {len(problems) - len(examples):,} more, which --json lists.")
    if request:
        show_request(request)


def _show_list(title: str, items: Iterable[str]) -> None:
    if text := ", ".join(items):
        show(f"{title}: {text}.")
