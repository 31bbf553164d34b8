"""Answers that name themselves: a tag, a JSON field, a heading or "the answer is"."""

import json
import re
from functools import cache, lru_cache
from typing import NamedTuple

from tripos.judge import limits
from tripos.judge.extract.boxes import Box, without_loops
from tripos.judge.extract.denial import is_not_meant
from tripos.judge.languages import Language, is_unspaced

_TAG = re.compile(
    r"\\?<\|?([^\W\d][\w -]{1,30}?)(?: \w+=[^<>]{1,40})?\\?\|?>"
    r"|\[([A-Z][A-Z_ ]{2,30})\](?!\()|\\begin\{([\w ]{3,30})\}"
)
_CLOSER = re.compile(
    r"\\?</[\w -]{1,30}\\?>|<\|\w{0,12}(?:end|END)\w{0,20}\|>|\[(?:/|END)[A-Z_ ]{2,30}\]"
    r"|\\end\{(?:final|answer)"
)
_KEY = re.compile(r"""\\?["']([^\W\d][\w ]{0,30})\\?["']\s*:\s*""")
_VALUE = re.compile(
    r"""\\?"((?:[^"\\\n]|\\.){0,4000}?)\\?"(?=\s*(?:[,}`\n]|\\n|$))|'([^'\n]*)'"""
    r"""|(\[[^\n]*\]|[^\n,}]*)(?=\s*[,}\n]|$)"""
)
_HASHES = re.compile(r"#### *(\$?(?:- ?)?[\d.,/]*\d) *(?=\n|$)")
_LAST_LINE = re.compile(
    r"(?:#### *|A: )([-$\\( ]*(?:\d|(?<=\\)[a-z])(?!\d*[.)] ).{0,60})|<<<(.{1,60})>>>"
    r"|final_answer\([\"']?(.{1,60}?)[\"']?\)"
)
"""What a prompt or an agent's library has a response end with, in place of the word."""
_CONTENT = re.compile(
    r"""\s*(\\\[.{1,4000}?\\\] | \$\$.{1,4000}?\$\$ | (?:[-*•]\ [^\n]+\n*){2,}
    | (?:[$\\( ]{0,3}\w{1,3}(?:\(\w\))?\ ?=[^\n=]{1,30}(?:\n+|$)){2,12}
    | (?:-?\d++(?:\ ++-?\d++)*+\ *+(?:\n|\Z)){2,200}
    | [^\n]{0,300}(?::|\b(?:is|are))\ *\n\s*
      (?:\\\[.{1,4000}?\\\]|\$\$.{1,4000}?\$\$|(?:[-*•]\ [^\n]+\n*)+|[^\n]+)
    | [^\n]*\\begin\{.{1,2000}?\\end\{\w+\*?\}[^\n]* | [^\n]+)""",
    re.VERBOSE | re.DOTALL,
)
_EDGES = frozenset({"begin", "start", "of", "tag"})


class Marker(NamedTuple):
    content: str
    start: int
    end: int
    formal: bool
    """A label or a "final answer", which outranks an earlier box."""
    in_sentence: bool = False


@lru_cache(maxsize=256)
def _names_the_answer(name: str, language: Language, *, loosely: bool) -> bool:
    """`final_answer` does, and so, for a tag, does `final` or `result` alone."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).lower()
    words = set(spaced.split()) - _EDGES
    if not words or words - language.answer.words - language.final.words - language.result.words:
        return False
    is_final = "final" in words and (loosely or len(words) > 1)
    return is_final or bool(words & language.answer.words) or (loosely and words == {"result"})


def _content(text: str, start: int, end: int) -> str:
    """What a marker holds. A bullet begins a line or a list, so any other first dash is a sign,
    and is joined to its value while that can still be seen."""
    content = text[start:end].strip()
    if not content.startswith("- ") or "\n- " in content or "\\n- " in content:
        return content
    dash = text.index("-", start)
    before = text[max(0, dash - 80) : dash].rstrip(" \t")
    return content if before.endswith("\n") else f"-{content[1:].lstrip()}"


def tags(text: str, language: Language) -> list[Box]:
    """What stands in `<answer>`, `[FINAL]` and their like, in order."""
    if not any(hint in text for hint in ("<", "[/", "[END", "\\begin{a", "\\begin{f")):
        return []
    openers = [
        tag
        for tag in _TAG.finditer(text)
        if _names_the_answer(tag[tag.lastindex or 0], language, loosely=True)
        and not text.endswith("`", 0, tag.start())
    ]
    found = []
    for tag, limit in zip(openers, [*(t.start() for t in openers[1:]), len(text)], strict=False):
        closer = _CLOSER.search(text, tag.end(), limit)
        # One that is never closed may only be spoken of, unless it begins a line or is the last.
        if closer or (text.find("\n\n", tag.end() + 2, limit) < 0 and limit == len(text)):
            content = _content(text, tag.end(), closer.start() if closer else limit)
            if (content or not closer) and not is_placeholder(content, language):
                found.append(Box(content, tag.start(), closer.end() if closer else limit))
    return without_loops(found)


def fields(text: str, language: Language) -> list[Box]:
    """The values of `"answer":` in JSON, which models seldom write validly."""
    if not ('":' in text or "':" in text or '" :' in text):
        return []
    keys = list(_KEY.finditer(text))
    named = [key for key in keys if _names_the_answer(key[1], language, loosely=False)]
    found = []
    named = _unrepeated(
        named or [k for k in keys if _names_the_answer(k[1], language, loosely=True)]
    )
    if len(named) > limits.MARKS:
        raise limits.TooLarge
    for key in named:
        if nested := _nested(text, key.end()):
            found.append(Box(nested[0], key.start(), nested[1]))
        elif value := _VALUE.match(text, key.end()):
            content = _unescaped(_content(text, *value.span(value.lastindex or 0)))
            found.append(Box(content, key.start(), value.end()))
    return [box for box in found if not is_placeholder(box.content, language)]


def _unrepeated(marks: list[re.Match[str]]) -> list[re.Match[str]]:
    """The last few, and of the others the first in each setting, since a loop adds nothing."""
    earlier = {m.string[max(0, m.start() - 20) : m.end() + 60]: m for m in reversed(marks[:-20])}
    return [*sorted(earlier.values(), key=re.Match.start), *marks[-20:]]


def _nested(text: str, start: int) -> tuple[str, int] | None:
    """An object as named values, and a list as a list."""
    if not text.startswith(("{", "["), start):
        return None
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    try:
        value, length = decoder.raw_decode(text[start : start + limits.ANSWER_CHARS])
    except (ValueError, RecursionError):
        return None
    return _written(value), start + length


def _written(value: object) -> str:
    if isinstance(value, dict) and value.keys() in ({"value", "unit"}, {"value", "units"}):
        return " ".join(_written(value[key]) for key in sorted(value, reverse=True))
    if isinstance(value, dict):
        named = {key: _written(item) for key, item in value.items()}
        return ", ".join(
            f"{k} = {v}" if k.rstrip("_0123456789").isalpha() else v for k, v in named.items()
        )
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list) else str(value)


def _unescaped(value: str) -> str:
    """Leniently, since models write LaTeX into JSON without doubling its backslashes."""
    value = re.sub(r'\\\\|\\"|\\n(?![a-z])', lambda e: "\n" if e[0] == "\\n" else e[0][1], value)
    return value.replace('"', "").strip() if value.strip() != "null" else ""


def is_placeholder(content: str, language: Language) -> bool:
    """What the prompt had in the answer's place, copied."""
    inside = content.strip(" *.$_\n").lower()
    if inside in ("", "and"):
        return bool(content)
    words = set(inside[1:-1].replace("_", " ").split())
    return inside[0] in "<[{" and bool(words) and words <= language.placeholder.words


