"""Boxes of every spelling."""

import re
from functools import lru_cache
from typing import NamedTuple

from tripos.judge import limits
from tripos.judge.languages import english

_HINT = re.compile("ox(?:ed|[^a-z]|$)")
_OPENER = re.compile(
    r"(?:\\{1,4}|\x08)(?:b?oxed|Boxed|fbox|(?:framebox|bbox)(?:\[[^\]\n]{0,60}\]){0,2})"
    r"(?![A-Za-z])\s{0,9}|(?<![A-Za-z\\])boxed(?=\{)|<\|begin_of_box\|>"
)
_BRACKET = {
    "{": re.compile(r"\\\\(?=[^{}])|\\{1,2}[{}]|[{}]"),
    "(": re.compile(r"[()]"),
}
_BARE = re.compile(r"-?\d[\d.,/]*(?<![.,])|-?\\[a-zA-Z]+[^$\s]*|[A-Za-z](?=\s*(?:\$|\\[)\]]|$))")
_FORMULA_END = re.compile(r"(?<!\\)\$|\\[)\]]|\n|\Z")
_FILLING = re.compile(
    r"\\(?:[lc]?dots|cdot|q?quad|phantom\{\w*\}|text[a-z]*|mathrm|[,;! _])|[.…?_~<>\[\](){}]"
)


class Box(NamedTuple):
    content: str
    start: int
    end: int


def find_boxes(text: str) -> list[Box]:
    """The outermost boxes that hold something, in order."""
    return without_loops([box for box in _scanned(text) if box.end >= 0])


def unclosed_box(text: str) -> Box | None:
    """A last box in which the text breaks off."""
    *_, last = [None, *_scanned(text)]
    return last if last and last.end < 0 else None


def without_loops(marks: list[Box]) -> list[Box]:
    """Of a great many marks, each different one once, and the last."""
    if len(marks) <= limits.MARKS:
        return marks
    first = {mark.content: mark for mark in reversed(marks[:-2])}
    if len(first) > limits.MARKS:
        raise limits.TooLarge
    return [*sorted(first.values(), key=lambda mark: mark.start), *marks[-2:]]


@lru_cache(maxsize=4)
def _scanned(text: str) -> list[Box]:
    return _Scanner(text).boxes() if "ox" in text else []


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._closers: dict[int, int | None] = {}

    def boxes(self) -> list[Box]:
        """One in which the text breaks off ends at -1."""
        text, position = self._text, 0
        boxes: list[Box] = []
        # Looking for two letters is far quicker than trying the pattern everywhere.
        for hint in map(re.Match.start, _HINT.finditer(text)):
            opener = hint >= position and _OPENER.search(text, max(position, hint - 14), hint + 140)
            if not opener or opener.start() > hint:
                continue
            content, position = self._content(opener)
            if content is None:
                if not text[position:].strip():
                    return [*boxes, Box(text[opener.end() + 1 :].strip(), opener.start(), -1)]
            elif not _is_empty(content):
                boxes.append(Box(content.strip(), opener.start(), position))
        return boxes

    def _content(self, opener: re.Match[str]) -> tuple[str | None, int]:
        text, start = self._text, opener.end()
        if opener[0].startswith("<"):
            end = text.find("<|end_of_box|>", start)
            return (None, len(text)) if end < 0 else (text[start:end], end + len("<|end_of_box|>"))
        if not text.startswith(("{", "("), start):
            bare = _BARE.match(text, start)
            return (bare[0], bare.end()) if bare else (None if start == len(text) else "", start)
        if (closer := self._closer(start)) is not None:
            content = text[start + 1 : closer]
            return (
                f"({content})" if text[start] == "(" and "," in content else content
            ), closer + 1
        # A missing brace is forgiven where the formula visibly ends.
        ending = _FORMULA_END.search(text, start)
        if not ending or not ending[0].strip():
            return None, ending.end() if ending else len(text)
        content = text[start + 1 : ending.start()]
        return content + "}" * max(0, content.count("{") - content.count("}")), ending.start()

    def _closer(self, start: int) -> int | None:
        """Brackets that are passed on the way are remembered, so that no text is searched twice."""
        if start not in self._closers:
            opened: list[int] = []
            for mark in _BRACKET[self._text[start]].finditer(self._text, start):
                if mark[0] in ("{", "("):
                    opened.append(mark.start())
                    self._closers[mark.start()] = None
                elif mark[0] in ("}", ")"):
                    self._closers[opened.pop()] = mark.start()
                    if not opened:
                        break
        return self._closers[start]


def _is_empty(content: str) -> bool:
    """It holds only space, dots or what the prompt had in the answer's place."""
    if content.isdecimal():
        return False
    return set(_FILLING.sub(" ", content).lower().split()) <= english().placeholder.words
