"""The types that every record is made of, each cleaned of what a database cannot hold."""

import math
import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from tripos.schema import limits, nesting

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which Postgres refuses, and lone surrogates, which UTF-8 cannot carry."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def as_text(value: object) -> object:
    if isinstance(value, str):
        return storable(value)
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _as_json(value: object) -> object:
    """Without what JSON or a database cannot carry. A table's empty cell is often NaN."""
    if isinstance(value, dict):
        return {as_text(key): _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_as_json(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return storable(value) if isinstance(value, str) else value


def _as_level(value: object) -> object:
    """MATH writes levels as "Level 5", and as "Level ?" where it has none."""
    if not isinstance(value, str):
        return value
    level = value.strip().lower().removeprefix("level").strip()
    return None if level in ("", "?") else level


_TEXT = BeforeValidator(as_text)
Text = Annotated[str, _TEXT]
Label = Annotated[str, Field(min_length=1, max_length=limits.MAX_LABEL_CHARS), _TEXT]
Passage = Annotated[str, Field(max_length=limits.MAX_TEXT_CHARS), _TEXT]
Response = Annotated[
    str,
    Field(max_length=limits.MAX_RESPONSE_CHARS),
    BeforeValidator(lambda value: "" if value is None else as_text(value)),
]
Level = Annotated[Annotated[int, Field(ge=0, le=10**6)] | None, BeforeValidator(_as_level)]

Doubts = Annotated[
    list[Annotated[str, Field(max_length=limits.MAX_DOUBT_CHARS), _TEXT]],
    Field(
        max_length=limits.MAX_DOUBTS,
        description="Warnings about what was left out of the problems' source, or guessed about "
        "it. They are shown wherever the score is.",
    ),
]
Metadata = Annotated[
    dict[str, JsonValue],
    Field(description="The row's other columns. No solver sees them."),
    BeforeValidator(lambda value: value and _as_json(nesting.shallow(value))),
]


class Record(BaseModel):
    """Unknown fields are ignored, so that an older reader understands a newer writer."""

    model_config = ConfigDict(defer_build=True)
