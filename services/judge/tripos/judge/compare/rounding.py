"""When a decimal may stand for a value that it does not equal."""

import math
from fractions import Fraction

from tripos.judge.asked import Asked
from tripos.judge.compare.equality import real
from tripos.judge.compare.match import Context, Match
from tripos.judge.features import Feature
from tripos.judge.parse.tree import Call, Node, Number, Symbol, as_integer, call, substitute, walk

_FLOAT_DIGITS = 14
"""A decimal this long was printed by a program, and its last digits are noise."""
_DRIFT = 30
"""How far rounding along the way may move a result, in units of its last place."""


def rounded(given: Node, expected: Node, context: Context) -> Match:
    """For two formulas that are known not to be equal."""
    if (context.tolerance or context.margin) and _is_close(given, expected, context):
        return Match.CLOSE
    asked, own, theirs = context.asked, _places(given), _places(expected)
    is_asked = asked.places is not None or asked.figures or asked.declared.kind == "number"
    if own is None and theirs is None and not is_asked:
        return _by_parts(given, expected, context)
    value, target = real(given, context), real(expected, context)
    if value is None or target is None:
        return _by_parts(given, expected, context)
    if own is not None and _digits(value, own) >= _FLOAT_DIGITS:
        noisy = len(str(abs(value.numerator) % 10**40).rstrip("0")) >= _FLOAT_DIGITS - 2
        if noisy and abs(value - target) <= min(abs(target) / 10**12, Fraction(1, 10**4)):
            return Match.ROUNDED
    if asked.declared.kind == "integer" and _is_whole(expected):
        return Match.DIFFERENT
    if (match := _as_declared(value, target, expected, asked)) is not None:
        return match
    if (match := _as_asked(value, own, target, theirs, context)) is not None:
        return match
    if _is_whole(given) and theirs and abs(value) >= 100 and asked.has(Feature.COUNT):
        return Match.ROUNDED if _rounds(target, value, 0) else Match.DIFFERENT  # of 5242.88 germs
    if own is not None and _rounds(target, value, own):
        is_whole = target.denominator == 1 or (value.denominator == 1 and own < 2)
        enough = _digits(value, own) >= (3 if is_whole else 2)
        return Match.ROUNDED if enough and (own < 0 or not is_whole) else Match.DIFFERENT
    return Match.DIFFERENT if theirs is None else _reference_rounds(value, own, target, theirs)


def _is_close(given: Node, expected: Node, context: Context) -> bool:
    """By absolute values, so that complex numbers are compared too."""
    error = real(call("abs", call("add", given, call("neg", expected))), context)
    size = real(call("abs", expected), context)
    if error is None or size is None:
        return False
    return error <= max(context.tolerance * size, context.margin)


def _as_declared(value: Fraction, target: Fraction, expected: Node, asked: Asked) -> Match | None:
    """The reference is declared to be a rounding, to some places or to those that it shows."""
    if (places := asked.declared.places) is not None:
        return (
            Match.AS_ASKED if _round(value, places) == _round(target, places) else Match.DIFFERENT
        )
    if asked.declared.kind != "number" or not target:
        return None
    theirs = _places(expected)
    if theirs is None and _is_scientific(expected):
        theirs = next((n for n in range(-60, 60) if _round(target, n) == target), None)
    if theirs is not None and _rounds(value, target, theirs):
        return Match.AS_ASKED
    return Match.UNSURE if target.denominator == 1 and _rounds(value, target, 0) else None


def _as_asked(
    value: Fraction, own: int | None, target: Fraction, theirs: int | None, context: Context
) -> Match | None:
    """The problem says how to round. Its reference may be rounded so, or less, or further."""
    places, figures = context.asked.places, context.asked.figures
    if places is None and figures and target:
        places = figures - 1 - _magnitude(target)
    if places is None:
        return None
    if _round(value, places) == value and _rounds(target, value, places):
        return Match.AS_ASKED
    if theirs is not None and own is not None and theirs < own <= places:
        is_rounding = _rounds(value, target, theirs) and not _looks_exact(target, theirs)
        if is_rounding and _digits(target, theirs) > 2:
            return Match.AS_ASKED
    if context.asked.places is None:
        return None
    if (
        _rounds(value, target, places)
        and _round(target, places) == target
        and value.denominator > 1
    ):
        return context.wrong_form("it is not rounded as the problem asks")
    return Match.DIFFERENT


