"""A problem's options, as a list, a map, one string or a column each."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from tripos.problems import values
from tripos.problems.fields import plain
from tripos.problems.layouts.base import as_map

LETTERS = ascii_uppercase
_COLUMN = re.compile(r"(option|choice|answer|opt|op|ending|)([a-j]|\d)")
_WRONG_COLUMN = re.compile(r"(?:incorrectanswers?|wronganswers?|distractors?)\d?")
_MMLU_PRO_OPTIONS = 10
_LABEL_KEYS = ("label", "letter", "key", "aoVal", "id")
_TEXT_KEYS = ("text", "content", "value", "option")


class Options(NamedTuple):
    texts: list[str]
    labels: list[str]
    """What the file calls each: by default its letter."""

    def lettered(self) -> str:
        return "\n".join(f"({LETTERS[n]}) {text}" for n, text in enumerate(self.texts))

    def are_in(self, problem: str) -> bool:
        """Whether the problem shows them itself, with their letters."""
        if all(text.strip("() ") == LETTERS[n] for n, text in enumerate(self.texts)):
            return True
        shown = squeezed(problem)
        return all(
            re.search(rf"{LETTERS[n]}[).:\]．、}}$\\]+{re.escape(squeezed(text))}", shown, re.I)
            for n, text in enumerate(self.texts)
            if squeezed(text) in shown
        ) and all(squeezed(text) in shown for text in self.texts)


def squeezed(text: str) -> str:
    return "".join(text.split())


def read_options(value: Any) -> Options | None:
    """None if the value does not list options."""
    value = values.as_list(value)
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        return _in_one_text(value)
    if isinstance(value, list):
        value = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in value]
        if (by_letter := _as_map(value)) is not None:
            return read_options(by_letter)
        if not all(isinstance(each, dict) for each in value):
            return _labelled([], value)
        labels = [next((v[k] for k in _LABEL_KEYS if k in v), None) for v in value]
        texts = [next((v[k] for k in _TEXT_KEYS if k in v), None) for v in value]
        return _labelled([] if None in labels else labels, texts)
    if isinstance(as_map(value).get("text"), list):
        return _labelled(value.get("label") or [], value["text"])
    if isinstance(value, dict):
        keys = [_COLUMN.fullmatch(plain(str(key))) for key in value]
        if all(keys):
            pairs = sorted(zip((k[2] for k in keys if k), value.values(), strict=True), key=_first)
            return _labelled([label for label, _ in pairs], [text for _, text in pairs])
    return None


def _as_map(given: list[Any]) -> dict[str, Any] | None:
    """Options that each come with a letter, as `["A", 21]` or `{"A": 21}`."""
    pairs = [[*each, *each.values()] if isinstance(each, dict) else each for each in given]
    if all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        letters = [str(letter).strip("(). ").upper() for letter, _ in pairs]
        if letters == list(LETTERS[: len(pairs)]):
            return {letter: text for letter, (_, text) in zip(letters, pairs, strict=True)}
    return None


def _first(pair: tuple[str, object]) -> str:
    return pair[0]


def _labelled(labels: Sequence[object], given: Sequence[object]) -> Options | None:
    texts = [values.tidy(_text(each)).strip() for each in given]
    padding = ("", "N/A") if len(texts) == _MMLU_PRO_OPTIONS else ("",)
    while texts and texts[-1] in padding:
        texts.pop()
    if not 2 <= len(texts) <= len(LETTERS):
        return None
    marks = [re.match(_mark(LETTERS[n]) + r"\s*", text, re.I) for n, text in enumerate(texts)]
    if all(mark and mark.end() < len(text) for mark, text in zip(marks, texts, strict=True)):
        texts = [text[mark.end() :] for mark, text in zip(marks, texts, strict=True) if mark]
    own = [str(label).strip("(). ").upper() for label in labels][: len(texts)]
    return Options(texts, own if len(own) == len(texts) else list(LETTERS[: len(texts)]))


def _text(value: object) -> str:
    if isinstance(value, list) and len(value) > 1:
        return values.as_listing(value)
    return values.as_text(value) or ""


def _mark(letter: str) -> str:
    return (
        rf"(?:\\(?:text|math)(?:bf|rm)?\{{ ?\({letter}\)[\\ ]*\}}|[(（\[] ?{letter} ?[)）\]][.:]?"
        rf"|{letter} ?[).:．、：])"
    )


def _in_one_text(text: str) -> Options | None:
    text = text.strip()
    if not (first := re.match(_mark("([Aa])"), text) or re.match(r"\(?(1)[).] ", text)):
        return _unmarked(text)
    labels = {"A": LETTERS, "a": LETTERS.lower(), "1": "123456789"}[first[first.lastindex or 0]]
    # The others are marked as the first is, so that `f(B)` within an option marks nothing.
    start, end = first.span(first.lastindex or 0)
    before, after = re.escape(text[:start]), re.escape(text[end : first.end()])
    texts, at = [], first.end()
    for letter in labels[1:]:
        mark = f"{before}{letter}{after}"
        found = re.compile(rf"(?<=[\s,;，；]){mark}").search(text, at)
        if not (found := found or re.compile(rf"(?<![A-Za-z(]){mark}").search(text, at)):
            break
        texts.append(text[at : found.start()])
        at = found.end()
    return _labelled(labels, [each.strip().rstrip(",;，；") for each in (*texts, text[at:])])


def _unmarked(text: str) -> Options | None:
    pieces = text.split("\n") if "\n" in text else re.split(r" ?[|;] ?", text)
    # Between brackets or in a sentence, a comma belongs to its option.
    if len(pieces) == 1 and re.fullmatch(r"(?:[^\s(){}\[\]$]+, ){2,}+[^\s(){}\[\]$]+", text):
        pieces = text.split(", ")
    return _labelled([], [piece for piece in pieces if piece.strip()])


@lru_cache(32)
def option_columns(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The columns that hold an option each, such as A to D; and those of wrong answers."""
    families: dict[str, dict[str, str]] = {}
    for name in names:
        found = _COLUMN.fullmatch(plain(name))
        # Bare `a` and `b` are more often a problem's numbers, and `answer1` one of its answers.
        if found and (found[1] not in ("", "answer") or found[2].isalpha()):
            families.setdefault(found[1], {})[found[2]] = name
    wrong = [name for name in names if _WRONG_COLUMN.fullmatch(plain(name))]
    for stem, columns in families.items():
        labels = "".join(sorted(columns))
        in_order = "abcdefghij".startswith(labels) or "0123456789".find(labels) in (0, 1)
        is_bare = not stem and not columns[labels[0]].isupper()
        if in_order and len(labels) >= (4 if is_bare else 2 if stem else 3):
            return [columns[label] for label in labels], wrong
    return [], wrong


def shuffled(right: object, wrong: Sequence[object], problem: str) -> Options | None:
    """In an order that the problem fixes, so that the right one is not always the first."""
    texts = [text for text in map(_text, [right, *wrong]) if text]
    texts.sort(key=lambda text: hashlib.sha256(ascii((problem, text)).encode()).digest())
    return _labelled([], texts)
