"""Benchmarks that have names: a TOML file each, in `benchmarks/` or in the user's own folders."""

import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from tripos.problems.math_ids import task_id
from tripos.problems.rows import listed
from tripos.runtime.text import read_text
from tripos.schema import graders, limits
from tripos.schema.answer_key import AnswerKind
from tripos.schema.errors import InputError
from tripos.schema.settings import Request

if TYPE_CHECKING:
    from tripos.schema.status import Dataset

T = TypeVar("T")

OWN_FOLDERS = "TRIPOS_BENCHMARKS"
_SHIPPED = Path(__file__).parents[1] / "benchmarks"


class Benchmark(Request):
    """Where a benchmark's rows are, how they are laid out, and how it is usually run."""

    description: str = ""
    size: int = Field(ge=1)
    """Its rows. A copy with another number is refused."""
    licence: str | None = None
    citation: str | None = None

    judge: str = graders.DEFAULT
    answer_kind: AnswerKind | None = None
    """That of every problem whose row does not declare its own."""
    repeat: int = Field(1, ge=1, le=limits.MAX_REPEAT)

    path: Path | None = None
    """A file or a folder, from the benchmark's own file."""
    repository: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+$")
    revision: str | None = None
    url: str | None = Field(None, pattern=r"^https?://")
    """One file that is not on the hub. Its `sha256` pins it."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-f]{64}$")
    files: list[str] = Field(default_factory=list)
    """With none, they are those of `part` and `split`, by the repository's card."""
    part: str | None = None
    split: str | None = None
    layout: dict[str, str] = Field(default_factory=dict)
    """As `--field` takes it."""
    keep: dict[str, str] = Field(default_factory=dict)
    """Only the rows in which each of these columns starts so, in the order of those values."""
    drop: list[str] = Field(default_factory=list)
    """Columns to do without."""
    folders_are_subjects: bool = False
    """A file's folder, such as a language's, is the subject of its problems."""
    ids: list[str] = Field(default_factory=list)
    """Only these problems, in this order."""
    skip_bad: bool = False
    """It is published with some rows that cannot be used."""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if [self.path, self.repository, self.url].count(None) != 2:
            raise ValueError("give either `repository` or `path`, or else `url`")
        if (self.url is None) != (self.sha256 is None):
            raise ValueError("give `url` and `sha256` together")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """What a run of it has unless it is told otherwise."""
        return self.model_dump(include={"judge", "repeat"}, exclude_defaults=True)

    def pick(self, by_id: Mapping[str, T], name: str) -> list[T]:
        """Its `ids` out of a whole source's. The keys are as `task_id` spells them."""
        wanted = [task_id(label) for label in self.ids]
        if missing := [label for label in wanted if label not in by_id]:
            raise InputError(
                f"{name} lacks {listed(missing, 3)}: these {len(wanted)} problems need a copy "
                "that has the original ids"
            )
        return [by_id[label] for label in wanted]


def files() -> dict[str, Path]:
    """By name. One of the user's takes the place of a shipped one."""
    found = dict(_shipped())
    for folder in filter(None, os.environ.get(OWN_FOLDERS, "").split(os.pathsep)):
        if not os.path.isdir(path := os.path.expanduser(folder)):
            raise InputError(f"{OWN_FOLDERS} names {folder}, which is not a folder")
        found |= _files_in(Path(path))
    return found


@cache
def _shipped() -> dict[str, Path]:
    return {"demo": _SHIPPED / "demo.toml", **_files_in(_SHIPPED)}


def _files_in(folder: Path) -> dict[str, Path]:
    found = sorted(folder.glob("*.toml"), key=lambda file: file.stem)
    return {file.stem.lower(): file for file in found if re.match(r"\w", file.name)}


def find(name: str) -> Benchmark:
    known = files()
    if (file := known.get(name.lower())) is None:
        raise InputError(f"there is no data set {name.lower()!r}; the names are {', '.join(known)}")
    try:
        benchmark = Benchmark.model_validate(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        key = "".join(f"`{step}`: " for step in first["loc"])
        raise InputError(f"{file}: {key}{first['msg'].removeprefix('Value error, ')}") from None
    if benchmark.path:
        benchmark.path = file.parent / benchmark.path.expanduser()
    return benchmark


def datasets() -> list["Dataset"]:
    from tripos.schema.status import Dataset

    known = {name: find(name) for name in files()}
    told = {"description", "repository", "revision", "url", "licence", "citation"}
    told |= {"judge", "answer_kind", "repeat"}
    return [
        Dataset(name=name, problems=each.size, **each.model_dump(include=told))
        for name, each in known.items()
    ]
