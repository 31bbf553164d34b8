"""What the judge knows of human languages. Each is one TOML file in this folder.

`en.toml` has every list, with what it is for. Another language's file has those that it needs.
"""

import re
import tomllib
import unicodedata
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tripos.judge.languages.phrases import MARKS, UNSPACED, Phrases, is_foreign, is_unspaced, split

_WORD = re.compile(rf"(?<![\\\w{MARKS}])(?:[^\W\d_²³¹⁰-₟]|[{MARKS}]){{2,}}")
_STOPS = bytes.maketrans(b".,;:!?()[]{}<>*'\"", b" " * 17)
_SAMPLE = 320
"""A language shows in this many characters at the end of a text."""


class Language:
    """The languages of one text, its main one first. English is always among them."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        self.codes = codes
        self._files = [_file(code) for code in codes]
        self._listed: dict[tuple[str, str], Phrases] = {}
        self.is_english = codes[0] == "en"
        self.decimal_comma: bool = self._files[0].get("decimal") == ","
        self.groups_by_dots: bool = self._files[0].get("thousands") == "."

    def __getattr__(self, name: str) -> Phrases:
        """The list of this name under `[phrases]`, which `en.toml` must have."""
        if name not in _file("en")["phrases"]:
            raise AttributeError(name)
        phrases = self.__dict__[name] = self.listed("phrases", name)
        return phrases

    def listed(self, table: str, name: str) -> Phrases:
        if (table, name) not in self._listed:
            lists = (file.get(table, {}).get(name, "") for file in self._files)
            self._listed[table, name] = Phrases(split(";".join(lists)))
        return self._listed[table, name]

    def table(self, table: str) -> dict[str, Phrases]:
        names = dict.fromkeys(name for file in self._files for name in file.get(table, {}))
        return {name: self.listed(table, name) for name in names}

    def _numbers(self, table: str) -> dict[str, int]:
        rows = (row for file in reversed(self._files) for row in file.get(table, {}).items())
        return {word: int(value) for value, words in rows for word in split(words)}

    @cached_property
    def numbers(self) -> dict[str, int]:
        return self._numbers("numbers")

    @cached_property
    def scales(self) -> dict[str, int]:
        return self._numbers("scales")

    @cached_property
    def parts(self) -> dict[str, int]:
        return self._numbers("parts")

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset().union(*map(_vocabulary, self.codes))

    def knows(self, text: str, besides: str = "") -> bool:
        """Whether prose is in one of these languages. The words of `besides` count as known."""
        words = _WORD.findall(re.sub(r"\{\w+\*?\}", "", text[-_SAMPLE:].lower()))
        scripts = [script for code in self.codes if (script := _script(code))]
        known = sum(
            word in self.vocabulary
            or word.endswith(("ing", "ed", "ly"))
            or word in besides
            or any(s.search(word) for s in scripts)
            for word in words
        )
        return 3 * known >= len(words) or (len(words) < 3 and "".join(words).isascii())


def language_of(text: str, beside: Language | None = None) -> Language:
    """The languages that a text is written in, with those of the problem `beside` it."""
    sample = text[-_SAMPLE:].lower()
    words = set(sample.encode(errors="replace").translate(_STOPS).decode().split())
    foreign = _speakers().keys() & words
    if not foreign and sample.isascii():
        return beside or english()
    found, ours = [], len(words & _vocabulary("en"))
    if foreign:
        votes = Counter(code for word in sorted(foreign) for code in _speakers()[word])
        code, count = votes.most_common(1)[0]
        # Two letters may as well be a product of variables.
        is_main = count >= ours and (count > 1 or max(map(len, foreign)) > 2)
        found = [(code, is_main)] if count >= min(3, ours) else []
    if not sample.isascii() and any(map(is_foreign, set(sample))):
        found += [(c, ours < 5) for c in _codes() if (s := _script(c)) and s.search(sample)]
    known = [code for code in (beside.codes if beside else ()) if code != "en"]
    first = known[:1] if beside and not beside.is_english else []
    first += [code for code, is_main in found if is_main]
    return _language(tuple(dict.fromkeys([*first, "en", *known, *(code for code, _ in found)])))


@cache
def _language(codes: tuple[str, ...]) -> Language:
    return Language(codes)


@cache
def _codes() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))


@cache
def _file(code: str) -> dict[str, Any]:
    text = (Path(__file__).parent / f"{code}.toml").read_text("utf-8")
    return tomllib.loads(unicodedata.normalize("NFC", text))


@cache
def _script(code: str) -> re.Pattern[str] | None:
    script = _file(code).get("script")
    return re.compile(f"[{script}]") if script else None


@cache
def _vocabulary(code: str) -> frozenset[str]:
    tables = (table for table in _file(code).values() if isinstance(table, dict))
    return frozenset(_WORD.findall(" ".join(text for table in tables for text in table.values())))


@cache
def _speakers() -> dict[str, list[str]]:
    """For each word that is not English, the languages that have it and no script of their own."""
    found: dict[str, list[str]] = {}
    for code in _codes():
        for word in () if _file(code).get("script") else _vocabulary(code) - _vocabulary("en"):
            found.setdefault(word, []).append(code)
    return found


def english() -> Language:
    """The language into whose words the parser translates the others'."""
    return _language(("en",))


__all__ = [
    "MARKS",
    "UNSPACED",
    "Language",
    "Phrases",
    "english",
    "is_foreign",
    "is_unspaced",
    "language_of",
]
