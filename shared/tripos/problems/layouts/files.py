"""The rows of a file, or of the files of a folder or an archive together."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from posixpath import basename, dirname, join
from typing import IO

from tripos.problems.formats import folders, open_file, read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import batches, evalscope, inspect, lm_eval, matharena, opencompass
from tripos.problems.layouts.base import FolderReader
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_FOLDER_READERS: tuple[FolderReader, ...] = (inspect.read_folder, matharena.read_folder)
# Harnesses leave summaries beside their logs, or in the folders above them.
_LOG = re.compile(
    rf"(?:^|/)(?:{lm_eval.SAMPLES}|output-rs\d+\.jsonl|details_.+\.parquet|[^/.][^/]*\.eval"
    rf"|{evalscope.REVIEWS}"
    r"|\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d[^/]*_\w{22}\.json|predictions/[^/]+/[^/]+\.json)$"
)
_SUMMARY = re.compile(r"(?:^|/)(?:metrics|logs|eval-set|listing|results_\d{4}-[^/]+)\.json$")


def file_rows(file: IO[bytes], name: str, reading: Reading) -> Iterator[Row]:
    content = open_file(file, name, reading)
    return folder_rows(content, reading) if isinstance(content, Folder) else content


def folder_rows(folder: Folder, reading: Reading) -> Iterator[Row]:
    for read in _FOLDER_READERS:
        if (rows := read(folder, reading)) is not None:
            return rows
    companions = set(map(companion, folder.paths))
    paths = [path for path in folder.paths if not _SUMMARY.search(path) and path not in companions]
    logs = [path for path in paths if _LOG.search(path)]
    paths = folders.choose_files(paths, folder.name, reading, preferred=logs)
    reading.split = None  # It has chosen the files, and so is not the name of a sheet in them.
    is_tree = folders.id_in_tree(paths[0]) is not None
    joined = None if is_tree else batches.read_files(folder, paths, reading)
    return joined or chosen_rows(folder, paths, reading)


def chosen_rows(folder: Folder, paths: Iterable[str], reading: Reading) -> Iterator[Row]:
    for path in paths:
        rows = _member_rows(folder, path, reading)
        head = list(islice(rows, 2))
        whole = f"{folder.path or folder.name}/{path}"
        if len(head) == 1 and (own_id := folders.id_in_tree(folder.above + path)):
            yield head[0]._replace(default_id=own_id, path=whole)
            continue
        part, beside = folders.stem(path), said_beside(folder, path, reading)
        for row in chain(head, rows):
            yield row._replace(part=part, path=whole, beside=beside or row.beside)


def _member_rows(folder: Folder, path: str, reading: Reading) -> Iterator[Row]:
    if not path.endswith(".eval"):
        yield from read_member(folder, path, reading)
        return
    with folder.open(path) as file:
        log = open_file(file, f"{folder.name}/{path}", reading)
        rows = inspect.read_folder(log, reading) if isinstance(log, Folder) else log
        if rows is None:
            raise InputError(f"{folder.name}/{path} is not a log of Inspect's with samples")
        yield from rows


def companion(path: str) -> str | None:
    """The file that has what a log lacks: its model's name, or its verdicts."""
    found = re.fullmatch(lm_eval.SAMPLES, basename(path))
    return (
        join(dirname(path), f"results_{found[1]}.json") if found else opencompass.results_of(path)
    )


def said_beside(folder: Folder, path: str, reading: Reading) -> Cells:
    other = companion(path)
    if other is None or other not in folder.paths:
        return {}
    try:
        rows = read_member(folder, other, reading)
        if opencompass.results_of(path):
            return opencompass.verdicts_in(rows)
        return next((row.beside or row.cells for row in rows), {})
    except InputError:
        return {}
