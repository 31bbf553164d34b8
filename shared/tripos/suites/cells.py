"""A suite: every model on every benchmark, each pair an ordinary run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from tripos.runtime.operator import Operator
from tripos.schema import limits
from tripos.schema.errata import Erratum
from tripos.schema.errors import InputError
from tripos.schema.fields import Doubts, Label, Passage, Record
from tripos.schema.options import spellings
from tripos.schema.problem import Problem
from tripos.schema.requests import RunRequest
from tripos.schema.settings import (
    Budget,
    FileOptions,
    Filters,
    Name,
    NewName,
    RunSettings,
    Share,
    Word,
)
from tripos.schema.summary import Counts, GateReport, RunStatus
from tripos.schema.usage import Usage
from tripos.suites.tables import Table

MAX_CELLS = 2500
DATA_KEYS = ("problems", "dataset", "source")
_MERGED_BY_KEY = ("tags", "prompts", "extra_body")
_NOT_OF_A_RUN = ("problems_hash", "origin")
_SHOWN_FAULTS = 20
_OPERATORS = (
    "a suite cannot hold this setting, which is the operator's; give it as a flag, or for each "
    "model in the config list"
)
_ELSEWHERE = {
    **dict.fromkeys((*Operator.model_fields, *spellings(Operator)), _OPERATORS),
    **dict.fromkeys(("api_base", "api_key", "no_stream"), _OPERATORS),
    "name": "a model or a benchmark is named by its `label`",
    "budget": "the keys are `token_budget` and `cost_budget`",
}


class SuiteSettings(Filters, RunSettings):
    """Any settings of a run. Only those that are given count."""

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        """Another part of the suite may give it."""
        return self


class SuiteModel(SuiteSettings):
    """A row of the table."""

    label: Label | None = Field(None, description="Defaults to the model's name.")


class Origin(Filters, FileOptions):
    """The keys of a suite file by which a client read and chose some problems."""

    source: Passage
    subsample: Share | None = None


class _WithProblems(SuiteSettings):
    problems: list[Problem] | None = Field(None, min_length=1, max_length=limits.MAX_PROBLEMS)
    dataset: Word | None = None
    source: Name | None = Field(
        None, description="The name of a built-in data set or, with `problems`, what to call them."
    )
    doubts: Doubts = Field(default_factory=list)
    origin: Origin | None = Field(
        None, description="Only for the suite's record of its settings. The server reads nothing."
    )
    problems_hash: Word | None = Field(
        None, description="If given, the suite is refused unless its problems have this hash."
    )


class SuiteBenchmark(_WithProblems):
    """A column of the table."""

    label: Label | None = Field(None, description="Defaults to the source.")


class SuiteCell(_WithProblems):
    """What only one cell has, such as one model's recorded responses."""

    row: Label = Field(description="A model's label.")
    column: Label = Field(description="A benchmark's label.")


class CellRequest(NamedTuple):
    row: str
    column: str
    values: dict[str, Any]
    """The fields of its run's request, with `problems_hash` and `origin`."""
    keys: dict[str, str]
    """Where each was set, as in `models[1].solver`."""
    place: tuple[int, int]

    def key(self, name: str) -> str:
        return self.keys.get(name, f"models[{self.place[0]}]")