def _reference_rounds(value: Fraction, own: int | None, target: Fraction, places: int) -> Match:
    """The reference is the decimal, which may have been rounded or cut off.

    `own` is the places of the answer, if it is a decimal too.
    """
    digits = _digits(target, places)
    excess = (value - target) * (1 if target > 0 else -1) * Fraction(10) ** places
    # Unlike 1.54, the value of π/2 or of 1.5708 was plainly not meant to stop near there.
    goes_on = value.denominator > 10**9 if own is None else own > places + 1
    looks_exact = _looks_exact(target, places)
    if not _rounds(value, target, places):
        if 0 < excess < 1 and digits > 3 and not looks_exact:
            return Match.ROUNDED if goes_on or digits > 4 else Match.UNSURE
        # Two measurements that were worked out with different roundings along the way.
        is_near = digits > 3 and abs(excess) <= _DRIFT and abs(value - target) * 1000 < abs(target)
        return Match.UNSURE if is_near and own != places and not looks_exact else Match.DIFFERENT
    if digits > 2:
        return Match.UNSURE if looks_exact else Match.ROUNDED
    if digits < 2 or looks_exact:
        return Match.UNSURE if goes_on and own is None else Match.DIFFERENT
    if goes_on or (places != 1 and (places < 0 or 20 % target.denominator)):
        return Match.ROUNDED
    return Match.ROUNDED if own is None and 10**20 % value.denominator else Match.DIFFERENT


def _by_parts(given: Node, expected: Node, context: Context) -> Match:
    """A complex number in decimals is rounded in its real and its imaginary part."""
    places = [part.places for part in walk(given) if isinstance(part, Number) and part.places]
    if not places or Symbol("i") not in walk(given):
        return Match.DIFFERENT
    for sign, divisor in (("add", Number(Fraction(2))), ("neg", call("mul", _TWO, Symbol("i")))):
        parts = []
        for node in (given, expected):
            mirror = substitute(node, {"i": call("neg", Symbol("i"))})
            total = call("add", node, mirror if sign == "add" else call("neg", mirror))
            parts.append(real(call("div", total, divisor), context))
        if parts[0] is None or parts[1] is None or not _rounds(parts[1], parts[0], max(2, *places)):
            return Match.DIFFERENT
    return Match.ROUNDED


_TWO = Number(Fraction(2))


def _is_whole(node: Node) -> bool:
    return as_integer(node) is not None


def _places(node: Node) -> int | None:
    """The place of the last digit, if the node is one decimal: 2 for 3.14, and -4 for 3.1e5."""
    match node:
        case Number():
            return node.places
        case Call("neg", (inner,)):
            return _places(inner)
        case Call("percent", (inner,)) if (places := _places(inner)) is not None:
            return places + 2
        case Call("mul", (Number(places=int(places)), Call("pow", (ten, power)))):
            exponent = as_integer(power)
            if as_integer(ten) == 10 and exponent is not None and abs(exponent) < 10_000:
                return places - exponent
    return None


def _digits(value: Fraction, places: int) -> int:
    """Significant digits."""
    scaled = abs(round(value * Fraction(10) ** places))
    return len(str(min(scaled, 10**30))) if scaled else 0


def _rounds(exact: Fraction, decimal: Fraction, places: int) -> bool:
    return abs(exact - decimal) * Fraction(10) ** places <= Fraction(1, 2)


def _round(value: Fraction, places: int) -> Fraction:
    """Halves go away from zero, as at school."""
    scale = Fraction(10) ** places
    return (1 if value > 0 else -1) * math.floor(abs(value) * scale + Fraction(1, 2)) / scale


def _magnitude(value: Fraction) -> int:
    """The power of ten of its first digit."""
    guess = math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator))
    return next(n for n in (guess + 1, guess, guess - 1) if Fraction(10) ** n <= abs(value))


def _looks_exact(decimal: Fraction, places: int) -> bool:
    """12.5 and 0.375 are likelier to be exact than to be roundings."""
    return places > 0 and 8 % decimal.denominator == 0


def _is_scientific(node: Node) -> bool:
    match node:
        case Call("neg", (inner,)):
            return _is_scientific(inner)
        case Call("mul", (Number(), Call("pow", (ten, _)))):
            return as_integer(ten) == 10
    return isinstance(node, Number) and node.is_scientific
