"""The rows of a file, or of the files of a folder or an archive together."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from posixpath import basename, dirname, join
from typing import IO

from tripos.problems.formats import folders, open_file, read_member
from tripos.problems.formats.folders import Folder
from tripos.problems.layouts import (
    batches,
    evalscope,
    inspect,
    lm_eval,
    matharena,
    opencompass,
    reruns,
)
from tripos.problems.layouts.base import FolderReader
from tripos.problems.rows import Cells, Reading, Row
from tripos.schema.errors import InputError

_FOLDER_READERS: tuple[FolderReader, ...] = (inspect.read_folder, matharena.read_folder)
_INSPECT_LOG = r"[^/.][^/]*\.eval|\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d[^/]*_\w{22}\.json"
# Harnesses leave summaries beside their logs, or in the folders above them.
_LOG = re.compile(
    rf"(?:^|/)(?:{lm_eval.SAMPLES}|output-rs\d+\.jsonl|details_.+\.parquet|{_INSPECT_LOG}"
    rf"|{evalscope.REVIEWS}|predictions/[^/]+/[^/]+\.json)$"
)
_SUMMARY = re.compile(r"(?:^|/)(?:metrics|logs|eval-set|listing|results_\d{4}-[^/]+)\.json$")


def file_rows(file: IO[bytes], name: str, reading: Reading) -> Iterator[Row]:
    content = open_file(file, name, reading)
    return folder_rows(content, reading) if isinstance(content, Folder) else content


def folder_rows(folder: Folder, reading: Reading) -> Iterator[Row]:
    for read in _FOLDER_READERS:
        if (rows := read(folder, reading)) is not None:
            return rows
    companions = {other for path in folder.paths for other in _companions(path)}
    # EvalScope's reviews hold all that its predictions do.
    reviews = (path for path in folder.paths if re.search(evalscope.REVIEWS, path))
    companions |= {"predictions/".join(path.rsplit("reviews/", 1)) for path in reviews}
    paths = [path for path in folder.paths if not _SUMMARY.search(path) and path not in companions]
    logs = [path for path in paths if _LOG.search(path)]
    paths = folders.choose_files(paths, folder.name, reading, preferred=logs)
    reading.split = None  # It has chosen the files, and so is not the name of a sheet in them.
    if folders.id_in_tree(paths[0]) is None:
        paths = reruns.newest(paths, lambda p: _about(folder, p, reading), folder.name, reading)
        outputs, others = batches.sort_files(folder, paths, reading)
        if outputs and reading.holds_responses_only:
            paths = outputs
        elif outputs and others and reading.responses is None:
            theirs = reading.of_responses()
            reading.responses, paths = (chosen_rows(folder, outputs, theirs), theirs), others
    return chosen_rows(folder, paths, reading)


def chosen_rows(folder: Folder, paths: Iterable[str], reading: Reading) -> Iterator[Row]:
    for path in paths:
        rows = _member_rows(folder, path, reading)
        head = list(islice(rows, 2))
        whole, opener = f"{folder.path or folder.name}/{path}", folder.pictures_of(path)
        if len(head) == 1 and (own_id := folders.id_in_tree(folder.above + path)):
            yield head[0]._replace(default_id=own_id, path=whole, open_picture=opener)
            continue
        part, beside = folders.stem(path), said_beside(folder, path, reading)
        for row in chain(head, rows):
            yield row._replace(
                part=part, path=whole, beside=beside or row.beside, open_picture=opener
            )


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


def _about(folder: Folder, path: str, reading: Reading) -> Cells:
    """What a log says of its run. One of Inspect's may have any name."""
    if re.fullmatch(lm_eval.SAMPLES, basename(path)):
        return said_beside(folder, path, reading)
    if path.endswith(".json"):
        with folder.open(path) as file:
            if b'"eval"' not in file.read(2**10):
                return {}
    elif not path.endswith(".eval"):
        return {}
    return next((row.beside for row in _member_rows(folder, path, reading)), {})


def _companions(path: str) -> list[str]:
    """The files that may have what a log lacks: its model's name, or its verdicts."""
    if found := re.fullmatch(lm_eval.SAMPLES, basename(path)):
        return [join(dirname(path), f"results_{found[1]}.json")]
    return opencompass.results_of(path)


def said_beside(folder: Folder, path: str, reading: Reading) -> Cells:
    other = next(filter(folder.has, _companions(path)), None)
    if other is not None:
        with suppress(InputError):
            if opencompass.results_of(path):
                return opencompass.verdicts_on(folder, path, other, reading)
            rows = read_member(folder, other, reading)
            return next((row.beside or row.cells for row in rows), {})
    return {}
