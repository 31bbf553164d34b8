"""Values with a unit, a percent sign or words after them."""

import math
import re
from fractions import Fraction

from tripos.judge.asked import Asked
from tripos.judge.compare.equality import equal, real
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import (
    parts_of,
)
from tripos.judge.features import Feature
from tripos.judge.languages import english, is_unspaced, language_of
from tripos.judge.parse.tree import (
    Node,
    Number,
    Quantity,
    Symbol,
    as_integer,
    call,
    integer,
    is_call,
    walk,
)
from tripos.judge.parse.units import is_unit, measure

_POWER = re.compile(r"\^-?\d")


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Quantity) or isinstance(expected, Quantity)):
        return None
    match = _quantities(given, expected, context)
    ours, theirs = _words(given), _words(expected)
    described = _describing(given, context.asked) | _describing(expected, context.asked)
    unread = [w for w in (ours ^ theirs) - described if not _is_harmless(w, context.asked)]
    if unread and (match is not Match.DIFFERENT or _may_be_scaled(given, expected, context)):
        return Match.UNSURE
    powers = [_POWER.findall(parts_of(node)[1]) for node in (given, expected)]
    if all(powers) and powers[0] != powers[1] and not measure(parts_of(given)[1]):
        return Match.DIFFERENT  # square units and cubic units
    if _nouns(ours - theirs) and _nouns(theirs - ours) and not _nouns(ours & theirs):
        return min(match, Match.UNSURE)  # 12 cats and 12 dogs
    return match


def key(node: Node, context: Context) -> str | None:
    return context.key(node.value) if isinstance(node, Quantity) else None


def _words(node: Node) -> set[str]:
    said = f"{node.unit} {node.remark}" if isinstance(node, Quantity) else ""
    return {word for word in said.split() if word[0].isalpha()}


def _describing(node: Node, asked: Asked) -> set[str]:
    """The words that only say what is counted: "blue marbles", "of water", "1 apple"."""
    if not (isinstance(node, Quantity) and node.unit.isascii() and asked.language.is_english):
        return set()
    words = node.unit.split()
    if node.value == integer(1) and len(words) == 1:
        return set(words)
    if len(words) == 2 and words[1].endswith("s") and not is_unit(words[1]):
        return {words[0]}
    return set(words[2:]) if len(words) > 2 and words[1] in ("of", "as") else set()


def _is_harmless(word: str, asked: Asked) -> bool:
    """Whether it is known to leave the value as it is, unlike a word for "million"."""
    lower, problem = word.lower(), asked.text.lower()
    harmless = language_of(word, asked.language).harmless
    if is_unit(word) or (len(word) == 1 and word.isascii()) or harmless.spell(lower):
        return True
    if is_unspaced(word):
        return (
            all(sign in problem or sign in harmless.words for sign in word)
            or word in harmless.words
        )
    is_plural = asked.language.is_english and word.isascii() and lower.endswith("s")
    stem = lower[: max(3, len(lower) - 3)]
    return is_plural or bool(re.search(rf"(?<![a-z]){re.escape(stem)}", problem))


def _nouns(words: set[str]) -> set[str]:
    stems = {
        word.lower().removesuffix("s") for word in words if word.isascii() and not is_unit(word)
    }
    return stems - english().harmless.words


def _may_be_scaled(given: Node, expected: Node, context: Context) -> bool:
    """Whether a word that we do not know could be the power of ten between them."""
    ratio = real(call("div", parts_of(given)[0], parts_of(expected)[0]), context)
    return bool(ratio) and any(ratio == Fraction(10) ** power for power in range(-12, 13))


def _scaled(value: Node, factor: Fraction) -> Node:
    """A decimal stays one, and so may be a rounding, where only its point moves."""
    shift = round(math.log10(factor.numerator) - math.log10(factor.denominator))
    if isinstance(value, Number) and value.places is not None and factor == Fraction(10) ** shift:
        return Number(value.value * factor, value.places - shift)
    return call("mul", value, Number(factor))


def _quantities(given: Node, expected: Node, context: Context) -> Match:
    (value, unit), (target, target_unit) = parts_of(given), parts_of(expected)
    asked = context.asked
    if unit != target_unit and "%" in (unit, target_unit):
        return _percentages(given, expected, context)
    if unit != target_unit and "°" in (unit, target_unit):
        other, other_unit = (target, target_unit) if unit == "°" else (value, unit)
        if measure(other_unit):
            return Match.DIFFERENT
        if other_unit.startswith("rad") or any(map(_gives_radians, walk(other))):
            degrees = call("div", call("mul", other, integer(180)), Symbol("pi"))
            if unit == "°" and isinstance(target, Number):  # a decimal of radians may be rounded
                return context.compare(call("degree", value), target)
            match = (
                context.compare(value, degrees) if unit == "°" else context.compare(degrees, target)
            )
            if match is Match.SAME and asked.has(
                Feature.RADIANS if unit == "°" else Feature.DEGREES
            ):
                return context.wrong_form("the angle is not in the unit that the problem asks for")
            return match
        if unit == "°" and asked.has(Feature.RADIANS):
            return Match.DIFFERENT
    words, target_words = set(unit.lower().split()), set(target_unit.lower().split())
    for opposites in map(str.split, english().opposites.phrases):
        ours, theirs = words.intersection(opposites), target_words.intersection(opposites)
        if ours and theirs and ours != theirs:
            return Match.DIFFERENT
    measured = measure(unit)
    wanted = measure(target_unit) if target_unit or not measured else asked.unit
    if measured and wanted and measured != wanted:
        if measured.dimensions == wanted.dimensions:
            return context.compare(_scaled(value, measured.size / wanted.size), target)
        if target_unit:
            return Match.DIFFERENT
    match = context.compare(value, target)
    in_cents = [bool(re.match("cents?\\b", text)) for text in (unit, target_unit)]
    if match is Match.DIFFERENT and any(in_cents) and not (measured and wanted):
        factor = Number(Fraction(1, 100) if in_cents[0] else Fraction(100))
        if isinstance(cash := target if in_cents[0] else value, Number) and cash.places == 2:
            return equal(call("mul", value, factor), target, context)
    return match


def _gives_radians(node: Node) -> bool:
    return node == Symbol("pi") or is_call(node, "asin", "acos", "atan", "acot")


def _percentages(given: Node, expected: Node, context: Context) -> Match:
    """One side has the sign. The other is the same number of percent, or the same share."""
    (value, unit), (target, target_unit) = parts_of(given), parts_of(expected)
    if measure(unit) or measure(target_unit):
        return Match.DIFFERENT
    asked = context.asked
    if unit == "%":
        share = context.compare(call("percent", value), target)
        if asked.text and asked.language.is_english and not asked.has(Feature.ABOUT_PERCENT):
            return share
        if asked.has(Feature.PERCENT) and as_integer(target) is not None:
            return context.compare(value, target)
        if asked.has(Feature.SHARE):
            return share
    else:
        share = context.compare(value, call("percent", target))
    return max(share, context.compare(value, target))


KIND = Kind(compare, key)
