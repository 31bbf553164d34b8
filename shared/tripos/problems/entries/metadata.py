"""The columns that no field uses: kept as JSON."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from tripos.problems import limits
from tripos.problems.entries.entry import Entry
from tripos.problems.layouts.base import PerResponse, without
from tripos.problems.rows import Damaged, Reading
from tripos.schema import metadata
from tripos.schema.fields import storable

_DEEPEST = 20


def unnested(columns: dict[str, Any]) -> dict[str, Any]:
    """With the members of a column called `metadata` in its place, as `export` writes one."""
    if not isinstance(inner := columns.get("metadata"), dict):
        return columns
    outer = without(columns, "metadata")
    clashing = {key for key, value in inner.items() if key in outer and outer[key] != value}
    return outer | {f"metadata.{k}" if k in clashing else str(k): v for k, v in inner.items()}


def for_each_response(entry: Entry, reading: Reading) -> list[dict[str, Any]]:
    """The row's metadata as JSON, for each of its responses, or once if it has none."""
    shared: dict[str, Any] = {}
    own: list[dict[str, Any]] = [{} for _ in entry.recorded or [""]]
    for name, value in entry.metadata.items():
        kept = _as_json(value, 0)
        text = json.dumps(kept, ensure_ascii=False) if isinstance(kept, dict | list) else str(kept)
        if len(text) > limits.MAX_METADATA_CHARS:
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
    if isinstance(rating := shared.get(metadata.HUMAN_SCORE), str):  # A table holds it as text.
        with suppress(ValueError):
            shared[metadata.HUMAN_SCORE] = _as_json(float(rating), 0)
    notes = [shared | each for each in own]
    for each in notes if entry.recorded else ():
        if cause := metadata.failure(each):
            each[metadata.ERROR] = cause
            each.pop(metadata.VERDICT, None)
    return notes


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
