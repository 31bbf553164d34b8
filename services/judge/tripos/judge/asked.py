"""What a problem asks for: what is declared about its answer, and then what its text says."""

import re
from collections.abc import Callable
from copy import copy
from functools import cached_property, lru_cache

from tripos.judge.features import Feature
from tripos.judge.languages import Language
from tripos.judge.wording import MARKUP, Declared, Wording
from tripos.schema.answer_key import AnswerKind

_SETTLED_BY_KIND: dict[AnswerKind | None, dict[Feature, bool]] = {
    "integer": {Feature.ONE: True, Feature.ANTIDERIVATIVE: False, Feature.EXAMPLE: False},
    "number": {Feature.ANTIDERIVATIVE: False, Feature.EXAMPLE: False},
    "expression": {Feature.ANTIDERIVATIVE: False},
    "antiderivative": {Feature.ANTIDERIVATIVE: True, Feature.EXAMPLE: False},
    "blanks": {
        Feature.IN_TURN: True,
        Feature.PARTS: True,
        Feature.ONE: False,
        Feature.EXAMPLE: False,
    },
    "choice": {Feature.SELECTION: True, Feature.EXAMPLE: False},
    "example": {Feature.EXAMPLE: True},
}
_SETTLED_BY_UNIT = {"%": Feature.ABOUT_PERCENT, "\\%": Feature.ABOUT_PERCENT}
_BOUNDS = {
    Feature.POSITIVE: {">"},
    Feature.NONNEGATIVE: {">=", "≥", "\\ge", "\\geq"},
    Feature.NEGATIVE: {"<"},
}
_BOUND = re.compile(r" ?([<>=≥]+|\\geq?) ?0(?!\.?\d)")
_BLANK = re.compile(
    r"(?:\\?_){3,}|[＿﹍]{2,}|\[(?i:ans|blank)\]|[□▢]|[(（]\s+[)）]"
    r"|\\(?:underline|boxed) ?"
    r"\{(?:[ ~?]|\\[ ,;]|\\q?quad|\\h?(?:space|phantom)\{[^{}]*\})*\}|\\blank\b"
)
_FORMULA = re.compile(r"(?s)\$\$?[^$]*\$\$?|\\\[.{0,900}?\\\]|\\\(.{0,900}?\\\)")
_PART = re.compile(
    r"(?m)(?:(?<![\w)])[(（]|^ *|(?<=[.?:;] ))([1-9a-h]|i{1,3}|iv)[)）](?! ?[.,;=+/^)])|^([a-h])\. "
)
_ORDER_CHARS = 40
_NUMBERINGS = ("123456789", "abcdefgh", ("i", "ii", "iii", "iv"))
_APPLIED_IN_TURN = re.compile(
    r"([^\W\d_])\([^()]{0,6}\d\)[$ ]*(?:[,，、]|,? ?[^\W\d_]{1,3} )"
    r"[$ ]*\1\([^()]{0,6}\d\)(?![$ ]*[=<>])"
)
"""One function at several numbers, in any language."""
_OF_LETTERS = re.compile(r"\\frac ?\{([a-z])\} ?\{([a-z])\}")
_INEQUALITY = re.compile(r"[^=]*(?:[<>]|\\[lg]eq?\b)")
_INDEFINITE = re.compile(r"(?:\\int(?![a-z])|∫)(?! ?(?:[_^₀-₉]|\\limits|[\[(][^()]*,))")
_CONDITION = re.compile(r"\b[A-Za-z]'*\([^()a-z]{1,12}\) ?=")
"""A value such as F(0) = 1, which fixes the constant of integration."""


