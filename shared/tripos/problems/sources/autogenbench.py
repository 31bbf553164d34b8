"""A results folder that AutoGenBench wrote: `<task>/<trial>/` with the files of one attempt."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tripos.problems.layouts.responses import as_response
from tripos.problems.math_ids import subject_of
from tripos.problems.rows import Reading, Row
from tripos.runtime.text import read_text
from tripos.schema import limits
from tripos.schema.errors import InputError

_TRIAL_FILES = ("prompt.txt", "expected_answer.txt", "console_log.txt", "checker_messages.json")


def is_results(folder: Path) -> bool:
    return os.path.isdir(folder) and any(
        os.path.isfile(trial / name)
        for _, trials in tasks_in(folder)
        for trial in trials.values()
        for name in _TRIAL_FILES
    )


def read_responses(folder: Path, reading: Reading) -> Iterator[Row]:
    """A row for each task. A trial that crashed is left out: it is not a wrong answer."""
    reading.layouts["AutoGenBench's results"] = True
    for task, trials in tasks_in(folder):
        answered = {}
        for trial in trials.values():
            if (said := said_in(trial / "assistant_messages.json", reading)) is None:
                reading.warn(f"{trial}: left out, because no chat was saved")
            else:
                answered[trial] = last_reply(said)
        if answered:
            trial = next(iter(answered))
            cells = {
                "id": task,
                "subject": subject_of(task),
                "problem": saved_text(trial / "prompt.txt"),
                "solution": saved_text(trial / "expected_answer.txt"),
                "responses": list(answered.values()),
            }
            if len(answered) == 1:
                cells["response"], cells["responses"] = answered[trial], None
            yield Row(str(trial), cells)


def _folders(folder: Path) -> list[Path]:
    try:
        return [Path(entry.path) for entry in os.scandir(folder) if entry.is_dir()]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}") from None


def tasks_in(folder: Path) -> Iterator[tuple[str, dict[int, Path]]]:
    for task in sorted(_folders(folder)):
        if not task.name.startswith((".", "__")) and os.access(task, os.R_OK):
            trials = {int(path.name): path for path in _folders(task) if path.name.isdecimal()}
            yield task.name, {n: trials[n] for n in sorted(trials) if n < limits.MAX_REPEAT}


def saved_text(path: Path) -> str | None:
    try:
        return read_text(path)
    except InputError:
        return None


def said_in(path: Path, reading: Reading) -> list[str] | None:
    """What the agent that saved this file said; its own messages have the role `assistant`."""
    if (text := saved_text(path)) is None:
        return None
    try:
        return [
            as_response(message)
            for messages in json.loads(text).values()
            for message in messages
            if message["role"] == "assistant"
        ]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        reading.warn(f"{path} is cut short, or is not a saved chat")
        return None


def last_reply(said: list[str]) -> str:
    replies = (text for text in reversed(said) if not re.fullmatch(r"\W*(TERMINATE)?\W*", text))
    return next(replies, "")