@cache
def _announcement(language: Language) -> re.Pattern[str]:
    """What joins the word for an answer to the answer."""
    return re.compile(
        rf"(?: ?\([^()\d\n]{{1,30}}\))?(?P<verb> ?{language.announces.pattern})?"
        # After a verb, a dash is the value's sign.
        r"(?:(?P<sign>[*_} ]*(?:[:：=】\]→]+|(?(verb)[–—]|[-–—]) )(?:[*_]+(?=\s))?)"
        r"|(?P<heading>[*_ ]*(?=\n))|[*_]+(?=\s))?(?: ?\}(?:\\[ ,;]|\\q?quad|~)*)?"
    )


def announcements(text: str, language: Language) -> list[Marker]:
    found = (
        [Marker(n[1], *n.span(), True) for n in _HASHES.finditer(text)] if "####" in text else []
    )
    line = text.rfind("\n") + 1
    if (last := _LAST_LINE.fullmatch(text, line)) and not (found and found[-1].start >= line):
        found.append(Marker(last[last.lastindex or 0], *last.span(), True))
    words = language.answer.every(text)
    if "inal" in text:
        words += [w for w in language.result.every(text) if text.endswith("inal ", 0, w.start())]
    if "inal" in text or "FINAL" in text:
        words += re.finditer(r"(?im)^[#* ]{0,6}final(?=\**:)", text)
    for word in _unrepeated(sorted(words, key=re.Match.start)):
        marker = _marker(text, word, language)
        if marker and not is_placeholder(marker.content, language):
            found.append(marker)
        if len(found) > limits.MARKS:
            raise limits.TooLarge
    return sorted(found, key=lambda marker: marker.start)


def _marker(text: str, word: re.Match[str], language: Language) -> Marker | None:
    line = text[max(0, word.start() - 80) : word.start()].rpartition("\n")[2]
    start = word.end()
    if adjective := language.final.opens(text[start : start + 20]):  # as in "réponse finale"
        start += adjective.end() * (adjective.start() == 1 and not language.is_english)
    joint = _announcement(language).match(text, start)
    lead = re.findall(r"[^\W\d_]+", re.sub(r"\\\w+", "", line).lower())
    is_label = set(lead) <= language.final.words
    is_joined = is_unspaced(word[0]) and text[start : start + 2].lstrip().startswith(
        tuple("ABCDEFGHIJ0123456789$")
    )
    if not joint or not (
        joint["verb"] or joint["sign"] or is_joined or (is_label and joint["heading"] is not None)
    ):
        return None
    clause = re.split(r"[.,:;!?] ", line)[-1]
    if language.not_announcing.search(clause) or language.condition.opens(line):
        return None
    content = _CONTENT.match(text, joint.end())
    if not content or is_not_meant(line, language):
        return None
    if language.negation.opens(content[1]) and not language.listed("meanings", "no").opens(
        content[1]
    ):
        return None
    if language.no_answer.opens(content[1]):
        return None
    formal = is_label or lead[-1:] == ["final"]
    value = _content(text, *content.span(1))
    return Marker(value, word.start(), content.end(), formal, not joint["sign"])
