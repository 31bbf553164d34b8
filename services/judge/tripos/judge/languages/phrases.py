"""The lists of phrases in a language's file.

Phrases are parted by `;`, and case does not matter. In a phrase, `a/b` is either word, `a?` is a
word that may be left out, `a*` has any ending, `_` is any word and `...` is a few words. A first
`^` is the start of the text, and a first or last `#` is a number beside the phrase.
"""

import re
from functools import cached_property

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no spaces between words."""
MARKS = "\u0981-\u09d7"
"""Vowel signs, which are parts of words although Python does not count them as letters."""
_OPENS = rf"(?<![^\W\d_])(?<![\\{MARKS}])"
_CLOSES = rf"(?:(?<![\w{MARKS}])|(?![^\W\d_]|[{MARKS}]))"
_WILDCARDS = {"_": r"[^\s.,;:?]+", "...": r"[^.?]{1,60}?"}


def split(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split(";") if phrase.strip()]


def is_unspaced(text: str) -> bool:
    return "\u3040" <= text[:1] <= "\u9fff"


def is_foreign(sign: str) -> bool:
    """Whether it is a letter that English lacks, and that is not used in formulas."""
    return sign.isalpha() and (
        "À" <= sign < "ʰ" or "Ѐ" <= sign < "ᴀ" or "\u3040" <= sign < "\ud7b0"
    )


class Phrases:
    def __init__(self, phrases: list[str]) -> None:
        self.phrases = phrases

    @cached_property
    def pattern(self) -> str:
        longest_first = sorted(self.phrases, key=len, reverse=True)
        spaced = "|".join(_pattern(p) for p in longest_first if not is_unspaced(p)) or "(?!)"
        unspaced = "".join(f"|{_pattern(p)}" for p in longest_first if is_unspaced(p))
        return f"(?i:{_OPENS}(?:{spaced}){_CLOSES}{unspaced})"

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(rf"(?:[^\W\d_]|[{MARKS}])+", " ".join(self.phrases)))

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def _needed(self) -> tuple[str, ...]:
        """A text with none of these has no phrase, which is far quicker to learn."""
        found: set[str] = set()
        for phrase in self.phrases:
            words = [w.strip("^").split("/") for w in phrase.split() if _is_literal(w)]
            found.update(
                word.strip("*") for word in max(words, key=lambda either: min(map(len, either)))
            )
        return tuple(found)

    def may_be_in(self, lower: str) -> bool:
        return any(map(lower.__contains__, self._needed))

    def is_in(self, lower: str) -> bool:
        return self.may_be_in(lower) and bool(self._anywhere.search(lower))

    def search(self, text: str) -> re.Match[str] | None:
        return self._anywhere.search(text) if self.may_be_in(text.lower()) else None

    def every(self, text: str) -> list[re.Match[str]]:
        return list(self._anywhere.finditer(text)) if self.may_be_in(text.lower()) else []

    def sub(self, replacement: str, text: str) -> str:
        return self._anywhere.sub(replacement, text) if self.may_be_in(text.lower()) else text

    def opens(self, text: str) -> re.Match[str] | None:
        """The phrase with which the text begins, after any punctuation."""
        start = len(text) - len(text.lstrip(" \t\n*_#>-–—•,.!:;()$\\]\"'\x04\x05"))
        if not self.may_be_in(text[start : start + 120].lower()):
            return None
        return self._anywhere.match(text, start)

    def closes(self, text: str) -> re.Match[str] | None:
        """The phrase with which the text ends, before any punctuation that opens a value."""
        text = text.rstrip(' \t\n*$\\([:"“\x04\x05')
        if not self.may_be_in(text[-60:].lower()):
            return None
        return self._at_end.search(text, max(0, len(text) - 60))

    @cached_property
    def _at_end(self) -> re.Pattern[str]:
        return re.compile(self.pattern + ",?$")

    def spell(self, text: str) -> bool:
        """Whether the text is one of the phrases, and no more."""
        return self.may_be_in(text.lower()) and bool(self._anywhere.fullmatch(text))


def _is_literal(word: str) -> bool:
    return word not in ("#", *_WILDCARDS) and not word.endswith("?")


def _pattern(phrase: str) -> str:
    words = phrase.removeprefix("^").split()
    start = "^" * phrase.startswith("^") + r"(?<=\d )" * (words[0] == "#")
    end = r"(?= ?(?:[\d\\(]|infinity|pi\b|sqrt|the (?:square|cube)))" * (words[-1] == "#")
    pieces, begun = [], False
    for word in (word for word in words if word != "#"):
        either = (re.escape(one) for one in word.removesuffix("?").split("/"))
        piece = _WILDCARDS.get(word.removesuffix("?")) or "|".join(either).replace(
            r"\*", rf"[\w{MARKS}]*"
        )
        piece = f"(?:{piece})" if "/" in word else piece  # Each group takes time to compile.
        if word.endswith("?"):
            pieces.append(f"(?: {piece})?" if begun else f"(?:{piece} )?")
        else:
            pieces.append(" " * begun + piece)
            begun = True
    return start + "".join(pieces) + end