class Asked(Wording):
    def __init__(self, problem: str = "", declared: Declared | None = None) -> None:
        super().__init__(problem, declared)
        self._features = dict(_SETTLED_BY_KIND.get(self.declared.kind, {}))
        if self.declared.values > 1 and self.declared.kind != "blanks":
            self._features |= {Feature.LIST: True, Feature.ONE: False}
        if feature := _SETTLED_BY_UNIT.get(self.declared.unit or ""):
            self._features[feature] = True

    def answered_in(self, language: Language) -> "Asked":
        if language is self.language:
            return self
        other = copy(self)
        other.language = language
        return other

    def without(self, feature: Feature) -> "Asked":
        other = copy(self)
        other._features = self._features | {feature: False}
        return other

    @cached_property
    def blanks(self) -> int:
        """How many values it asks for in turn, by blanks or by numbered parts. 0 for just one."""
        if self.declared.kind == "blanks" and self.declared.values:
            return self.declared.values
        count = len(_BLANK.findall(self.plain))
        if count < 2 and not self.options:
            count = _count_parts(self)
        return count if count > 1 else 0

    def has(self, *features: Feature) -> bool:
        """Whether it has any of the features."""
        return any(map(self._has, features))

    def _has(self, feature: Feature) -> bool:
        if feature not in self._features:
            rule = _RULES.get(feature)
            self._features[feature] = bool(
                self.text and (rule(self) if rule else self.says(feature))
            )
        return self._features[feature]

    def says(self, feature: Feature) -> bool:
        """Whether it has one of the feature's phrases, which is not always enough."""
        name, language, lower = feature.name.lower(), self._own_language, self.plain.lower()
        in_question = language.listed("question", name)
        # Finding the question costs more than learning that its phrases are nowhere.
        is_asked = in_question.may_be_in(lower) and in_question.is_in(self.question.lower())
        return is_asked or language.listed("problem", name).is_in(lower)

    def signs_of(self, name: str | None) -> list[Feature]:
        """Whether what is sought is said to be positive, negative or at least 0."""
        text = MARKUP.sub("", self.plain) if name and self.uses_variable(name) else ""
        starts = (rest.strip() for rest in self._after("lets", text))
        said = [rest[len(name) :] for rest in starts if name and rest.startswith(name)]
        bounds = {bound[1] for rest in said if (bound := _BOUND.match(rest))}
        return [
            feature
            for feature, marks in _BOUNDS.items()
            if self.has(feature)
            or bounds & marks
            or any(map(self.cue(feature.name.lower()).opens, said))
        ]


@lru_cache(maxsize=256)
def read_problem(problem: str, declared: Declared | None = None) -> Asked:
    """The responses to one problem share its record."""
    return Asked(problem, declared)


def _count_parts(asked: Asked) -> int:
    """Numbered questions, unlike numbered conditions, ask for something or follow a bare order."""
    if not any(mark in asked.text for mark in ("2)", "b)", "ii)", "2）", "\nb. ")):
        return 0
    prose = _FORMULA.sub("x", asked.text)
    marks = list(_PART.finditer(prose))
    longest: list[int] = []
    for numbering in _NUMBERINGS:
        starts: list[int] = []
        for mark in marks:
            if len(starts) < len(numbering) and (mark[1] or mark[2]) == numbering[len(starts)]:
                starts.append(mark.start())
        longest = max(longest, starts, key=len)
    if len(longest) < 2:
        return 0
    first = prose[longest[0] : longest[1]]
    asks = asked.language.asks.search(first) or asked.cue("orders").search(first) or "?" in first
    is_bare = longest[0] < _ORDER_CHARS and not asked.has(Feature.SEVERAL)
    return len(longest) if asks or is_bare else 0


def _is_a_list(asked: Asked) -> bool:
    return asked.says(Feature.COMMAS) or (
        asked.says(Feature.LIST) and not asked.has(Feature.AGGREGATE)
    )


def _is_several(asked: Asked) -> bool:
    return asked.has(Feature.LIST) or (
        asked.says(Feature.SEVERAL) and not asked.has(Feature.AGGREGATE)
    )


def _is_one(asked: Asked) -> bool:
    """Another language's lists are too short for their silence to mean much."""
    is_read = asked.language.is_english or asked.has(Feature.COUNT)
    return is_read and not asked.has(Feature.SEVERAL, Feature.PARTS)


def _joins_nouns(asked: Asked) -> bool:
    """As "find the area and the perimeter" does, and "find the sum of 3 and 4" does not."""
    joined = asked.cue("joins_nouns").every(asked.question)
    return any(
        not asked.cue("relates_nouns").search(found[0])
        and not asked.question[found.end() :].lstrip()[:1].isdigit()
        for found in joined
    )


def _has_parts(asked: Asked) -> bool:
    return bool(
        asked.blanks
        or asked.says(Feature.PARTS)
        or _joins_nouns(asked)
        or len(asked.names) > 1
        or asked.cue("respectively").closes(asked.question.rstrip(".?"))
        or (asked.plain.count("?") > 1 and not asked.options)
    )


