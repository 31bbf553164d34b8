"""Which files of a folder, an archive or a data set hold the problems."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import IO, NamedTuple

from tripos.problems import pictures
from tripos.problems.rows import Reading, listed
from tripos.schema.errors import InputError

_DATA = re.compile(
    r"\.(?:jsonl?|ndjson|csv|tsv|parquet|arrow|feather|xlsx|eval)(?:\.(?:gz|bz2|xz|zst))?$", re.I
)
_PUTNAM_BENCH = re.compile(r"(?:^|(?:^|/)src/)putnam_\d{4}_[ab]\d\.lean$")
# Hidden files, macOS's and Excel's droppings, and the settings of AutoGenBench, the hub and Lake.
_NOT_DATA = re.compile(
    r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|(?:ENV(?:\.sample)?|MANIFEST|dataset_infos?)\.json$"
    r"|OAI_CONFIG_LIST|(?:state|dataset_dict|lake-manifest)\.json$|cache-\w+\.arrow$|lakefile)"
)
_IN_TREE = re.compile(r"(?:^|/)((?:(?:train|test)/)?(?:[^/]+/)?\d+\.json)$")
_SPLITS = ("train", "test", "testmini", "validation", "valid", "val", "dev")


class Folder(NamedTuple):
    """The files of a folder on disk, of an archive or of a data set."""

    name: str
    paths: Collection[str]
    open: Callable[[str], IO[bytes]]
    above: str = ""
    """The part of MATH's tree that lies above these paths."""
    path: str = ""
    """Where it is on disk."""
    holds: Callable[[str], bool] | None = None
    """Whether it has a file, where `paths` are not all of them."""

    def has(self, path: str) -> bool:
        return self.holds(path) if self.holds else path in self.paths

    def pictures_of(self, path: str) -> pictures.Opener:
        """Opens the pictures that the rows of one of its files name."""
        if self.path:
            return pictures.on_disk(Path(self.path, path))
        return pictures.among(path, self.has, self.open)


def stem(path: str) -> str:
    return re.sub(r"(?<=[^/])(?:\.[A-Za-z]\w{0,6})?(?:\.(?:gz|bz2|xz|zst))?$", "", path, count=1)


def id_in_tree(path: str) -> str | None:
    """MATH keeps each problem in a file of its own, whose path is its id."""
    found = _IN_TREE.search(path)
    return found[1] if found else None


def choose_files(
    paths: Iterable[str], name: str, reading: Reading, *, preferred: Collection[str] = ()
) -> list[str]:
    """The `preferred` files, else MATH's tree, else the files nearest the top; of one split."""
    paths = sorted(path for path in paths if not _NOT_DATA.search(path))
    files = (
        list(filter(_PUTNAM_BENCH.search, paths))
        or list(filter(_DATA.search, paths))
        or [path for path in paths if path.endswith(".lean")]
    )
    if not files:
        raise InputError(f"{name} holds no JSON Lines, JSON, CSV, TSV, Parquet, Arrow or xlsx file")
    if reading.split is not None:
        files = _of_split(files, reading.split, name)
    tree = [path for path in files if id_in_tree(path)]
    if logs := [path for path in files if path in preferred]:
        if others := [path for path in files if path not in preferred]:
            reading.warn(f"{name}: reading the logs, and leaving out {listed(others, 3)}")
        return logs
    if len(tree) > len(files) / 2:
        files = tree
    else:
        top = min(path.count("/") for path in files)
        nearest = [path for path in files if path.count("/") == top]
        # A project keeps its problems in `data`, and such things as outputs beside that.
        nearest = [path for path in nearest if "/data/" in f"/{path}"] or nearest
        if others := sorted(set(files) - set(nearest)):
            reading.warn(f"{name}: leaving out {listed(others, 3)}, in other folders")
        files = nearest
    splits = {_split_of(path) for path in files}
    if reading.split is not None or None in splits or len(splits) == 1:
        return files
    return _of_split(files, choose_split(set(map(str, splits)), name, reading), name)


def choose_split(splits: Collection[str], name: str, reading: Reading) -> str:
    """The split that the user named, else the only one, else `test`."""
    if reading.split is not None:
        if reading.split not in splits:
            raise InputError(
                f"{name} has no split {reading.split!r}, only {listed(sorted(splits))}"
            )
        return reading.split
    if len(splits) == 1:
        return next(iter(splits))
    if "test" not in splits:
        raise InputError(f"{name} holds {listed(sorted(splits))}; choose one with --split")
    reading.warn(f"{name}: using the test split (choose another with --split)")
    return "test"


def _has_word(path: str, word: str) -> bool:
    return re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", path, re.I) is not None


def _split_of(path: str) -> str | None:
    words = reversed(re.findall("[a-z]+", path.lower()))
    return next((word for word in words if word in _SPLITS), None)


def _of_split(files: list[str], split: str, name: str) -> list[str]:
    if split in _SPLITS:
        chosen = [path for path in files if _split_of(path) == split]
    else:
        chosen = [path for path in files if _has_word(path, split)]
    if not chosen:
        there = sorted({_split_of(path) or path for path in files})
        raise InputError(f"{name} has no split {split!r}, only {listed(there)}")
    return chosen
