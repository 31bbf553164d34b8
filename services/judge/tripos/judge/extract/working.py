"""The result at the end of a displayed calculation."""

import re

from tripos.judge.parse.nesting import top_level

_ALIGNED = re.compile(r"\\(?:begin|end)\{(?:align|eqnarray|gather|split|equation)[a-z]*\*?\}")
IMPLIES = re.compile(
    r"\\(?:(?:R|Longr|Leftr)ightarrow|Longleftrightarrow|implies|iff|therefore)(?![a-z])|[⇒⟹⇔∴]"
)
_STEP = re.compile(rf"{IMPLIES.pattern}|\\\\")
CLAUSE = re.compile(r"(?:(?<!\d),|,(?!\\?!?\d{3})|;|\.(?!\d)(?= *\S)|\\q?quad|\\\\|\n)+")
_EQUALS = re.compile(r"(?<![<>!])=|\\equiv\b")
_LISTS = re.compile(r"(?<!\d),|,(?!\\?!?\d{3})|;|\b(?:and|or)\b")
_NO_VARIABLE = re.compile(r"\\text\{[^{}]*\}|\\[a-zA-Z]+|[a-z]{3,}|\{align\*?\}")
_ASSIGNMENT = re.compile(r"\s*([a-zA-Z])\s*=[^=a-zA-Z]*")


def is_calculation(formula: str) -> bool:
    """Whether it works something out to a number."""
    *working, end = formula[-200:].replace("≈", "=").replace("\\approx", "=").split("=")
    if not working or _has_variable(end):
        return False
    return (
        len(working) > 1
        or not _has_variable(working[0])
        or bool(re.search(r"\d ?[*x] ?\W?\d", working[0]))
    )


def _has_variable(text: str) -> bool:
    return any(map(str.isalpha, _NO_VARIABLE.sub("", text).encode("ascii", "ignore").decode()))


def result_of(formula: str, is_value: bool = False) -> str:
    """The last step, and of a chain of equalities its end. A lone equation stays whole."""
    if "=" not in formula and "equiv" not in formula:
        return formula
    if _ALIGNED.search(formula):
        formula = re.sub(r"&+\s*\\text\{[^{}]*\}\W*(?=\\\\|\\end|$)", "", formula)
        formula = re.sub(
            r"&(?=\s*(?:=|\\equiv|\\approx))|(?<==)\s*&", "", _ALIGNED.sub("", formula)
        )
    steps = [step for step in split(formula, _STEP) if step.strip(" \n.,")] or [formula]
    names = [named[1] for step in steps if (named := _ASSIGNMENT.fullmatch(step))]
    if len(steps) == len(set(names)) > 1:
        return ", ".join(step.strip(" \n.,") for step in steps)
    last = re.sub(r"^(?:\s|&|\\q?quad)+|\\q?quad(?=\s*\\pmod)", "", steps[-1]).rstrip(" \n.,")
    *working, end = split(last, _EQUALS)
    if _LISTS.search(top_level(last)) or not working:
        return last
    is_reversed = _is_letter(end) and not _has_variable(working[-1])
    if is_reversed and working[-1].strip():
        return f"{end.strip()} = {working[-1].strip()}"
    is_one_equation = (
        len(working) == 1 and working[0].strip() and not re.search(r"[<>]|\\[lg]eq?\b", last)
    )
    chained_names = all(map(_is_letter, working))
    is_named = chained_names or re.fullmatch(r"\s*(?:\([a-z, ]+\)|[a-zA-Z]\(\w\))\s*", working[0])
    is_one_equation = is_one_equation and _has_variable(working[0]) and not is_value
    return last if is_one_equation or is_named else end.strip()


def _is_letter(text: str) -> bool:
    return len(text.strip()) == 1 and text.strip().isalpha()


def split(formula: str, separator: re.Pattern[str]) -> list[str]:
    cuts = [found.span() for found in separator.finditer(top_level(formula))]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(formula)]
    return [formula[start:end] for start, end in zip(starts, ends, strict=True)]
