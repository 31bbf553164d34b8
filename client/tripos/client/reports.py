"""A run's folder of reports. Tripos writes only into a folder that holds its mark."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tripos.client.runs import RunCalls
from tripos.runtime.terminal import warn
from tripos.schema import folders
from tripos.schema.attempts import Attempt
from tripos.schema.errors import InputError, TriposError
from tripos.schema.folders import MARK, is_reserved, run_of
from tripos.schema.summary import Summary

R = TypeVar("R", Summary, Attempt)


def claim(home: Path, summary: Summary) -> Path | None:
    """The run's folder, made if need be, or None if it cannot have one."""
    try:
        return _own_folder(home, summary)
    except OSError:
        return None


def write(home: Path, client: RunCalls, summary: Summary) -> Path | None:
    """The database has all that they hold, so a failure here is no reason to withhold a score."""
    try:
        if folder := _own_folder(home, summary):
            folders.write(folder, summary, client.report(summary.id), client.export(summary.id))
            return folder
        why = "Tripos did not make that folder for this run"
    except (OSError, TriposError) as error:
        why = getattr(error, "strerror", None) or str(error).rstrip(".")
    warn(
        f"The reports could not be written to {home / summary.name}: {why}. The results are in "
        "the database, and `tripos export` gives the attempts."
    )
    return None


def _own_folder(home: Path, summary: Summary) -> Path | None:
    folder = home / summary.name
    if not is_reserved(summary.name) and not os.path.lexists(folder):
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            try:
                (folder / MARK).write_text(f"{summary.id}\n")
            except OSError:  # Without its mark, it would be taken for someone else's for ever.
                (folder / MARK).unlink(missing_ok=True)
                folder.rmdir()
                raise
    return folder if run_of(folder) == summary.id else None


def read(folder: Path) -> tuple[Summary, Iterator[Attempt]]:
    """The summary and the attempts, as they were last written."""

    def parse(kind: type[R], text: bytes) -> R:
        try:
            return kind.model_validate_json(text)
        except ValueError:
            raise InputError(f"The reports in {folder} are damaged.") from None

    def attempts() -> Iterator[Attempt]:
        with (folder / "attempts.jsonl").open("rb") as lines:
            yield from (parse(Attempt, line) for line in lines)

    return parse(Summary, (folder / "summary.json").read_bytes()), attempts()