class SuiteRequest(Budget):
    """A cell takes `defaults`, then its model's settings, its benchmark's and its own, each over
    the last. The budgets at this level cover all cells together."""

    name: NewName = Field(
        "suite", description="If a suite already has this name, that suite is continued."
    )
    defaults: SuiteSettings = Field(default_factory=SuiteSettings)
    models: list[SuiteModel] = Field(min_length=1, max_length=MAX_CELLS)
    benchmarks: list[SuiteBenchmark] = Field(min_length=1, max_length=MAX_CELLS)
    cells: list[SuiteCell] = Field(default_factory=list, max_length=MAX_CELLS)
    errata: list[Erratum] = Field(
        default_factory=list,
        max_length=limits.MAX_PROBLEMS,
        description="Errata to import. Like all errata, they apply to every run.",
    )

    @field_validator("models", "benchmarks", mode="before")
    @classmethod
    def _from_names(cls, entries: object, info: Any) -> object:
        if not isinstance(entries, list):
            return entries
        key = "model" if info.field_name == "models" else "source"
        return [{key: entry} if isinstance(entry, str) else entry for entry in entries]

    def row_labels(self) -> list[str]:
        """Models of one name are told apart by the settings in which they differ."""
        given = [_given(self.defaults) | _given(model) for model in self.models]
        names = [values.get("model") or values.get("solver") or "default" for values in given]
        labels = []
        for model, values, name in zip(self.models, given, names, strict=True):
            alike = [other for other, its in zip(given, names, strict=True) if its == name]
            labels.append(model.label or " ".join([name, *differences(values, alike)]))
        return labels

    def column_labels(self) -> list[str]:
        return [
            b.label or b.source or b.dataset or f"benchmark {number}"
            for number, b in enumerate(self.benchmarks, 1)
        ]

    def expand(self) -> list[CellRequest]:
        """Every cell, row by row. Raises `InputError` if the labels do not tell them apart."""
        rows, columns = self.row_labels(), self.column_labels()
        refuse([*_repeated("models", rows), *_repeated("benchmarks", columns)])
        if len(rows) * len(columns) > MAX_CELLS:
            refuse(
                [f"models: a suite may have {MAX_CELLS:,} cells, not {len(rows) * len(columns):,}"]
            )
        own: dict[tuple[str, str], list[tuple[str, SuiteSettings]]] = {}
        for at, cell in enumerate(self.cells):
            refuse(
                f"cells[{at}].{key}: {label!r} is none of {', '.join(labels)}"
                for key, label, labels in (
                    ("row", cell.row, rows),
                    ("column", cell.column, columns),
                )
                if label not in labels
            )
            own.setdefault((cell.row, cell.column), []).append((f"cells[{at}]", cell))
        cells = []
        for i, (row, model) in enumerate(zip(rows, self.models, strict=True)):
            for j, (column, benchmark) in enumerate(zip(columns, self.benchmarks, strict=True)):
                layers = [("defaults", self.defaults), (f"models[{i}]", model)]
                layers += [(f"benchmarks[{j}]", benchmark), *own.get((row, column), ())]
                cells.append(CellRequest(row, column, *_merge(layers), (i, j)))
        return cells

    def overruled(self) -> Iterator[str]:
        """A warning for each setting in which a benchmark overrules a model."""
        clashes = {
            key: None
            for model in map(_given, self.models)
            for benchmark in map(_given, self.benchmarks)
            for key in model.keys() & benchmark.keys()
            if _combine(key, model[key], benchmark[key])
            != _combine(key, benchmark[key], model[key])
        }
        for key in sorted(clashes):
            yield f"A model and a benchmark both set `{key}`. The benchmark's is used."


class CellState(Record):
    row: str
    column: str
    run: str | None = Field(None, description="The run's id, or null if there is no run.")
    name: str | None = None
    status: RunStatus | Literal["missing"] = "missing"
    message: str | None = None
    counts: Counts = Field(default_factory=Counts)
    in_flight: int = 0
    gate: GateReport | None = None


class SuiteState(Budget):
    """How far a suite has come. When nothing runs, it is `paused` if some run can be resumed, and
    `incomplete` if all that is left is a cell with no run."""

    model_config = Record.model_config | {"extra": "ignore"}

    id: str
    name: str
    status: Literal["running", "paused", "incomplete", "finished"]
    created_at: datetime
    counts: Counts
    in_flight: int
    usage: Usage = Field(description="The usage of the solvers and the judges together.")
    cells: list[CellState]

    @property
    def at_rest(self) -> bool:
        return self.status != "running" and not self.in_flight


class Suite(Table, SuiteState):
    """A suite's state, and its table."""

    changes: list[str] = Field(
        default_factory=list,
        description="In the reply to a submission: how the suite differs from what was stored.",
    )


class PlannedCell(Record):
    row: str
    column: str
    run: str | None = Field(
        description="The name of the stored run that the cell would start from."
    )
    action: Literal["create", "copy", "resume", "extend", "rejudge", "keep", "hold"] = Field(
        description="`copy`: a new run starts from a copy of a stored run's responses. `keep`: "
        "the cell's run is finished. `hold`: the cell waits, because another model is now served "
        "under its model's name."
    )
    problems: int
    attempts: int
    stored: int = Field(description="Attempts that already have a response.")


class SuitePlan(Record):
    """What starting a suite would do."""

    name: str
    attempts: int
    stored: int
    cells: list[PlannedCell]
    warnings: list[str]


def run_request(cell: CellRequest) -> RunRequest:
    """Raises `InputError`, by key. A cell carries on whichever run it already is."""
    values = {key: value for key, value in cell.values.items() if key not in _NOT_OF_A_RUN}
    column = f"benchmarks[{cell.place[1]}]"
    if not any(values.get(key) for key in DATA_KEYS):
        raise InputError(f"{column}: give it a `source` or `problems`")
    try:
        if values.get("problems") is None and values.get("dataset") is None:
            values["dataset"] = values.pop("source")
        return RunRequest(**values, resume=True)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("dataset",):
            raise InputError(
                f"{cell.key('source')}: a request names a built-in data set, never a path. "
                "Send a file's rows as `problems`"
            ) from None
        raise InputError(f"{cell.keys.get('max_drop', column)}: {_reason(first)}") from None


