"""Digits in a stated base."""

from fractions import Fraction

from tripos.judge.compare.equality import equal
from tripos.judge.compare.keys import exact_key
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import parts_of
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Node,
    Number,
    Numeral,
    Symbol,
)


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Numeral) or isinstance(expected, Numeral)):
        return None
    given, expected = parts_of(given)[0], parts_of(expected)[0]
    asked = context.asked
    if asked.text and asked.language.is_english and not asked.has(Feature.ABOUT_BASES):
        return equal(given, expected, context)  # nobody asked for a base, so only the value counts
    if isinstance(given, Numeral) and isinstance(expected, Numeral):
        if given.base == expected.base:
            return Match.of(
                given.digits.rstrip("0") == expected.digits.rstrip("0")
                and equal(given, expected, context) is Match.SAME
            )
    else:
        numeral, other = (given, expected) if isinstance(given, Numeral) else (expected, given)
        if isinstance(numeral, Numeral) and _spelt(other) == numeral.digits.upper():
            bases = context.asked.bases
            return Match.of(numeral is expected or not context.asked.text or numeral.base in bases)
    if equal(given, expected, context) is not Match.SAME:
        return Match.DIFFERENT
    return context.wrong_form("it is written in another base")


def key(node: Node, context: Context) -> str | None:
    """By its digits, since most responses leave the base out."""
    if isinstance(node, Numeral) and node.digits.isdigit():
        return exact_key(Fraction(int(node.digits)))
    return None


def _spelt(node: Node) -> str:
    """The digits of a numeral that came without its base, and so was read as something else."""
    match node:
        case Number(value, places) if value < 10**100:
            digits = str(round(value * Fraction(10) ** (places or 0))).zfill(places or 0)
            return f"{digits[:-places]}.{digits[-places:]}" if places else digits
        case Symbol(name):
            return name.upper()
        case Call("mul", items):
            return "".join(map(_spelt, items))
    return "?"


KIND = Kind(compare, key)
