"""What is doubtful about a usable entry. Above all, that the model may not see all its problem."""

import re
from functools import lru_cache

from tripos.problems.entries.entry import Entry
from tripos.problems.entries.options import squeezed
from tripos.problems.rows import Reading

_LETTERS = tuple("ABCDE")
_MOST_COLUMNS_NOTED = 200
_CONTEXT = re.compile(
    r"\b(?:context|passage|story|narrative|background|scenario|situation|set ?up|setting|preamble"
    r"|intro(?:duction)?|premise|given|fact|condition|constraint|assumption|definition|stem|body"
    r"|statement|paragraph|article|stimulus|sub ?question|table|chart|graph|figure|diagram"
    r"|caption)s?\b"
)
_OPTIONS = re.compile(r"\b(?:option|choice|candidate|alternative|distractor)s?\b")
# These may be part of a problem, and may as well give its answer away.
_MAY_TELL = re.compile(r"\b(?:hint|clue|description|instruction|image|img|picture)s?\b")
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:id|type|count|num|n|has|is|source|url|hash|len|for|answer|solution|rationale|reason"
    r"|reasoning|explanation|analysis|steps?|cot|proof|work(?:ing|ed)?|code|program|equation"
    r"|formula|note|comment|remark|response|output|prompt|original|seed|title|name|topic|domain"
    r"|tag|skill|licen[cs]e|citation|reference|messages|rubric|grad(?:e|er|ing)|guideline|scheme"
    r"|mark(?:ing)?|criteri(?:a|on)|correct|gold|right|key|truth|label|verdict|judge?(?:ment)?"
    r"|feedback|review|justification|result|extracted|error|formal|lean|harness)s?\b"
)
_LINKED_PICTURE = re.compile(r"!\[[^\]\n]*\]\(|<img\s[^>]*src=|\\includegraphics")


def lint(entry: Entry, reading: Reading, *, is_asked: bool) -> None:
    """`is_asked` is whether a model will be given the problem."""
    answer = entry.answer or ""
    if answer[:1] == "(" and re.fullmatch(r"\(\d+(?:\.\d+)?\)", answer):
        entry.doubts["brackets"] = (
            f"the answer {answer} is not read as negative; if the brackets mean a minus sign, as "
            "in accounts, write the sign"
        )
    for name in entry.metadata:
        if len(reading.unused) < _MOST_COLUMNS_NOTED:
            reading.unused[name] = None
    if is_asked:
        _check_is_whole(entry, reading)
    for kind, doubt in entry.doubts.items():
        reading.warn(f"{entry.where}: {doubt}", once=kind)


def _check_is_whole(entry: Entry, reading: Reading) -> None:
    problem, answer = entry.problem or "", entry.answer
    if problem and not entry.pictures:
        is_letter = answer in _LETTERS and entry.options is None
        if is_letter and not re.search(rf"\b{answer}\b|\b{str(answer).lower()} ?\)", problem):
            entry.doubts["no options"] = (
                f"the answer is the letter {answer}, but the problem shows no options; if a "
                "column holds them, add --field options=NAME"
            )
        if _LINKED_PICTURE.search(problem):
            entry.doubts["linked picture"] = (
                "the problem links to a picture, which the model will not see; to show it, give "
                "its path in a column called `image`"
            )
    for name, value in entry.metadata.items():
        if name in reading.unused and _looks_needed(name, value, entry):
            entry.doubts[f"unused {name}"] = (
                f"the column `{name}` looks like part of the problem, and the model will not see "
                f"it{_advice(name, value, entry)}"
            )


@lru_cache(1024)
def _words(name: str) -> str:
    return re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


@lru_cache(1024)
def _by_name(name: str) -> bool | None:
    """Whether a column of this name is part of a problem, or None if the name does not say."""
    words = _words(name)
    if _OF_SOMETHING_ELSE.search(words):
        return False
    return any(kind.search(words) for kind in (_CONTEXT, _OPTIONS, _MAY_TELL)) or None


def _holds_answer(value: object, entry: Entry) -> bool:
    if entry.answer is None:
        return True
    answer = re.escape(entry.answer.strip("$"))
    return re.search(rf"(?<![\w.]){answer}(?!\.?\w)", str(value)) is not None


def _looks_needed(name: str, value: object, entry: Entry) -> bool:
    problem = entry.problem or ""
    by_name = _by_name(name)
    if by_name is False or not value or not isinstance(value, str | list | dict | bytes):
        return False
    if not isinstance(value, str):
        return bool(by_name)
    if not by_name:
        # It is a sentence with numbers, which do not give the answer.
        if value.count(" ") < 4 or not re.search(r"\d", value) or _holds_answer(value, entry):
            return False
        if re.search(r"\d", problem) and value.rstrip()[-1] not in ".:":
            return False
    text, asked = squeezed(value), squeezed(problem)
    return text.lower() not in ("none", "null", "n/a") and text not in asked and asked not in text


def _advice(name: str, value: object, entry: Entry) -> str:
    """A flag is offered only for a column whose name says that it is safe to show."""
    words = _words(name)
    if _MAY_TELL.search(words):
        return ""
    if _OPTIONS.search(words) and isinstance(value, list | dict):
        return f"; to show it, add --field options={name}"
    if _CONTEXT.search(words) and not _holds_answer(value, entry):
        return f"; to show it, add --field context={name}"
    return ""
