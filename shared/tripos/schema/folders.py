"""A run's folder of reports. Tripos writes only into a folder that holds its mark."""

import itertools
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from tripos.schema.limits import MAX_NAME_BYTES

DATABASE = "tripos.db"
MARK = ".tripos-run"
REPORTS = ("summary.json", "report.html", "attempts.jsonl")


def is_reserved(name: str, database: str = DATABASE) -> bool:
    """Whether SQLite keeps a file of that name, now or at times, beside the runs' folders."""
    suffixes = ("", "-journal", "-wal", "-shm")
    return name.casefold() in (database.casefold() + suffix for suffix in suffixes)


def check_name(name: str) -> str:
    """A validator for a name that was asked for."""
    if is_reserved(name):
        raise ValueError("it is the name of one of the database's own files")
    if (size := len(name.encode())) > MAX_NAME_BYTES:
        raise ValueError(f"it takes {size} bytes, and a folder's name may take {MAX_NAME_BYTES}")
    return name


def names_for(stem: str, database: str = DATABASE) -> Iterator[str]:
    """The stem, then the stem with `-2` and so on, each cut to what a folder can be called."""
    for suffix in itertools.chain([""], (f"-{n}" for n in itertools.count(2))):
        name = stem.encode()[: MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
        if not is_reserved(name) and not is_reserved(name, database):
            yield name


def run_of(folder: Path) -> str | None:
    """The id of the run for which Tripos made this folder."""
    try:
        return (folder / MARK).read_text(errors="replace").strip() or None
    except OSError:
        return None


def write(
    folder: Path, summary: BaseModel, report: Iterable[bytes], attempts: Iterable[bytes]
) -> None:
    """A reader finds each file as it was or as it now is, never half of one."""
    contents = [summary.model_dump_json(indent=2).encode(), b"\n"], report, attempts
    for name, pieces in zip(REPORTS, contents, strict=True):
        replace(folder / name, pieces)


def replace(file: Path, pieces: Iterable[bytes]) -> None:
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as out:
            out.writelines(pieces)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def remove(folder: Path, run: str) -> None:
    """Remove the reports. Files that someone has put beside them stay, and so does the folder."""
    if run_of(folder) == run:
        for name in REPORTS:
            for file in (folder / name, *folder.glob(f".{name}.*")):
                file.unlink(missing_ok=True)
        (folder / MARK).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
