"""What can be read from a problem's text, beside what is declared about its answer."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from tripos.judge.languages import UNSPACED, Phrases, language_of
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


class Wording:
    """Each field is read when it is first needed, and most verdicts need only a few."""

    def __init__(self, problem: str = "", declared: Declared | None = None) -> None:
        self.text = problem.strip()
        self.declared = declared or Declared()
        self.plain: str = " ".join(_DRAWING.sub(" ", self.text).split())
        self._own_language = language_of(self.plain)
        self.language = self._own_language
        """The problem's, and that of the response to it."""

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
        return "".join(MARKUP.sub("", self.plain).lower().split())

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
        for text in self._after("names", MARKUP.sub("", self.question)):
            ends = [*self.cue("ends_names").every(text), *_CLAUSE_END.finditer(text)]
            listed = text[: min((end.start() for end in ends), default=len(text))]
            names = [n.strip() for n in language.conjunction.sub(",", listed).split(",")]
            names = list(filter(None, names))
            if names and all(_NAME.fullmatch(n) and n not in language.short.words for n in names):
                return tuple(name.lstrip("\\") for name in names)
        return ()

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
            before = MARKUP.sub("", text[max(0, cue.start() - 20) : cue.start()])
            *_, word = ["", *before.replace("-", " ").split()]
            count = int(word) if word.isdecimal() else self._own_language.numbers.get(word)
            if count is not None and count < 100:
                return count
        return None

    @cached_property
    def unit(self) -> Measure | None:
        if self.declared.unit:
            return measure(MARKUP.sub("", self.declared.unit))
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
        written = _TUPLE.findall(MARKUP.sub("", self.text))
        tuples = ("".join(found.replace("\\", "").split()).split(",") for found in written)
        orders = (*tuples, list(self.names))
        return next((order for order in orders if sorted(order) == sorted(names)), default)

    def turns_of(self, labels: Sequence[str]) -> list[int] | None:
        """The order in which the problem asks for labelled values, as indices of `labels`. None
        unless each label has a word of its own that the problem has too."""
        asked = _TERM.findall(MARKUP.sub("", self.plain).lower())
        place = {term: n for n, term in enumerate(asked)}
        terms = [set(_TERM.findall(MARKUP.sub("", label).lower())) for label in labels]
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
_DRAWING = re.compile(r"(?s)\[asy\].*?(?:\[/asy\]|$)")
MARKUP = re.compile(r"[${}]|\\[()]|\\(?:text|mathrm)\b")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")
_CLAUSE_END = re.compile(r"[.?:](?: |$)")
_WORD = re.compile(r"\w+")
_SUBSCRIPT = re.compile(r"\b\d[\da-f]{0,40}_\{?(\d+)")
_STEP = re.compile(r" \\?\$?(0?\.0*1|1(?:,?0)*)(?![\d,]*\d)")
_TUPLE = re.compile(r"\(([^()]{3,60})\)")
_LETTER = re.compile(r"(?<![a-zA-ZÀ-ž\\'/])(?<!\d )[a-zA-Z](?![a-zA-ZÀ-ž])")
_NAME = re.compile(r"(?:\\[a-zA-Z]+|[a-zA-Z]{1,2})(?:_\w+)?(?:\(-?\w+\))?")
_TERM = re.compile(rf"[a-z]\([^()]{{1,12}}\)|\((?:\w|i{{1,3}})\)|[{UNSPACED}]|[^\W\d_]+(?:_?\d)?")


def _leading(text: str) -> list[str]:
    """The words with which a text begins, up to any other feature."""
    words = text.split()
    whole = list(takewhile(lambda word: word.replace("-", "").isalpha(), words))
    return [*whole, *_WORD.findall("".join(words[len(whole) :][:1]))[:1]]
