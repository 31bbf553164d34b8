"""What it means for a text to hold a phrase: whatever its case, line breaks and markup."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tripos.schema.fields import storable

_AROUND = 70
"""The characters shown on each side of a match."""

_DELIMITER = re.compile(r"\\[$()\[\]]")
_HEADING = re.compile(r"\n#{1,3}(?= )")
_STARS = re.compile(r"\*+")
_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)\]}])\*+[A-Za-z0-9(\[{\\-]|(?<=\s)\*+\s")
_UNDERSCORES = re.compile(r"_(?<!\S_)_?([^\W_][^_]*+)__?(?!\w)")
_JSON_OBJECT = re.compile(r'\s*+\{\s*+"')
_MARKS = b"$*_`#\\()[]"


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


def plain(text: str) -> str:
    """On one line, without marks of emphasis or the dollars around formulas. The star in `2*3`
    and the underscore in `a_1` stay. A change here needs a new `search_index.VERSION`."""
    text = _DELIMITER.sub("", _HEADING.sub(" ", "\n" + text)).replace("$", "").replace("`", "")
    text = _STARS.sub(lambda run: run[0] if _PRODUCT.match(run.string, run.start()) else "", text)
    return " ".join(_UNDERSCORES.sub(r"\1", text).split())


def lower(text: str) -> str:
    """Each character keeps its place, and does not depend on its neighbours."""
    return storable(text).replace("İ", "i").lower().replace("ς", "σ")


def texts_in(value: object) -> Iterator[str]:
    """Every string and number of a JSON value. Pages decode a text that is JSON, so this does."""
    if isinstance(value, str):
        yield value
        if _JSON_OBJECT.match(value):
            with suppress(ValueError, RecursionError):
                yield from texts_in(json.loads(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


class Phrase:
    def __init__(self, typed: str) -> None:
        self.plain = lower(plain(typed))
        is_unpaired = typed.count("$") % 2 or typed.count("*") - plain(typed).count("*") == 1
        self.is_literal = bool(is_unpaired) or not self.plain
        """Its marks are meant as characters, as in `$5`."""
        self._wanted = lower(self._shown(typed))
        words = re.findall(r"[a-z0-9]+", self.plain)
        self._word = max(words, key=len, default="").encode()
        self.pattern = "%" + "".join(f"{letter}%" for letter in "".join(words)[:40])
        """For LIKE. It matches every text that holds the phrase, and few short ones besides."""

    def is_in(self, value: object) -> bool:
        return any(self._wanted in lower(self._shown(text)) for text in texts_in(value))

    def may_be_in(self, stored: bytes) -> bool:
        """Rules most JSON out without decoding it."""
        return self._word in stored.translate(None, _MARKS).lower()

    def excerpt(self, value: object) -> Excerpt | None:
        for text in map(self._shown, texts_in(value)):
            if (start := lower(text).find(self._wanted)) >= 0:
                text, end = storable(text), start + len(self._wanted)
                before = "…" * (start > _AROUND) + text[max(0, start - _AROUND) : start]
                after = text[end : end + _AROUND] + "…" * (end + _AROUND < len(text))
                return Excerpt(before, text[start:end], after)
        return None

    def _shown(self, text: str) -> str:
        return " ".join(text.replace("\\$", "$").split()) if self.is_literal else plain(text)
