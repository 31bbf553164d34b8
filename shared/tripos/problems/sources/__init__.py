"""What the user names as the source of a run, or of responses to grade."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from tripos.problems import pictures
from tripos.problems.doubts import Doubts
from tripos.problems.entries.grading import to_grade_items
from tripos.problems.entries.problems import Gathered, to_problems
from tripos.problems.formats.folders import stem
from tripos.problems.layouts.files import file_rows
from tripos.problems.rows import OF_RESPONSES, Reading, Row, Warn, listed
from tripos.problems.selection import Selection
from tripos.problems.sources import catalog, local
from tripos.problems.sources.catalog import Benchmark
from tripos.problems.sources.named import read_benchmark
from tripos.problems.sources.thinning import thinned
from tripos.schema import limits, metadata
from tripos.schema.errors import InputError
from tripos.schema.fields import storable
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.settings import Judging
from tripos.schema.solvers import RECORDED

_NOTES = (
    *(metadata.HARNESS, metadata.VERDICT, metadata.GRADE),
    *(metadata.ERROR, metadata.USAGE, metadata.CLUSTER),
)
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
    _usual: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The settings that a benchmark's file declares."""

    @property
    def mixes_models(self) -> bool:
        """Whether it has several models' responses."""
        return len(self._found.models) > 1

    @property
    def _has_grades(self) -> bool:
        return self.imported and any(
            metadata.GRADE in metadata.of_repeat(problem.metadata, repeat)
            for problem in self.problems
            for repeat in range(len(problem.recorded))
        )

    def as_shots(self) -> list[dict[str, str]]:
        """Its problems as worked examples, which are text alone."""
        if shown := next((problem for problem in self.problems if problem.images), None):
            raise InputError(f"{self.name}, problem {shown.id}: a shot cannot have pictures")
        return [
            {"problem": p.problem, "solution": p.solution or p.reference} for p in self.problems
        ]

    def completed(self, settings: Mapping[str, Any], warn: Warn | None = None) -> dict[str, Any]:
        """A run's settings, with what the source implies for those that were not given."""
        found, values = self._found, dict(settings)
        model = values.get("model")
        is_recorded = found.is_recorded(values)
        if is_recorded:
            values["solver"] = RECORDED
        elif self.imported and values.get("solver") is None and warn:
            warn(
                f"{model} will solve the log's problems afresh; to judge the log's own "
                "responses under that name, add --solver recorded"
            )
        lacking = next((p for p in self.problems if metadata.IMAGES_LEFT_OUT in p.metadata), None)
        if lacking and not is_recorded and not values.get("no_images"):
            raise InputError(
                f"{self.name}, problem {lacking.id}: its pictures are not available. To solve the "
                "problems without pictures, add --no-images (`no_images`)."
            )
        usual = {**self._usual, **({"repeat": found.repeat} if found.repeat > 1 else {})}
        for name, value in usual.items():
            if values.get(name) is None and not (is_recorded and name == "repeat"):
                values[name] = value
        if is_recorded and found.mixes_models:
            raise InputError(
                f"{self.name} has several models' responses to the same problems; choose one with "
                f"--model: {listed(found.models, 60)}"
            )
        if is_recorded and model is None and self.imported and len(found.models) == 1:
            values["model"] = found.models[0][: limits.MAX_LABEL_CHARS]
        # A grader of the user's own, a jury or a review may have decided, and none is at hand.
        asks_to_judge = any(values.get(name) is not None for name in Judging.model_fields)
        if is_recorded and not asks_to_judge and self._has_grades:
            values["judge"] = RECORDED
        if self.doubts:
            values["doubts"] = self.doubts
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
    encoding: str | None = None,
    responses: str | None = None,
    warn: Warn | None = None,
    skip_bad: bool = False,
    selection: Selection = _EVERYTHING,
    settings: Mapping[str, Any] | None = None,
) -> Source:
    """Load a file, a folder, `-`, a benchmark by its name or `hf:ORG/NAME`.

    The selection's filters are applied. Its sample is left to the run, for which
    `Source.completed` gives the settings. The run's `settings` say whether rows need a
    reference and their pictures.
    """
    doubts = Doubts(warn, source)
    benchmark = catalog.find(source) if _is_named(source) else None
    reading = _reading(source, benchmark, fields, split, doubts, encoding, settings)
    if benchmark:
        return _load_named(
            source.lower(), benchmark, reading, doubts, responses, skip_bad, selection
        )
    from_hub = source.startswith("hf:")
    with reading.open_files:
        _join(responses, reading)
        rows = thinned(source, reading, selection) or _rows(source, reading)
        found = to_problems(
            rows, reading, _shown(source), selection, skip_bad=skip_bad, editable=not from_hub
        )
    if source == "-":
        return _source("stdin", found, reading, doubts)
    if from_hub:
        name = "-".join(re.sub("@[^/]*", "", source).strip("/").split("/")[1:])
        return _source(name, found, reading, doubts)
    path = Path(os.path.abspath(os.path.expanduser(source)))
    return _source(path.name if path.is_dir() else stem(path.name), found, reading, doubts)


