"""Writing MATH's problems as AutoGenBench's tasks."""

import json
from collections.abc import Iterable
from pathlib import Path

from tripos.problems.layouts.autogenbench import TEMPLATE
from tripos.problems.math_ids import task_id
from tripos.problems.rows import Warn
from tripos.problems.selection import select
from tripos.problems.sources import catalog, load_source
from tripos.schema.errors import InputError
from tripos.schema.problem import Problem

TASKS_FILE = Path("Tasks/math_two_agents.jsonl")


def clone(
    path: Path = TASKS_FILE,
    *,
    source: str | None = None,
    everything: bool = False,
    subjects: Iterable[str] = (),
    levels: Iterable[int | None] = (),
    ids: Iterable[str] = (),
    warn: Warn | None = None,
) -> int:
    """Write MATH problems as tasks, and return how many. `source` is a local copy of MATH."""
    subjects, levels, ids = list(subjects), list(levels), list(ids)
    if everything or subjects or levels or ids:
        problems = load_source(source or "math", warn=warn).problems
        problems = select(problems, subjects=subjects, levels=levels, ids=ids)
    else:
        source = source or "math-17"
        by_id = {task_id(each.id or ""): each for each in load_source(source, warn=warn).problems}
        problems = catalog.find("math-17").pick(by_id, source)
    content = "".join(json.dumps(_task(problem)) + "\n" for problem in problems).encode()
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and holds other tasks; move or delete it first")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    return len(problems)


def _task(problem: Problem) -> dict[str, object]:
    return {
        # AutoGenBench makes a folder of each id.
        "id": task_id(problem.id or "").replace("/", "_"),
        "template": TEMPLATE,
        "substitutions": {
            "prompt.txt": {"__PROMPT__": problem.problem},
            "expected_answer.txt": {"__ANSWER__": problem.solution or problem.reference},
        },
        "subject": problem.subject,
        "level": problem.level,
    }
