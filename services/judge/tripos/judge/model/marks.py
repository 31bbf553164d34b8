"""Reads the mark in a juror's reply: a JSON object that has `points`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tripos.judge.model.reply import with_escaped_latex
from tripos.judge.verdicts import shorten

_OBJECT = re.compile(r'\{\s*"')
_POINTS = re.compile(r'"points"\s*:')
_NUMBER = re.compile(r"\s*\d{1,6}(?:\.\d{1,6})?\s*")
_REASON_CHARS = 4000
_DECODER = json.JSONDecoder(strict=False)


class Mark(NamedTuple):
    points: float | None
    """None if the juror gave no mark that can be used. `reason` then says why."""
    reason: str


def read_mark(reply: str, proof: str, max_points: float) -> Mark:
    # An object that stands in the proof may only have been copied from it.
    planted = [found for found in _marks(proof) if found]
    marks = [found for found in _marks(reply) if found not in planted]
    given = {_number(mark.get("points")) for mark in marks}
    if len(given) != 1 or (points := given.pop()) is None:
        return Mark(None, f"Its reply has no single clear mark: {shorten(reply.strip(), 500)!r}")
    if not 0 <= points <= max_points:
        return Mark(None, f"It gave {points:g} points, which is not from 0 to {max_points:g}.")
    texts = (value for name, value in marks[-1].items() if name != "points")
    reason = " ".join(" ".join(map(str, t)) if isinstance(t, list) else str(t) for t in texts)
    return Mark(points, shorten(reason.strip() or reply.strip(), _REASON_CHARS))


def _marks(text: str) -> Iterator[dict[str, Any]]:
    """The outermost objects that have `points`, and an empty one for `points` outside any object:
    that is in broken JSON, whose inner objects hold only parts of the mark."""
    if not _POINTS.search(text):
        return
    text, end = with_escaped_latex(text), 0
    for opening in _OBJECT.finditer(text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, after = _DECODER.raw_decode(text, opening.start())
                if _POINTS.search(text, end, opening.start()):
                    yield {}
                end = after
                if "points" in found:
                    yield found
    if _POINTS.search(text, end):
        yield {}


def _number(value: object) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value) else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(str(value)) if is_number else None
