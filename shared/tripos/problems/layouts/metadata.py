"""The columns that no field uses: kept as JSON, and watched for parts of the problem."""

import json
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from tripos.problems import limits
from tripos.problems.layouts.base import PerResponse, without
from tripos.problems.layouts.entry import Entry
from tripos.problems.layouts.options import squeezed
from tripos.problems.rows import Damaged, Reading
from tripos.schema.fields import storable

_LETTERS = tuple("ABCDE")
_DEEPEST = 20
_MOST_COLUMNS_NOTED = 200
_OF_A_PROBLEM = re.compile(
    r"\b(?:context|passage|story|narrative|background|scenario|situation|set ?up|setting|preamble"
    r"|intro(?:duction)?|premise|given|fact|condition|constraint|assumption|definition|stem|body"
    r"|statement|description|paragraph|article|stimulus|instruction|hint|sub ?question|clue|table"
    r"|chart|graph|figure|diagram|image|img|picture|caption|option|choice|candidate|alternative"
    r"|distractor)s?\b"
)
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:id|type|count|num|n|has|is|source|url|hash|len|for|answer|solution|rationale|reasoning"
    r"|explanation|analysis|steps?|cot|proof|work(?:ing|ed)?|code|program|equation|formula|note"
    r"|comment|remark|response|output|prompt|original|seed|title|name|topic|domain|tag|skill"
    r"|licen[cs]e|citation|reference|messages)s?\b"
)


def unnested(columns: dict[str, Any]) -> dict[str, Any]:
    """With the members of a column called `metadata` in its place, as `export` writes one."""
    if not isinstance(inner := columns.get("metadata"), dict):
        return columns
    outer = without(columns, "metadata")
    clashing = {key for key, value in inner.items() if key in outer and outer[key] != value}
    return outer | {f"metadata.{k}" if k in clashing else str(k): v for k, v in inner.items()}


def note_unused(entry: Entry, reading: Reading, *, watch: bool) -> None:
    """With `watch`, warn of what suggests that the model will not see the whole problem."""
    letter = entry.answer if entry.answer in _LETTERS and entry.options is None else None
    if (
        watch
        and letter
        and not re.search(rf"\b{letter}\b|\b{letter.lower()} ?\)", entry.problem or letter)
    ):
        reading.warn(
            f"{entry.where}: the answer is the letter {letter}, but the problem shows no options; "
            "if a column holds them, add --field options=NAME",
            once="no options",
        )
    for name, value in entry.metadata.items():
        if len(reading.unused) < _MOST_COLUMNS_NOTED:
            reading.unused[name] = None
        if watch and name in reading.unused and _looks_needed(name, value, entry):
            is_image = re.search("image|img|picture", name, re.I)
            advice = (
                "Tripos sends only text"
                if is_image
                else f"if it is, add --field context={name} or --field options={name}"
            )
            reading.warn(
                f"{entry.where}: the column `{name}` looks like part of the problem, and the model "
                f"will not see it; {advice}",
                once=f"unused {name}",
            )


@lru_cache(1024)
def _by_name(name: str) -> bool | None:
    """Whether a column of this name is part of a problem, or None if the name does not say."""
    words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    if _OF_SOMETHING_ELSE.search(words):
        return False
    return True if _OF_A_PROBLEM.search(words) else None


def _looks_needed(name: str, value: object, entry: Entry) -> bool:
    problem = entry.problem or ""
    by_name = _by_name(name)
    if by_name is False or not value or not isinstance(value, str | list | dict | bytes):
        return False
    if not isinstance(value, str):
        return bool(by_name)
    if not by_name:
        # It is a sentence with numbers, which the question lacks or which do not give the answer.
        if value.count(" ") < 4 or not re.search(r"\d", value):
            return False
        gives_answer = entry.answer is None or entry.answer in re.findall(r"[\d.]*\d", value)
        if re.search(r"\d", problem) and (gives_answer or value.rstrip()[-1] not in ".:"):
            return False
    text, asked = squeezed(value), squeezed(problem)
    return text.lower() not in ("none", "null", "n/a") and text not in asked and asked not in text


def for_each_response(entry: Entry, reading: Reading) -> list[dict[str, Any]]:
    """The row's metadata as JSON, for each of its responses, or once if it has none."""
    shared: dict[str, Any] = {}
    own: list[dict[str, Any]] = [{} for _ in entry.recorded or [""]]
    for name, value in entry.metadata.items():
        kept = _as_json(value, 0)
        size = len(kept) if isinstance(kept, str) else len(json.dumps(kept, ensure_ascii=False))
        if size > limits.MAX_METADATA_CHARS:
            reading.warn(
                f"{entry.where}: `{name}` is left out of the metadata where it has more than "
                f"{limits.MAX_METADATA_CHARS:,} characters",
                once=f"large {name}",
            )
        elif isinstance(value, PerResponse) and len(value) == len(own):
            for each, one in zip(own, kept, strict=True):
                if one is not None:
                    each[storable(name)] = one
        else:
            shared[storable(name)] = kept
    return [shared | each for each in own]


def _as_json(value: object, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        number = float(value)
        return number if abs(number) < float("inf") else None
    if isinstance(value, Damaged):
        return storable(value.shown)
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    if isinstance(value, dict | list | tuple) and depth > _DEEPEST:
        return "(nested too deeply)"
    if isinstance(value, dict):
        return {storable(str(key)): _as_json(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each, depth + 1) for each in value]
    return str(value)
