"""Which of the values in one sentence it asserts as the result."""

import re
from functools import cache
from typing import NamedTuple

from tripos.judge.asked import Asked
from tripos.judge.extract.denial import is_denied, is_not_meant
from tripos.judge.extract.found import HEDGES, NoAnswer
from tripos.judge.extract.roles import Mention, Role
from tripos.judge.extract.spans import MARK, SPAN, Spans
from tripos.judge.extract.working import is_calculation, result_of
from tripos.judge.features import Feature
from tripos.judge.languages import Language, Phrases
from tripos.judge.parse.units import measure

_UNIT = re.compile(r" (?:(?:square|cubic) )?[a-z]+(?: per [a-z]+|/[a-z]+)?(?![^\W\d²³])")
_ROW = re.compile(rf"(?: {SPAN})+")
_NUMBERS = re.compile(r"-?\d+(?:\.\d+)?(?: -?\d+(?:\.\d+)?)+")
_NAMED = re.compile(r"(?:\\?[a-zA-Z]+(?:_\{?\w+\}?)?(?:\(\w\))?|\([a-z, ]+\)) *=")


class Claim(NamedTuple):
    text: str
    role: Role
    is_alone: bool
    """Whether no other value in the sentence has as good a claim."""
    computed: bool
    """Whether it ends a calculation."""
    parts: tuple[str, ...] = ()


class _Value(NamedTuple):
    mention: Mention
    start: int
    end: int


def claim(sentence: str, spans: Spans, asked: Asked) -> Claim | None:
    """`sentence` has marks in place of its mathematics."""
    lower = _lower(sentence)
    values = _values(sentence, lower, spans, asked)
    if not values:
        return None
    *rivals, (mention, start, end) = _contenders(values, lower, asked.language)
    text, language = sentence[start:end], asked.language
    is_open = language.disjunction.search(text) and not asked.has(Feature.SEVERAL)
    if (is_open and language.tentative.search(lower[:start])) or language.no_answer.closes(
        lower[:start]
    ):
        raise NoAnswer(HEDGES)
    least = Role.RESULT if language.is_english and not asked.has(Feature.PARTS) else Role.MENTIONED
    results = [value for value in values if value.mention.role >= least]
    starts = [0, *(value.end for value in results)]
    labels = [spans.restore(lower[at : v.start]) for at, v in zip(starts, results, strict=False)]
    turns = asked.turns_of(labels) if len(results) > 1 and asked.has(Feature.IN_TURN) else None
    texts = [sentence[results[n].start : results[n].end] for n in turns or range(len(results))]
    parts = tuple(_result(text, spans, is_value=False) for text in texts if len(texts) > 1)
    if parts and asked.has(Feature.PARTS):
        return Claim(", ".join(parts), mention.role, True, False, () if turns else parts)
    computed = any(is_calculation(spans[mark]) for mark in MARK.findall(text))
    # "The side is 2a = 6" gives a value; "the line is 2y = 6" does not.
    is_value = asked.has(Feature.COUNT) or (
        (mention.subject is not None or bool(language.copula.opens(mention.after)))
        and not _may_be_an_equation(lower, asked)
    )
    last = values[-1]
    if (
        last.start > start
        and last.mention.role >= Role.MENTIONED
        and not last.mention.after.strip(" .")
    ):
        rivals += [last] if mention.role < Role.SOUGHT else []
    is_alone = all(rival.mention.value == mention.value for rival in rivals)
    is_alone = is_alone and (mention.role >= Role.RESULT or len(values) == 1)
    text = _result(text, spans, is_value=is_value)
    return Claim(text, mention.role, is_alone, computed, () if is_alone else parts)


def _lower(sentence: str) -> str:
    """Letter for letter, so that a place in it is the same place in the sentence."""
    if "İ" not in sentence and "Σ" not in sentence:
        return sentence.lower()
    return "".join(c if len(c.lower()) > 1 else c.lower() for c in sentence)


def _values(sentence: str, lower: str, spans: Spans, asked: Asked) -> list[_Value]:
    """Those that the sentence does not deny."""
    language = asked.language
    found: list[_Value] = []
    end = 0
    for mark in MARK.finditer(sentence):
        if (start := mark.start()) < end:
            continue
        before, value = lower[:start], spans[mark[0]]
        end = _extent(sentence, lower, start, spans, asked)
        if is_denied(before, lower[end:], language) or is_not_meant(before, language):
            continue
        if language.operates.closes(before):
            continue
        bound = language.bound.closes(before) if before.endswith(" ") else None
        # "At least 5" is no 5, unless the least value is what is asked for.
        if bound and not (language.extreme.spell(bound[0]) and asked.has(Feature.EXTREME)):
            start = bound.start()
        is_first = all(earlier.mention.role < Role.RESULT for earlier in found)
        mention = Mention(
            lower[:start],
            value,
            lower[end:],
            asked,
            unit=lower[mark.end() : end],
            is_first=is_first,
        )
        if (
            mention.subject is None
            and len(set(value.replace(" ", "").split("="))) < value.count("=") + 1 == 2
        ):
            continue  # a check that came out right
        found.append(_Value(mention, start, end))
    return found


