"""A results folder that AutoGenBench wrote: `<task>/<trial>/` with the files of one attempt."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tripos.problems.layouts.base import Unanswered
from tripos.problems.layouts.responses import as_response
from tripos.problems.math_ids import subject_of
from tripos.problems.rows import Reading, Row
from tripos.runtime.text import read_text
from tripos.schema import limits
from tripos.schema.errors import InputError

_TRIAL_FILES = ("prompt.txt", "expected_answer.txt", "console_log.txt", "checker_messages.json")
_CRASHED = Unanswered("no chat was saved")


def is_results(folder: Path) -> bool:
    return os.path.isdir(folder) and any(
        os.path.isfile(trial / name)
        for _, trials in tasks_in(folder)
        for trial in trials.values()
        for name in _TRIAL_FILES
    )


def read_responses(folder: Path, reading: Reading) -> Iterator[Row]:
    """A row for each task. A trial that crashed is a failed attempt, and not a wrong answer."""
    reading.layouts["AutoGenBench's results"] = reading.takes_any_model = True
    for task, trials in tasks_in(folder):
        chats = [said_in(trial / "assistant_messages.json", reading) for trial in trials.values()]
        replies = [_CRASHED if said is None else last_reply(said) for said in chats]
        problem, solution = (
            next(filter(None, (saved_text(trial / name) for trial in trials.values())), None)
            for name in ("prompt.txt", "expected_answer.txt")
        )
        if not (problem and solution) and all(said is None for said in chats):
            if trials:
                reading.warn(f"{folder / task}: left out, since it has no chat and no problem")
            continue
        cells = {"id": task, "subject": subject_of(task), "problem": problem, "solution": solution}
        yield Row(str(folder / task), {**cells, "response": replies})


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
