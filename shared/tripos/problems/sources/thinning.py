"""A shortcut for a small sample of a vast JSON Lines file.

A sample depends on the problems' ids alone, so a row that cannot be in it needs no checking. The
shortcut gives the sample that reading every row would give, and is not taken where it might not.
"""

import io
import json
import os
from collections.abc import Iterable
from pathlib import Path

from tripos.problems import layouts, limits
from tripos.problems.entries.options import option_columns
from tripos.problems.formats.json_text import read_json
from tripos.problems.rows import Reading, Row
from tripos.problems.selection import Selection
from tripos.schema import limits as run_limits

_PLAIN_FIELDS = {"id", "problem", "answer", "solution", "subject", "level", "response", "responses"}
_SPARE = 1.2
"""Ranks are uniform, so this share of rows beyond the pool's is as good as certain to fill it."""


def thinned(source: str, reading: Reading, selection: Selection) -> list[Row] | None:
    """The rows that may be in the sample, or None if every row must be read."""
    path, size = Path(os.path.expanduser(source)), selection.subsample
    is_filtered = selection.subjects or selection.levels or selection.ids
    is_special = reading.split or reading.encoding or reading.responses
    if type(size) is not int or is_filtered or is_special or not path.is_file():
        return None
    pool = max(size, limits.SAMPLE_POOL)
    try:
        with path.open("rb") as file:
            if file.read(2) != b'{"':
                return None
            count = sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))
            if count <= max(run_limits.MAX_PROBLEMS, _SPARE * pool):
                return None
            file.seek(0)
            columns = _plain_columns(json.loads(file.readline()), reading)
            file.seek(0)
            highest = int(_SPARE * pool / count * 2**64).to_bytes(8)
            lines = columns and _ranked_first(file, columns, selection, highest, pool)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if not lines or not columns:
        return None
    reading.is_thinned = True
    has_ids = "id" in columns
    return [
        Row(f"{source}, line {number}", row.cells, default_id=str(number), has_ids=has_ids)
        for number, line in lines
        for row in read_json(io.StringIO(line), source, reading)
    ]


def _plain_columns(first: dict[str, object], reading: Reading) -> dict[str, list[str]] | None:
    columns = reading.fields.columns(first)
    is_plain = (
        "problem" in columns
        and columns.keys() <= _PLAIN_FIELDS
        and "id" not in reading.fields.ignored
        and layouts.MARKS.isdisjoint(first.keys() - {"question"})
        and not any(option_columns(tuple(first)))
    )
    return columns if is_plain else None


def _ranked_first(
    file: Iterable[bytes],
    columns: dict[str, list[str]],
    selection: Selection,
    highest: bytes,
    pool: int,
) -> list[tuple[int, str]] | None:
    """The lines whose problems rank below `highest`, with their repeats."""
    label_in = columns["id"][0] if "id" in columns else None
    problem_in, answer_in = columns["problem"][0], (columns.get("answer") or columns["solution"])[0]
    seen: set[int] = set()
    chosen: set[int] = set()
    lines, decode, rank = [], json.JSONDecoder().decode, selection.rank
    for number, line in enumerate(file, 1):
        cells = decode(text := line.decode())
        if label_in:
            label = cells[label_in]
            if type(label) not in (str, int) or (key := hash(label := str(label))) in seen:
                return None  # The ids may be those of repeats, or start again.
        else:
            label, key = str(number), hash((cells[problem_in], cells[answer_in]))
        if key not in seen:
            seen.add(key)
            if rank(label.strip()) < highest:
                chosen.add(key)
        if key in chosen:
            lines.append((number, text))
    return lines if len(seen) > run_limits.MAX_PROBLEMS and len(chosen) >= pool else None
