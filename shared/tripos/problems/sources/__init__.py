"""What the user names as the source of a run, or of responses to grade."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from tripos.problems.doubts import Doubts
from tripos.problems.formats.folders import stem
from tripos.problems.layouts.files import file_rows
from tripos.problems.layouts.grading import to_grade_items
from tripos.problems.layouts.problems import Gathered, to_problems
from tripos.problems.rows import Reading, Row, Warn, listed
from tripos.problems.selection import Selection, select
from tripos.problems.sources import autogenbench, catalog, local
from tripos.problems.sources.named import load_named
from tripos.schema import limits, metadata
from tripos.schema.errors import InputError
from tripos.schema.fields import storable
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.solvers import RECORDED

_NOTES = (metadata.HARNESS, metadata.VERDICT)
_EVERYTHING = Selection()
BEFORE_FOLDERS = ("demo", "math", "math-500", "math-17", "gsm8k", "aime24", "aime25")


@dataclass(frozen=True)
class Source:
    name: str
    """What to call a run of it."""
    problems: list[Problem]
    imported: bool = False
    """It is another harness's log, whose responses are there to be judged afresh."""
    layout: str = ""
    unused: list[str] = field(default_factory=list)
    """The columns that are kept as metadata."""
    doubts: list[str] = field(default_factory=list)
    """Every warning that reading it gave. A run of it keeps them."""
    _found: Gathered = field(default_factory=Gathered, repr=False)
    _is_autogenbench: bool = field(default=False, repr=False)

    @property
    def mixes_models(self) -> bool:
        """Whether it has several models' responses to one problem."""
        return self._found.mixes_models

    def completed(self, settings: Mapping[str, Any], warn: Warn | None = None) -> dict[str, Any]:
        """A run's settings, with what the source implies for those that were not given."""
        found, values = self._found, dict(settings)
        model = values.get("model")
        if self.imported and values.get("solver") is None:
            if model is None or model in found.models or self._is_autogenbench:
                values["solver"] = RECORDED
            elif warn:
                warn(
                    f"{model} will solve the log's problems afresh; to judge the log's own "
                    "responses under that name, add --solver recorded"
                )
        if values.get("solver") != RECORDED:
            if found.repeat > 1 and values.get("repeat") is None:
                values["repeat"] = found.repeat
        elif found.mixes_models:
            raise InputError(
                f"{self.name} has several models' responses to the same problems; choose one with "
                f"--model: {listed(found.models, 60)}"
            )
        elif model is None and self.imported and len(found.models) == 1:
            values["model"] = found.models[0][: limits.MAX_LABEL_CHARS]
        if found.subsample is not None:
            # The filters have been applied, and one of their values may have none left in the pool.
            values = {k: v for k, v in values.items() if k not in ("subjects", "levels", "ids")}
            values["subsample"] = found.subsample
        return values


def load_source(
    source: str,
    *,
    fields: Mapping[str, str] | None = None,
    split: str | None = None,
    warn: Warn | None = None,
    skip_bad: bool = False,
    selection: Selection = _EVERYTHING,
) -> Source:
    """Load a file, a folder, `-`, a benchmark by its name or `hf:ORG/NAME`.

    The selection's filters are applied. Its sample is left to the run, for which
    `Source.completed` gives the settings.
    """
    doubts = Doubts(warn, source)
    reading = Reading(fields, split, doubts)
    if _is_named(source):
        if fields or split not in (None, "test"):
            raise InputError(f"{source} has its own fields and one split; for others, use hf:")
        problems, reading = load_named(source, doubts, skip_bad=skip_bad)
        subjects, levels, ids = selection.subjects, selection.levels, selection.ids
        problems = select(problems, subjects=subjects, levels=levels, ids=ids)
        return _source(source.lower(), Gathered(problems), reading, doubts)
    from_hub = source.startswith("hf:")
    rows = _rows(source, reading)
    found = to_problems(
        rows, reading, _shown(source), selection, skip_bad=skip_bad, editable=not from_hub
    )
    if source == "-":
        return _source("stdin", found, reading, doubts)
    if from_hub:
        return _source("-".join(source.strip("/").split("/")[1:]), found, reading, doubts)
    path = Path(os.path.abspath(os.path.expanduser(source)))
    name = path.name if path.is_dir() else stem(path.name)
    return _source(name, found, reading, doubts, is_autogenbench=autogenbench.is_results(path))


def load_upload(
    filename: str,
    data: bytes | IO[bytes],
    *,
    fields: Mapping[str, str] | None = None,
    warn: Warn | None = None,
    skip_bad: bool = False,
    selection: Selection = _EVERYTHING,
) -> Source:
    """Load bytes from a caller who may read nothing here: `filename` is only a label."""
    name = storable(re.split(r"[/\\]", filename)[-1])[-200:] or "upload"
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    doubts = Doubts(warn)
    reading = Reading(fields, warn=doubts, upload_bytes=file.seek(0, io.SEEK_END))
    file.seek(0)
    rows = file_rows(file, name, reading)
    found = to_problems(rows, reading, name, selection, skip_bad=skip_bad)
    return _source(stem(name), found, reading, doubts)


def load_dataset(name: str, *, warn: Warn | None = None) -> list[Problem]:
    """A benchmark by its name. The operator says where names lead, so a caller may choose one."""
    return load_named(name, warn, skip_bad=False)[0]


def load_grade_items(
    source: str,
    *,
    fields: Mapping[str, str] | None = None,
    split: str | None = None,
    warn: Warn | None = None,
) -> Iterator[GradeItem]:
    """Items in the order of the rows, as they are read."""
    if _is_named(source):
        raise InputError(f"{source} is a data set of problems, and has no responses to grade")
    reading = Reading(fields, split, warn)
    return to_grade_items(_rows(source, reading), reading, _shown(source))


def _source(
    name: str, found: Gathered, reading: Reading, doubts: Doubts, *, is_autogenbench: bool = False
) -> Source:
    name = re.sub(r"[/\\\x00-\x1f]", "-", storable(name)).lstrip(". ")[:90].rstrip()
    has_responses = any(problem.recorded for problem in found.problems)
    return Source(
        name or "problems",
        found.problems,
        imported=has_responses and any(reading.layouts.values()),
        layout=storable(listed(reading.layouts)) or "a problem and its reference in each row",
        unused=[storable(column) for column in reading.unused if column not in _NOTES],
        doubts=doubts.kept,
        _found=found,
        _is_autogenbench=is_autogenbench,
    )


def _is_named(source: str) -> bool:
    """A file by that name wins. So does a folder, such as `MATH`, but for the oldest names."""
    if source in BEFORE_FOLDERS:
        return not os.path.isfile(source)
    return source.lower() in catalog.files() and not os.path.exists(source)


def _shown(source: str) -> str:
    return "standard input" if source == "-" else source


def _rows(source: str, reading: Reading) -> Iterable[Row]:
    if source == "-":
        return file_rows(sys.stdin.buffer, _shown(source), reading)
    if source.startswith("hf:"):
        from tripos.problems.sources import hub

        return hub.read_dataset(source, reading)
    if not source or not os.path.exists(os.path.expanduser(source)):
        raise InputError(
            f"there is no file or folder {source!r}, and it is not a data set: "
            f"{', '.join(catalog.files())} or hf:ORG/NAME"
        )
    return local.read_path(source, reading)
