"""What the API answers with when it is asked for a table."""

import re
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field

from tripos.schema.errors import InputError
from tripos.schema.fields import Record
from tripos.schema.summary import Counts, Interval, RunStatus

_TIED = (
    "Whether this is the best of its column, or not significantly below the best by a paired "
    "test. The test counts every attempt with no score as wrong. Never true while a run is "
    "unfinished."
)


class Metric(NamedTuple):
    kind: Literal["accuracy", "pass", "maj"]
    k: int | None = None
    """None stands for each run's own number of repeats."""

    @classmethod
    def parse(cls, text: str) -> Self:
        word = text.strip().lower()
        if word == "accuracy":
            return cls("accuracy")
        if not (match := re.fullmatch(r"(pass|maj)@(k|[1-9][0-9]{0,3})", word)):
            raise InputError(
                f"{text[:40]!r} is not a metric. Give accuracy, or pass@N or maj@N, as in pass@8. "
                "To use each run's own number of repeats, give pass@k or maj@k."
            )
        return cls(
            "pass" if match[1] == "pass" else "maj", None if match[2] == "k" else int(match[2])
        )

    def __str__(self) -> str:
        return self.kind if self.kind == "accuracy" else f"{self.kind}@{self.k or 'k'}"


class Cell(Record):
    """One model on one benchmark."""

    run: str | None = Field(None, description="The run's id, or null if there is no run.")
    name: str | None = None
    status: RunStatus | Literal["missing"] = "missing"
    accuracy: float | None = None
    score: float | None = Field(None, description="The cell's value of the table's `metric`.")
    interval: Interval | None = Field(None, description="A 95% interval for `score`.")
    k: int | None = None
    best: bool = Field(False, description=_TIED)
    p_value: float | None = Field(
        None, description="From the paired test against the best, after Holm's correction."
    )
    problems: int = 0
    repeat: int | None = None
    sampling: str | None = Field(
        None, description="The sampling settings in words, or null if they are not known."
    )
    cut_off: float | None = Field(
        None, description="The share of replies that ended at the token limit, if it is known."
    )
    counts: Counts = Field(default_factory=Counts)
    tokens: int = Field(0, description="The solver's and the judge's tokens, in and out.")
    cost: float | None = None
    attempt_tokens: float | None = Field(
        None, description="The solver's tokens for one attempt, on average."
    )
    attempt_cost: float | None = None
    notes: list[str] = Field(default_factory=list, description="Why the figure is not final.")


class TableRow(Record):
    label: str
    model: str | None = None
    tags: dict[str, str] = Field(
        default_factory=dict, description="The tags that all of the row's runs have."
    )
    mean: float | None = Field(
        None, description="The mean of the row's scores, or null if any is missing."
    )
    interval: Interval | None = None
    best: bool = Field(False, description=_TIED)
    p_value: float | None = None
    tokens: int = 0
    cost: float | None = Field(None, description="Null unless all of its calls had prices.")
    notes: list[str] = Field(default_factory=list)
    cells: dict[str, Cell]


class Point(Record):
    x: float
    row: str
    score: float
    interval: Interval
    run: str | None = None
    final: bool = Field(True, description="False if its figure has notes.")


class Series(Record):
    label: str
    points: list[Point]


class Curve(Record):
    """Scores against a numeric tag."""

    tag: str
    benchmark: str | None = Field(description="Null for the mean over benchmarks.")
    series: list[Series]


class Table(Record):
    metric: str
    benchmarks: list[str]
    rows: list[TableRow]
    curves: list[Curve] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    def records(self) -> list[dict[str, Any]]:
        """One for each cell, as `pandas.DataFrame` takes them."""
        return [
            {
                "label": row.label,
                "benchmark": benchmark,
                **cell.model_dump(exclude={"interval", "counts", "notes"}),
                **dict(zip(("low", "high"), cell.interval or (None, None), strict=True)),
                **cell.counts.model_dump(),
                "model": row.model,
                **{f"tag.{key}": value for key, value in row.tags.items()},
            }
            for row in self.rows
            for benchmark, cell in row.cells.items()
        ]