def _contenders(values: list[_Value], lower: str, language: Language) -> list[_Value]:
    """The values with the best claim, the likeliest last."""
    results = [value for value in values if value.mention.role >= Role.RESULT]
    # What comes before a "so" is a step on the way to what comes after it.
    links = [link.start() for link in language.consequence.every(lower)]
    turn = max((link for link in links if any(v.start > link for v in results)), default=0)
    later = [v for v in values if v.start >= turn or language.answer.search(v.mention.before[-22:])]
    best = max(value.mention.role for value in later)
    equals = [value for value in later if value.mention.role == best]
    last = equals[-1]
    # Of steps in a row, the one that ends the sentence is its result.
    if last.mention.ends_sentence and (last.mention.computed or "=" in last.mention.value):
        return [last]
    # What the problem gave is less likely to be the result, unless it ends the sentence.
    return sorted(
        equals, key=lambda v: not v.mention.is_given or (v is last and v.mention.ends_sentence)
    )


def _may_be_an_equation(sentence: str, asked: Asked) -> bool:
    language = asked.language
    is_named = language.listed("question", "curve").search(sentence) or language.answer.search(
        sentence
    )
    return bool(is_named) or asked.has(Feature.CURVE) or not language.is_english


def _result(marked: str, spans: Spans, *, is_value: bool) -> str:
    return spans.restore(MARK.sub(lambda mark: result_of(spans[mark[0]], is_value), marked))


@cache
def _suffix(language: Language) -> re.Pattern[str]:
    """What is part of the value before it: a scale, a percent or a base."""
    signs = [word for sign in "%°" for word in language.listed("words", sign).phrases]
    words = Phrases([*language.scales, *language.suffix.phrases, *signs])
    return re.compile(rf"(?: {words.pattern}(?:(?<=[万亿億]) {SPAN})?)+| (?:in )?base {SPAN}")


@cache
def _joint(language: Language) -> re.Pattern[str]:
    joins = Phrases([*language.conjunction.phrases, *language.disjunction.phrases]).pattern
    return re.compile(
        rf"(?: (?!{joins})[^\W\d_]+){{0,2}}?\x05?(?:,? {joins} | ?[,;] ?)\x04?(?={SPAN})"
        rf"|(?<!from .) {language.operator.pattern} (?={SPAN})"
    )


def _extent(sentence: str, lower: str, start: int, spans: Spans, asked: Asked) -> int:
    """Where a value ends, with its unit and the values listed beside it."""
    language, end = asked.language, _row_end(sentence, start, spans)
    while True:
        if suffix := _suffix(language).match(sentence, end):
            end = suffix.end()
        elif (unit := _UNIT.match(lower, end)) and measure(unit[0]) and unit[0] != " in":
            end = unit.end()
        joint = _joint(language).match(lower, end)
        if not joint:
            return end
        after = lower[joint.end() + 1 :]
        following = spans[sentence[joint.end()]]
        ends_a_reason = joint[0].strip() == "," and language.reason.closes(lower[:start])
        is_subject = language.verb.opens(after) and (
            not language.conjunction.search(joint[0]) or following in asked.names
        )
        if ends_a_reason or is_subject or is_denied("", after, language):
            return end
        # Of "12 edges and 6 faces", only one is what "how many edges" asks for.
        counts_one = asked.has(Feature.ONE) and asked.counted.intersection(
            f"{joint[0]} {after}".replace(",", " ").replace(".", " ").split()[:6]
        )
        if counts_one or language.subordinate.search(joint[0]):
            return end
        if not _belong_together(spans[sentence[start]], following, asked):
            return end
        end = joint.end() + 1


def _row_end(sentence: str, start: int, spans: Spans) -> int:
    """Numbers side by side are one value, as in "1 2 3", but not in "by day 2 4 are left"."""
    row = _ROW.match(sentence, start + 1)
    if not row or not _NUMBERS.fullmatch(spans.restore(sentence[start : row.end()])):
        return start + 1
    is_last = not any(map(str.isalpha, sentence[row.end() :]))
    return row.end() if is_last or row[0].count(" ") > 1 else start + 1


def _belong_together(first: str, following: str, asked: Asked) -> bool:
    """In "m = 7, n = 24 and m + n = 31" the last is no member of the list, but its result."""
    if "=" not in following:
        return "equiv" not in following
    named = all(_NAMED.match(formula) for formula in (first, following))
    return named or (
        "=" in first
        and not _NAMED.match(following)
        and asked.has(Feature.SEVERAL)
        and not is_calculation(following)
    )