def _is_in_turn(asked: Asked) -> bool:
    return not asked.has(Feature.ANY_ORDER) and (
        asked.says(Feature.IN_TURN)
        or ((len(asked.names) > 1 or asked.blanks > 1) and not asked.has(Feature.ROOTS))
        or _count_parts(asked) == asked.blanks > 1
        or (asked.plain.count("?") > 1 and not asked.has(Feature.SEVERAL, Feature.INTERVAL))
        or (_joins_nouns(asked) and not asked.has(Feature.SEVERAL))
        or bool(_APPLIED_IN_TURN.search(asked.question))
    )


def _is_inverted(asked: Asked) -> bool:
    """Whether it opens with its verb, as "Is n prime?" does."""
    return bool(asked.cue("inverted").search(asked.question.rpartition("?")[0]))


def _offers_words(asked: Asked) -> bool:
    return bool(asked.language.disjunction.search(asked.cue("or_not").sub("", asked.question)))


def _is_yes_or_no(asked: Asked) -> bool:
    is_closed = _is_inverted(asked) or asked.says(Feature.YES_OR_NO)
    is_open = asked.has(Feature.OPEN) or _offers_words(asked)
    return (is_closed and not is_open) or bool(asked.cue("yes_or_no").search(asked.plain))


def _is_a_word(asked: Asked) -> bool:
    return bool(
        asked.says(Feature.WORD)
        or asked.has(Feature.YES_OR_NO, Feature.NAME)
        or (asked.options and all(text.isalpha() for text in asked.options.values()))
        or (_is_inverted(asked) and _offers_words(asked))
    )


def _is_an_interval(asked: Asked) -> bool:
    solves = asked.cue("solves").search(asked.question)
    return asked.says(Feature.INTERVAL) or bool(
        solves and _INEQUALITY.match(asked.question, solves.end())
    )


def _names_terms_of_fraction(asked: Asked) -> bool:
    """As in "the value is \\frac{m}{n}. Enter m and n"."""
    letters = set(asked.question.replace("$", " ").replace(".", " ").replace(",", " ").split())
    return bool(asked.language.conjunction.search(asked.question)) and any(
        set(terms) <= letters for terms in _OF_LETTERS.findall(asked.plain)
    )


def _is_an_antiderivative(asked: Asked) -> bool:
    is_integral = asked.says(Feature.ANTIDERIVATIVE) or _INDEFINITE.search(asked.plain)
    is_fixed = _CONDITION.search(asked.plain) or asked.cue("fixes_constant").search(asked.plain)
    return bool(is_integral) and not is_fixed


def _says_or_shows(feature: Feature, *marks: str) -> Callable[[Asked], object]:
    return lambda asked: any(mark in asked.plain for mark in marks) or asked.says(feature)


_RULES: dict[Feature, Callable[[Asked], object]] = {
    Feature.LIST: _is_a_list,
    Feature.SEVERAL: _is_several,
    Feature.ONE: _is_one,
    Feature.PARTS: _has_parts,
    Feature.IN_TURN: _is_in_turn,
    Feature.ORDER: lambda a: a.says(Feature.ORDER) and not a.has(Feature.ANY_ORDER),
    Feature.EXAMPLE: lambda a: (
        a.says(Feature.EXAMPLE) and not (a.options or a.cue("no_example").search(a.question))
    ),
    Feature.TERMS_OF_FRACTION: _names_terms_of_fraction,
    Feature.YES_OR_NO: _is_yes_or_no,
    Feature.WORD: _is_a_word,
    Feature.INTERVAL: _is_an_interval,
    Feature.POINT: lambda a: a.says(Feature.POINT) and not a.has(Feature.INTERVAL),
    Feature.ANTIDERIVATIVE: _is_an_antiderivative,
    Feature.EXACT: lambda a: a.says(Feature.EXACT) and a.places is None,
    Feature.EXPANDED: lambda a: "(" in a.plain and a.says(Feature.EXPANDED),
    Feature.ABOUT_PERCENT: _says_or_shows(Feature.ABOUT_PERCENT, "%"),
    Feature.ABOUT_BASES: lambda a: a.says(Feature.ABOUT_BASES) or a.bases,
    Feature.ABOUT_DIFFERENTIAL_EQUATION: _says_or_shows(
        Feature.ABOUT_DIFFERENTIAL_EQUATION, "y'", "y′", "dy", "\\prime"
    ),
    Feature.ABOUT_ARRANGEMENTS: _says_or_shows(Feature.ABOUT_ARRANGEMENTS, "!"),
}
"""For any other feature, its phrases are enough."""
