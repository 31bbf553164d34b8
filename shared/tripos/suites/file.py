"""From a suite file to a request: the files that it names are read here, and never by a server."""

import copy
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from tripos.problems.needs import SETTINGS_OF_READING
from tripos.problems.rows import Warn
from tripos.problems.selection import Selection
from tripos.problems.sources import BEFORE_FOLDERS, Source, load_source
from tripos.problems.sources.catalog import datasets
from tripos.runtime.text import read_text
from tripos.schema.errors import InputError
from tripos.schema.options import settings_of, spellings
from tripos.schema.requests import RunOptions
from tripos.schema.settings import FileOptions
from tripos.suites import yaml_text
from tripos.suites.cells import CellRequest, Origin, SuiteCell, SuiteRequest, faults, refuse
from tripos.suites.resolved import Document, put
from tripos.suites.values import prices

DEMO = "demo"
_READING = ("source", *FileOptions.model_fields)
_CHOOSING = ("subjects", "levels", "ids", "subsample")
_UNSET: dict[str, list[Any]] = {"subjects": [], "levels": [], "ids": []}
_FLAGS = spellings(RunOptions) | {"dataset": "source"}
_LISTS = [setting.name for setting in settings_of(RunOptions) if setting.is_always_a_list]
_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip|tgz)$", re.IGNORECASE)


class SuiteFile(NamedTuple):
    request: SuiteRequest
    folders: list[Path]
    readings: dict[tuple[str, str], dict[str, Any]]
    """How the problems of each cell with a `source` were read and chosen."""

    def resolved(self, document: Document, folder: Path) -> str:
        """A server's record of this suite, as a file for `folder` that can be run again. It is
        shared with the results, so its paths are relative."""
        found = list(dict.fromkeys([".", *(_relative(each, folder) for each in self.folders)]))
        document = {"name": document["name"], "folders": found} | copy.deepcopy(document)
        for key in (*_READING, *_CHOOSING):
            values = {cell: reading.get(key) for cell, reading in self.readings.items()}
            if key in ("source", "responses"):
                values = {
                    at: path and _relative(path, self.folders[-1]) for at, path in values.items()
                }
            put(document, key, values)
        return _HEADING.format(version("tripos")) + yaml_text.write(document)


_SECTIONS = ("models", "benchmarks", "cells")
_HEADING = """\
# Every setting of this suite, and the hash of each benchmark's problems. `tripos suite` runs this
# file again, and refuses data that has changed. A source is looked for in each of `folders`.
# Written by Tripos {}.
"""


def load_suite(file: str | os.PathLike[str], *, warn: Warn | None = None) -> SuiteRequest:
    """Read a suite file, or the shipped `demo`, with every file that it names."""
    return read_suite(file, warn=warn).request


def read_suite(file: str | os.PathLike[str], *, warn: Warn | None = None) -> SuiteFile:
    path = Path(file).expanduser()
    if os.fspath(file) == DEMO and not path.is_file():
        path = Path(str(files("tripos.suites") / "demo" / "demo.yaml"))
    document, lines = yaml_text.read(path, warn)
    if not isinstance(document, dict):
        raise InputError(
            f"{path} is not a suite file, which has the keys `models` and `benchmarks`."
        )
    try:
        return _SuiteReader(path, warn).read(document)
    except InputError as error:
        told = (_locate(fault, path, lines) for fault in str(error).split("\n"))
        raise InputError("\n".join(told)) from None


def _relative(path: str | Path, start: Path) -> str:
    can_be = os.path.isabs(path) and Path(path).drive == start.drive
    return os.path.relpath(path, start) if can_be else str(path)


def _locate(fault: str, path: Path, lines: dict[str, int]) -> str:
    key = fault.partition(": ")[0]
    while key and key not in lines:
        key = re.sub(r"(\[\d+\]|\.?[^.]*)$", "", key, count=1)
    return f"{path}, line {lines[key]}: {fault}" if key else f"{path}: {fault}"


