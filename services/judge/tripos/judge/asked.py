"""What a problem asks for: what is declared about its answer, and then what its text says."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from tripos.judge.features import RULES, Feature, count_parts
from tripos.judge.languages import UNSPACED, Language, Phrases, language_of
from tripos.judge.options import read_options
from tripos.judge.parse.units import Measure, measure
from tripos.schema.answer_key import AnswerKind


class Declared(NamedTuple):
    """What a benchmark, a column or a flag says of the answer. It never holds the reference."""

    kind: AnswerKind | None = None
    values: int = 0
    """How many values the reference lists, if it is typed as several."""
    places: int | None = None
    unit: str | None = None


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


class Asked:
    """Each field is read when it is first needed, and most verdicts need only a few."""

    def __init__(self, problem: str = "", declared: Declared | None = None) -> None:
        self.text = problem.strip()
        self.declared = declared or Declared()
        self.plain: str = " ".join(_DRAWING.sub(" ", self.text).split())
        self._own_language = language_of(self.plain)
        self.language = self._own_language
        """The problem's, and that of the response to it."""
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

    def cue(self, name: str) -> Phrases:
        """A list under `[cues]`, in the problem's own language."""
        return self._own_language.listed("cues", name)

    def _after(self, name: str, text: str) -> list[str]:
        """The few words that follow each phrase of a cue."""
        return [text[cue.end() : cue.end() + 120] for cue in self.cue(name).every(text)]

    @cached_property
    def question(self) -> str:
        """From the last sentence that asks for something."""
        language, sentences = self._own_language, _SENTENCE_END.split(self.plain)
        for start in range(len(sentences) - 1, 0, -1):
            asks = "?" in sentences[start] or language.asks.search(sentences[start])
            if asks and not language.instructs.opens(sentences[start]):
                return " ".join(sentences[start:])
        return self.plain

    @cached_property
    def squeezed(self) -> str:
        return "".join(_MARKUP.sub("", self.plain).lower().split())

    @cached_property
    def counted(self) -> frozenset[str]:
        """The nouns in "how many red pens"."""
        first = self._after("counts", self.question.lower())[:1]
        return frozenset(word for text in first for word in _leading(text)[:3] if len(word) > 3)

    @cached_property
    def sought(self) -> frozenset[str]:
        """The words that name what is asked for: "mean" in "find the mean of", or "Ann" in "how
        old is Ann?"."""
        question, glue = self.question.lower(), self.cue("glue").words
        first = [_leading(text) for text in self._after("sought", question)[:1]]
        return frozenset(
            w for words in first for w in takewhile(lambda w: w not in glue, words[:4])
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The unknowns in "find y" or "find f(4) and f(5)"."""
        language = self._own_language
        for text in self._after("names", _MARKUP.sub("", self.question)):
            ends = [*self.cue("ends_names").every(text), *_CLAUSE_END.finditer(text)]
            listed = text[: min((end.start() for end in ends), default=len(text))]
            names = [n.strip() for n in language.conjunction.sub(",", listed).split(",")]
            names = list(filter(None, names))
            if names and all(_NAME.fullmatch(n) and n not in language.short.words for n in names):
                return tuple(name.lstrip("\\") for name in names)
        return ()

    @cached_property
    def blanks(self) -> int:
        """How many values it asks for in turn, by blanks or by numbered parts. 0 for just one."""
        if self.declared.kind == "blanks" and self.declared.values:
            return self.declared.values
        count = len(_BLANK.findall(self.plain))
        if count < 2 and not self.options:
            count = count_parts(self)
        return count if count > 1 else 0

    @cached_property
    def places(self) -> int | None:
        """The decimal places to which the answer is to be rounded: -1 for the nearest ten."""
        if self.declared.places is not None:
            return self.declared.places
        text = self.question.lower()
        if (places := self._count_before("places", text)) is not None:
            return places
        for rest in self._after("nearest", text):
            if step := _STEP.match(rest):
                return len(step[1]) - 2 if "." in step[1] else 1 - len(step[1].replace(",", ""))
            named = self._own_language.table("nearest").items()
            return next((int(places) for places, words in named if words.opens(rest)), 0)
        return None

    @cached_property
    def figures(self) -> int | None:
        """The significant figures to which the answer is to be rounded."""
        return self._count_before("figures", self.plain.lower())

    def _count_before(self, name: str, text: str) -> int | None:
        for cue in self.cue(name).every(text):
            before = _MARKUP.sub("", text[max(0, cue.start() - 20) : cue.start()])
            *_, word = ["", *before.replace("-", " ").split()]
            count = int(word) if word.isdecimal() else self._own_language.numbers.get(word)
            if count is not None and count < 100:
                return count
        return None

    @cached_property
    def unit(self) -> Measure | None:
        if self.declared.unit:
            return measure(_MARKUP.sub("", self.declared.unit))
        phrases = map(_leading, self._after("unit", self.question.lower()))
        units = {unit for words in phrases if (unit := measure(" ".join(words[:4])))}
        return units.pop() if len(units) == 1 else None

    @cached_property
    def bases(self) -> frozenset[int]:
        plain, language = self.plain.lower(), self._own_language
        said = [word for text in self._after("base", plain) for word in _WORD.findall(text)[:1]]
        names = [word[:12] for word in (*said, *_SUBSCRIPT.findall(plain))]
        numbered = (int(n) if n.isdecimal() else language.numbers.get(n, 0) for n in names)
        named = (int(base) for base, words in language.table("bases").items() if words.is_in(plain))
        return frozenset({*numbered, *named})

    @cached_property
    def options(self) -> Mapping[str, str]:
        """The choices of a multiple-choice problem, by capital letter."""
        return read_options(self.text)

    @cached_property
    def letters(self) -> frozenset[str]:
        """The letters that it uses as variables."""
        return frozenset(_LETTER.findall(self.text))

    def has(self, *features: Feature) -> bool:
        """Whether it has any of the features."""
        return any(map(self._has, features))

    def _has(self, feature: Feature) -> bool:
        if feature not in self._features:
            rule = RULES.get(feature)
            self._features[feature] = bool(
                self.text and (rule(self) if rule else self.says(feature))
            )
        return self._features[feature]

    def says(self, feature: Feature) -> bool:
        """Whether it has one of the feature's phrases, which is not always enough."""
        name, language = feature.name.lower(), self._own_language
        return language.listed("question", name).is_in(self.question.lower()) or language.listed(
            "problem", name
        ).is_in(self.plain.lower())

    @property
    def unknown(self) -> str | None:
        return self.names[0] if len(self.names) == 1 else None

    def uses_variable(self, name: str) -> bool:
        return name in self.letters or (len(name) > 1 and f"\\{name}" in self.text)

    def gives(self, value: str) -> bool:
        """Whether the value stands in the problem, and not as part of a longer number."""
        value = "".join(value.lstrip("\\$").split())
        text = self.text if len(value) < 5 else "".join(self.text.split())
        start = text.find(value)
        while start >= 0 and value:
            before, after = text[max(0, start - 1) : start], text[start + len(value) :][:2]
            begins_earlier = before and before in "0123456789.," and value[0].isdigit()
            if not (begins_earlier or after.removeprefix(".").removeprefix(",")[:1].isdigit()):
                return True
            start = text.find(value, start + 1)
        return False

    def signs_of(self, name: str | None) -> list[Feature]:
        """Whether what is sought is said to be positive, negative or at least 0."""
        text = _MARKUP.sub("", self.plain) if name and self.uses_variable(name) else ""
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

    def tells_apart(self, one: str | None, other: str | None) -> bool:
        """Whether two names are surely of different things, as in the lines x = 2 and y = 2."""
        if not one or not other or one == other:
            return False
        both = {one, other}
        if all(any(end in name.lower() for name in both) for end in _EXTREMA):
            return not any(all(end in name for end in _EXTREMA) for name in both)
        stems = {name.partition("_")[0] for name in both}
        if len(stems) == 1 and all("_" in name for name in both):  # x_1 and x_2 may number roots
            return (
                len(stems.pop()) > 1
                or both <= set(self.names)
                or len(self.names) == len(both & set(self.names)) == 1
            )
        if both <= set(self.names) or both <= set("xyz"):
            return True
        return all(map(self.uses_variable, both))

    def order_of(self, names: list[str], default: list[str]) -> list[str]:
        """Variables in the order in which the problem has them."""
        written = _TUPLE.findall(_MARKUP.sub("", self.text))
        tuples = ("".join(found.replace("\\", "").split()).split(",") for found in written)
        orders = (*tuples, list(self.names))
        return next((order for order in orders if sorted(order) == sorted(names)), default)

    def turns_of(self, labels: Sequence[str]) -> list[int] | None:
        """The order in which the problem asks for labelled values, as indices of `labels`. None
        unless each label has a word of its own that the problem has too."""
        asked = _TERM.findall(_MARKUP.sub("", self.plain).lower())
        place = {term: n for n, term in enumerate(asked)}
        terms = [set(_TERM.findall(_MARKUP.sub("", label).lower())) for label in labels]
        turns = []
        for own in terms:
            telling = [t for t in own & place.keys() if sum(t in other for other in terms) == 1]
            telling = [t for t in telling if t[0] == "("] or [
                t for t in telling if t not in self.cue("glue").words
            ]
            if not telling:
                return None
            turns.append(place[min(telling, key=lambda term: (asked.count(term), -place[term]))])
        return sorted(range(len(turns)), key=turns.__getitem__)


_EXTREMA = ("max", "min")
"""The operators' names, which label the two ends of a range in any language."""
_BOUNDS = {
    Feature.POSITIVE: {">"},
    Feature.NONNEGATIVE: {">=", "≥", "\\ge", "\\geq"},
    Feature.NEGATIVE: {"<"},
}
_BOUND = re.compile(r" ?([<>=≥]+|\\geq?) ?0(?!\.?\d)")
_DRAWING = re.compile(r"(?s)\[asy\].*?(?:\[/asy\]|$)")
_MARKUP = re.compile(r"[${}]|\\[()]|\\(?:text|mathrm)\b")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")
_CLAUSE_END = re.compile(r"[.?:](?: |$)")
_WORD = re.compile(r"\w+")
_SUBSCRIPT = re.compile(r"\b\d[\da-f]{0,40}_\{?(\d+)")
_STEP = re.compile(r" \\?\$?(0?\.0*1|1(?:,?0)*)(?![\d,]*\d)")
_TUPLE = re.compile(r"\(([^()]{3,60})\)")
_LETTER = re.compile(r"(?<![a-zA-ZÀ-ž\\'/])(?<!\d )[a-zA-Z](?![a-zA-ZÀ-ž])")
_NAME = re.compile(r"(?:\\[a-zA-Z]+|[a-zA-Z]{1,2})(?:_\w+)?(?:\(-?\w+\))?")
_TERM = re.compile(rf"[a-z]\([^()]{{1,12}}\)|\((?:\w|i{{1,3}})\)|[{UNSPACED}]|[^\W\d_]+(?:_?\d)?")
_BLANK = re.compile(
    r"(?:\\?_){3,}|[＿﹍]{2,}|\[(?i:ans|blank)\]|[□▢]"
    r"|\\(?:underline|boxed) ?"
    r"\{(?:[ ~?]|\\[ ,;]|\\q?quad|\\h?(?:space|phantom)\{[^{}]*\})*\}|\\blank\b"
)


@lru_cache(maxsize=256)
def read_problem(problem: str, declared: Declared | None = None) -> Asked:
    """The responses to one problem share its record."""
    return Asked(problem, declared)


def _leading(text: str) -> list[str]:
    """The words with which a text begins, up to any other feature."""
    words = text.split()
    whole = list(takewhile(lambda word: word.replace("-", "").isalpha(), words))
    return [*whole, *_WORD.findall("".join(words[len(whole) :][:1]))[:1]]