def differences(values: Mapping[str, Any], others: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those of the settings that can be said in a word, and that not all `others` share."""

    def flat(settings: Mapping[str, Any]) -> dict[str, Any]:
        words = {k: v for k, v in settings.items() if isinstance(v, str | int | float)}
        return {**words, "template": None, **(settings.get("tags") or {})}

    rest = [flat(other) for other in others]
    return [
        str(value) if key == "solver" else f"{key}={value}"
        for key, value in flat(values).items()
        if any(other.get(key) != value for other in rest)
    ]


def faults(error: ValidationError, more_keys: Sequence[str] = ()) -> Iterator[str]:
    """Each of a suite's errors, behind its key."""
    for each in error.errors():
        # A union's errors name its members, such as `constrained-int`.
        place = [part for part in each["loc"] if not str(part).startswith(("constrained-", "["))]
        reason = _reason(each)
        if each["type"] == "extra_forbidden":
            reason = _unknown(str(place[-1]), place[:-1], more_keys)
        yield f"{key_of(place)}: {reason}"


def key_of(place: Sequence[str | int]) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")


def refuse(found: Iterator[str] | Sequence[str]) -> None:
    """Raise one `InputError` for all the faults, if there are any."""
    if lines := [
        line if line.endswith((".", "?")) else f"{line}." for line in dict.fromkeys(found)
    ]:
        if len(lines) > _SHOWN_FAULTS:
            lines[_SHOWN_FAULTS:] = [f"And {len(lines) - _SHOWN_FAULTS:,} more."]
        raise InputError("\n".join(lines))


def _unknown(key: str, above: Sequence[str | int], more_keys: Sequence[str]) -> str:
    if key in _ELSEWHERE and key not in SuiteSettings.model_fields:
        return _ELSEWHERE[key]
    if not above and key in SuiteSettings.model_fields and key != "model":
        return "a setting of the runs belongs under `defaults`"
    if key in DATA_KEYS:
        return "this key belongs in a benchmark's entry"
    known = [*(SuiteBenchmark if above else SuiteRequest).model_fields, *more_keys]
    close = [name for name in get_close_matches(key, known, 1) if name != key]
    return "there is no such key" + (f"; did you mean `{close[0]}`?" if close else "")


def _reason(error: Mapping[str, Any]) -> str:
    if error["type"] == "string_pattern_mismatch":
        if "solver" in error["loc"] and ":" in str(error["input"]):
            return (
                "register your own solver in TRIPOS_SOLVERS, as NAME=module:attribute, and use NAME"
            )
        if "judge" in error["loc"] and ":" in str(error["input"]):
            return (
                "register your own grader in TRIPOS_GRADERS, as NAME=module:attribute, and use NAME"
            )
        if error["loc"][-1] in ("name", "source"):
            return "a name has no slash and no dot at its start"
        return "it may hold only letters, digits, dashes and underscores"
    if error["type"] == "model_type":
        return "it should be a set of keys and values"
    message: str = error["msg"].removeprefix("Value error, ")
    return message[0].lower() + message[1:]


def _given(part: SuiteSettings) -> dict[str, Any]:
    wanted = part.model_fields_set - {"label", "row", "column"}
    return {name: value for name, value in part if name in wanted}


def _combine(key: str, under: Any, over: Any) -> Any:
    return under | over if key in _MERGED_BY_KEY and under and over is not None else over


def _merge(layers: Sequence[tuple[str, SuiteSettings]]) -> tuple[dict[str, Any], dict[str, str]]:
    values: dict[str, Any] = {}
    keys = {}
    for where, part in layers:
        given = _given(part)
        if given.keys() & DATA_KEYS:
            values = {
                key: value
                for key, value in values.items()
                if key not in (*DATA_KEYS, "doubts", "origin")
            }
        for key, value in given.items():
            values[key], keys[key] = _combine(key, values.get(key), value), f"{where}.{key}"
    return values, keys


def _repeated(section: str, labels: list[str]) -> Iterator[str]:
    times = Counter(labels)
    for at, label in enumerate(labels):
        if times[label] > 1 and (first := labels.index(label)) != at:
            yield (
                f"{section}[{at}].label: {label!r} is a duplicate of {section}[{first}]'s; give "
                "each a `label` of its own"
            )