class _SuiteReader:
    def __init__(self, path: Path, warn: Warn | None) -> None:
        self._path, self._warn = path, warn
        self._folders = [Path(os.path.abspath(path)).parent]
        self._faults: list[str] = []
        self._readings: dict[str, dict[str, Any]] = {}
        self._sources: dict[str, Source] = {}

    def read(self, document: dict[str, Any]) -> SuiteFile:
        document = self._spelt(document, "")
        document.setdefault("name", self._path.stem.lstrip(".")[:100] or "suite")
        with self._about("folders"):
            if folders := _listed(document.pop("folders", None)):
                here = self._folders[0]
                self._folders = [Path(os.path.abspath(here / _text(each))) for each in folders]
        document["defaults"] = self._part(document.get("defaults") or {}, "defaults")
        for section in _SECTIONS:
            if isinstance(entries := document.get(section), list):
                document[section] = [
                    self._part(e, f"{section}[{at}]") for at, e in enumerate(entries)
                ]
        try:
            request = SuiteRequest.model_validate(document)
            cells = request.expand()
        except (ValidationError, InputError) as error:
            if isinstance(error, ValidationError):
                self._faults += faults(error, _READING)
            else:
                self._faults += str(error).split("\n")
            self._check_sources()
            refuse(self._faults)
            raise
        readings = self._load(request, cells)
        refuse(self._faults)
        return SuiteFile(request, self._folders, readings)

    def _part(self, entry: Any, where: str) -> Any:
        """One part's settings as a request has them. How to read its source is set aside."""
        if isinstance(entry, str) and where.startswith(("models", "benchmarks")):
            entry = {"model" if where.startswith("models") else "source": entry}
        if not isinstance(entry, dict):
            return entry
        part = self._spelt(entry, f"{where}.")
        if "prompt" in entry and _is_one_text(entry["prompt"]):
            part["prompts"] = {"system": entry["prompt"]}
        part |= {key: _listed(part[key]) for key in _LISTS if part.get(key) is not None}
        readers: dict[str, Callable[[Any], Any]] = {
            "template": self._template,
            "prompts": self._prompts,
            "shots": self._shots,
            "prices": _prices,
            "verifier_prices": _prices,
            "judge_prices": _prices,
            "fields": _fields,
            "source": _text,
            "split": _text,
            "encoding": _text,
            "responses": _text,
        }
        for key, reader in readers.items():
            if part.get(key) is not None:
                with self._about(f"{where}.{key}"):
                    part[key] = reader(part.pop(key))
        has_source = where.startswith(("benchmarks", "cells"))
        if "problems" in part:
            self._faults.append(f"{where}.problems: put them in a file, and name it as `source`")
        keys = [key for key in _READING if key in part and (has_source or key != "source")]
        reading = self._readings[where] = {key: part.pop(key) for key in keys}
        if where.startswith("benchmarks") and reading.get("source") and not part.get("label"):
            part["label"] = _stem(reading["source"])
        return part

    def _spelt(self, entry: dict[str, Any], where: str) -> dict[str, Any]:
        """A key may be spelt as its flag is."""
        part: dict[str, Any] = {}
        for written, value in entry.items():
            key = _FLAGS.get(word := written.replace("-", "_"), word)
            if key in part:
                self._faults.append(f"{where}{written}: this key is a duplicate of `{key}`")
            part[key] = value
        return part

    def _load(
        self, request: SuiteRequest, cells: list[CellRequest]
    ) -> dict[tuple[str, str], dict[str, Any]]:
        """Problems go to their benchmark if all its cells have the same, and else to each cell."""
        own = {(c.row, c.column): f"cells[{at}]" for at, c in enumerate(request.cells)}
        readings = {}
        columns: list[list[tuple[CellRequest, dict[str, Any]]]] = [[] for _ in request.benchmarks]
        for cell in cells:
            i, j = cell.place
            layers = ["defaults", f"models[{i}]", f"benchmarks[{j}]", own.get(cell[:2], "")]
            reading = {k: v for layer in layers for k, v in self._readings.get(layer, {}).items()}
            if not reading.get("source"):
                self._faults.append(f"benchmarks[{j}]: give it a `source`")
                continue
            for key in filter(reading.get, ("source", "responses")):
                reading[key] = reading[key].replace("{model}", cell.row)
            chosen = {key: cell.values.get(key, _UNSET.get(key)) for key in _CHOOSING}
            readings[cell.row, cell.column] = reading | chosen
            where = next(w for w in reversed(layers) if "source" in self._readings.get(w, {}))
            with self._about(f"{where}.source"):
                data = self._data(reading, cell.values)
                columns[j].append((cell, data | {"origin": _origin(reading | chosen)}))
        for j, loaded in enumerate(columns):
            if len(loaded) == len(request.models) and all(
                _same(d, loaded[0][1]) for _, d in loaded
            ):
                request.benchmarks[j] = request.benchmarks[j].model_copy(update=loaded[0][1])
            else:
                for cell, data in loaded:
                    blank = SuiteCell(row=cell.row, column=cell.column)
                    request.cells = [*request.cells, blank.model_copy(update=data)]
        return readings

    def _data(self, reading: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
        """A cell's problems, as `tripos run` would send them, and the settings that they imply."""
        chosen = {key: settings[key] for key in (*_CHOOSING, "seed") if key in settings}
        how = reading | {"skip_bad": settings.get("skip_bad", False)}
        how["settings"] = {key: settings[key] for key in SETTINGS_OF_READING if key in settings}
        if how.get("responses"):
            how["responses"] = str(self._file(how["responses"]))
        source = self._source(**how, selection=Selection(**chosen))
        if source.mixes_models:
            source = self._source(**how, selection=Selection(**chosen, model=settings.get("model")))
        completed: dict[str, Any] = {key: [] for key in chosen if key in _UNSET}
        completed |= source.completed(settings, self._warn)
        implied = {key: value for key, value in completed.items() if value != settings.get(key)}
        return implied | {"problems": source.problems, "source": source.name}

    def _check_sources(self) -> None:
        """So that a file with a misspelt key and a missing source is told of both at once."""
        for where, reading in self._readings.items():
            if "{model}" not in (source := reading.get("source") or "{model}"):
                with self._about(f"{where}.source"):
                    self._find(source)

    def _source(self, source: str, **how: Any) -> Source:
        if (same := repr([source, how])) not in self._sources:
            self._sources[same] = load_source(self._find(source), **how, warn=self._warn)
        return self._sources[same]

    def _find(self, source: str) -> str:
        """What lies beside the suite comes before a data set of its name, as it does in a run."""
        if source.startswith("hf:"):
            return source
        path = self._file(source)
        is_named = source.lower() in {each.name for each in datasets()}
        if path.is_file() or (path.exists() and source not in BEFORE_FOLDERS):
            return str(path)
        if is_named:
            return source
        raise InputError(f"there is no file or folder {path}, and {source!r} is not a data set")

    def _file(self, name: str) -> Path:
        paths = [folder / os.path.expanduser(name) for folder in self._folders]
        return next(filter(os.path.exists, paths), paths[-1])

    def _passage(self, value: Any) -> str:
        if isinstance(value, dict) and value.keys() == {"text"}:
            return _text(value["text"])
        if not isinstance(value, str) or "\n" in value:
            raise InputError("give a file's path, or the text itself as {text: ...}")
        return read_text(self._file(value), self._warn)

    def _template(self, value: Any) -> str:
        """As with --template, the newline that ends a file is no part of the message."""
        if isinstance(value, str) and "{problem}" in value:
            return value.removesuffix("\n")
        return self._passage(value).removesuffix("\n" * isinstance(value, str))

    def _prompts(self, value: Any) -> dict[str, str]:
        if not isinstance(value, dict):
            raise InputError("it should look like {system: FILE}")
        return {name: self._passage(each) for name, each in value.items()}

    def _shots(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return self._source(value).as_shots()

    @contextmanager
    def _about(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._faults.append(f"{key}: {' '.join(str(error).splitlines())}")


def _origin(reading: dict[str, Any]) -> Origin:
    """A server is told no more of an absolute path than its file's name."""
    given = {key: value for key, value in reading.items() if value is not None}
    for key in given.keys() & {"source", "responses"}:
        if (path := Path(os.path.expanduser(given[key]))).is_absolute():
            given[key] = path.name
    return Origin(**given)


def _same(a: dict[str, Any], b: dict[str, Any]) -> bool:
    return a["problems"] is b["problems"] and a.keys() == b.keys() and a == b


def _is_one_text(value: Any) -> bool:
    return not isinstance(value, dict) or value.keys() == {"text"}


def _listed(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise InputError("it should be text; put quotes around a value that starts with { or [")
    return value


def _fields(value: Any) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(each, str) for each in value.values()):
        raise InputError("it should look like {answer: gold}")
    return value


def _prices(value: Any) -> Any:
    """As the flag has them, or by name."""
    return prices(value) if isinstance(value, str | list) else value


def _stem(source: str) -> str:
    for part in reversed(re.split(r"[/\\]", source)):
        name = _PACKED.sub("", part)
        name = name if source.startswith("hf:") else re.sub(r"(?<=.)\.[A-Za-z]{2,8}$", "", name)
        if name := name.replace("{model}", "").strip("-_. "):
            return name
    return source
