"""A file or a folder on this machine."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from tripos.problems import pictures
from tripos.problems.formats import folders
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import files
from tripos.problems.math_ids import subject_of
from tripos.problems.rows import Reading, Row
from tripos.problems.sources import autogenbench
from tripos.schema.errors import InputError


def read_path(source: str, reading: Reading) -> Iterator[Row]:
    path = Path(os.path.expanduser(source))
    if autogenbench.is_results(path):
        return autogenbench.read_responses(path, reading)
    whole = Path(os.path.abspath(path)).as_posix()
    if not path.is_dir():
        return _file_rows(path, whole, source, reading)
    # With the folders above it in their paths, a part of MATH's tree keeps its ids.
    above = re.search(r"/((?:train|test)(?:/[^/]+)?)$", whole)
    folder = Folder(
        source.rstrip("/"),
        set(_files_under(path)),
        lambda name: _opened(path / name),
        above=f"{above[1]}/" if above else "",
        path=whole,
    )
    return files.folder_rows(folder, reading)


def _file_rows(path: Path, whole: str, name: str, reading: Reading) -> Iterator[Row]:
    own_id = folders.id_in_tree(whole) if subject_of("/".join(whole.split("/")[-3:])) else None
    disk = Folder("", (), lambda other: _opened(Path(other)), holds=os.path.isfile)
    beside, opener = files.said_beside(disk, whole, Reading()), pictures.on_disk(Path(whole))
    for row in files.file_rows(reading.open_files.enter_context(_opened(path)), name, reading):
        yield row._replace(
            default_id=own_id or row.default_id,
            beside=beside or row.beside,
            path=row.path or whole,
            open_picture=row.open_picture or opener,
        )


def _files_under(folder: Path) -> Iterator[str]:
    for parent, children, names in os.walk(folder):
        children[:] = [child for child in children if not child.startswith(".")]
        inside = Path(parent).relative_to(folder)
        yield from ((inside / name).as_posix() for name in names)


def _opened(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
