"""The verdicts of AutoGenBench's own checker, in a results folder that it wrote."""

from pathlib import Path

from tripos.problems.autogenbench.checker import read_verdict
from tripos.problems.rows import Reading, Warn
from tripos.problems.sources.autogenbench import (
    is_results,
    last_reply,
    said_in,
    saved_text,
    tasks_in,
)
from tripos.schema.errors import InputError


def read_grid(folder: Path, warn: Warn | None = None) -> dict[str, list[bool | None]]:
    """Each task's trials by the checker's verdicts; None where it gave none."""
    if not is_results(folder):
        raise InputError(f"{folder} is not a results folder of AutoGenBench's")
    reading = Reading(warn=warn)
    tasks = dict(tasks_in(folder))
    width = 1 + max(number for trials in tasks.values() for number in trials)
    return {
        task: [_success(trials[n], reading) if n in trials else None for n in range(width)]
        for task, trials in tasks.items()
    }


def _success(trial: Path, reading: Reading) -> bool | None:
    said = said_in(trial / "checker_messages.json", reading)
    if said is None:
        log = saved_text(trial / "console_log.txt") or ""
        # The benchmarks that have no checker print one of these.
        if "ALL TESTS PASSED !#!#" in log or "SOME TESTS FAILED" in log:
            return "ALL TESTS PASSED !#!#" in log
        return None
    verdict = read_verdict(last_reply(said))
    if verdict is None:
        reading.warn(f"{trial}: counted as missing, because the checker gave no clear verdict")
    return verdict