def load_upload(
    filename: str,
    data: bytes | IO[bytes],
    *,
    fields: Mapping[str, str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    warn: Warn | None = None,
    skip_bad: bool = False,
    selection: Selection = _EVERYTHING,
    settings: Mapping[str, Any] | None = None,
) -> Source:
    """Load bytes from a caller who may read nothing here: `filename` is only a label."""
    name = storable(re.split(r"[/\\]", filename)[-1])[-200:] or "upload"
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    doubts, size = Doubts(warn), file.seek(0, io.SEEK_END)
    reading = Reading(
        fields, split, doubts, encoding=encoding, settings=settings, upload_bytes=size
    )
    file.seek(0)
    with reading.open_files:
        rows = file_rows(file, name, reading)
        found = to_problems(rows, reading, name, selection, skip_bad=skip_bad)
    return _source(stem(name), found, reading, doubts)


def load_benchmark(
    name: str,
    *,
    warn: Warn | None = None,
    skip_bad: bool = False,
    selection: Selection = _EVERYTHING,
    settings: Mapping[str, Any] | None = None,
) -> Source:
    """A benchmark by its name. The operator says where names lead, so a caller may choose one."""
    doubts, benchmark = Doubts(warn), catalog.find(name)
    reading = _reading(name, benchmark, None, None, doubts, None, settings)
    return _load_named(name.lower(), benchmark, reading, doubts, None, skip_bad, selection)


def load_dataset(name: str, *, warn: Warn | None = None) -> list[Problem]:
    """All the problems of a benchmark."""
    return load_benchmark(name, warn=warn).problems


def load_grade_items(
    source: str,
    *,
    fields: Mapping[str, str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    responses: str | None = None,
    warn: Warn | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[GradeItem]:
    """Items in the order of the rows, as they are read."""
    benchmark = catalog.find(source) if _is_named(source) else None
    if benchmark and responses is None:
        raise InputError(f"{source} has no responses to grade; give some with --responses FILE")
    reading = _reading(source, benchmark, fields, split, warn, encoding, settings)
    _join(responses, reading)
    rows = read_benchmark(source, benchmark, reading) if benchmark else _rows(source, reading)
    return to_grade_items(rows, reading, _shown(source))


def _reading(
    source: str,
    benchmark: Benchmark | None,
    fields: Mapping[str, str] | None,
    split: str | None,
    warn: Warn | None,
    encoding: str | None,
    settings: Mapping[str, Any] | None,
) -> Reading:
    if benchmark is None:
        return Reading(fields, split, warn, encoding=encoding, settings=settings)
    if not set(fields or ()) <= set(OF_RESPONSES) or split not in (None, "test"):
        raise InputError(
            f"{source} has its own fields and one split; to choose others, give its data set as "
            "hf:ORG/NAME"
        )
    reading = Reading(
        {**benchmark.layout, **(fields or {})},
        benchmark.split,
        warn,
        encoding=encoding,
        settings={**benchmark.settings, **(settings or {})},
    )
    reading.answer_kind = benchmark.answer_kind
    return reading


def _load_named(
    name: str,
    benchmark: Benchmark,
    reading: Reading,
    doubts: Doubts,
    responses: str | None,
    skip_bad: bool,
    selection: Selection,
) -> Source:
    with reading.open_files:
        _join(responses, reading)
        found = to_problems(
            read_benchmark(name, benchmark, reading),
            reading,
            name,
            selection,
            skip_bad=skip_bad or benchmark.skip_bad,
            editable=benchmark.path is not None,
            gather_repeats=False,
        )
    return replace(_source(name, found, reading, doubts), _usual=benchmark.settings)


def _join(responses: str | None, reading: Reading) -> None:
    if responses is None:
        return
    if reading.needs.settings.get("solver") not in (None, RECORDED):
        raise InputError("--responses gives responses that are already made, so drop --solver")
    if responses != "-" and not os.path.exists(os.path.expanduser(responses)):
        raise InputError(f"--responses: there is no file or folder {responses!r}")
    reading.takes_any_model = True
    theirs = reading.of_responses()
    reading.responses = (_rows(responses, theirs), theirs)


def _source(name: str, found: Gathered, reading: Reading, doubts: Doubts) -> Source:
    name = re.sub(r"[/\\\x00-\x1f]", "-", storable(name)).lstrip(". ")[:90].rstrip()
    return Source(
        name or "problems",
        found.problems,
        imported=found.imported,
        layout=storable(listed(reading.layouts)) or "a problem and its reference in each row",
        unused=[storable(column) for column in reading.unused if column not in _NOTES],
        doubts=doubts.kept,
        _found=found,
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
        opener = pictures.on_disk(Path.cwd() / "-")
        rows = file_rows(sys.stdin.buffer, _shown(source), reading)
        return (row._replace(open_picture=row.open_picture or opener) for row in rows)
    if source.startswith("hf:"):
        from tripos.problems.sources import hub

        return hub.read_dataset(source, reading)
    if not source or not os.path.exists(os.path.expanduser(source)):
        raise InputError(
            f"there is no file or folder {source!r}, and it is not a data set: "
            f"{', '.join(catalog.files())} or hf:ORG/NAME"
        )
    return local.read_path(source, reading)
