"""Whether two formulas are equal, by their values at chosen points."""

from fractions import Fraction
from itertools import cycle

from tripos.judge import limits
from tripos.judge.compare.match import Context, Match
from tripos.judge.evaluated import is_number
from tripos.judge.parse.tree import Call, Node, Number, Symbol, is_call, variables, walk
from tripos.judge.values.arithmetic import BASE_BITS, NotAFormula, Undefined
from tripos.judge.values.evaluate import Evaluator, Point
from tripos.judge.values.modular import PRIMES, Remainders
from tripos.judge.values.operators import COUNTING
from tripos.judge.values.points import near_breaks, points

_LARGE = 200
"""With a larger exponent, remainders are quicker than values."""


def equal(given: Node, expected: Node, context: Context) -> Match:
    if isinstance(given, Number) and isinstance(expected, Number):
        return Match.of(given.value == expected.value)
    is_large = any(map(_is_large_power, (*walk(given), *walk(expected))))
    if is_large and (match := _by_remainders(given, expected, context)) is not Match.UNSURE:
        return match
    result = None
    for point in points(given, expected):
        try:
            match = _equal_at(given, expected, point, context)
        except Undefined:
            continue
        except NotAFormula:
            return Match.UNSURE
        if match is not Match.SAME:
            elides = "..." in variables(given) | variables(expected)
            return Match.UNSURE if elides else match
        result = match
    if result is None or _part_ways(given, expected, context):
        return Match.DIFFERENT
    return result


def _is_large_power(node: Node) -> bool:
    if not (isinstance(node, Call) and node.name == "pow"):
        return False
    return any(
        (isinstance(n, Number) and n.value > _LARGE) or is_call(n, "pow")
        for n in walk(node.items[-1])
    )


def _by_remainders(given: Node, expected: Node, context: Context) -> Match:
    found = []
    for point, prime in zip(cycle(list(points(given, expected))), 2 * PRIMES):
        remainders = Remainders(point, prime, context.allowance)
        try:
            if remainders.of(given) != remainders.of(expected):
                return Match.DIFFERENT if remainders.is_exact else Match.UNSURE
        except Undefined:
            continue
        except NotAFormula:
            break
        found.append(prime)
    return Match.SAME if len(found) > 1 else Match.UNSURE


def _part_ways(given: Node, expected: Node, context: Context) -> bool:
    """Far out a value may be too large to work out, which says nothing either way."""
    for point in near_breaks(given, expected, context.allowance):
        try:
            if _equal_at(given, expected, point, context) is Match.DIFFERENT:
                return True
        except (Undefined, NotAFormula):
            continue
        except limits.TooLarge:
            context.allowance.spend(0)
    return False


def _equal_at(given: Node, expected: Node, point: Point, context: Context) -> Match:
    evaluator = Evaluator(point, context.allowance)
    same = evaluator.agree(given, expected)
    # Enough digits that the smallest term still shows beside the largest.
    needed = BASE_BITS - 64 + 2 * evaluator.span
    if evaluator.rounded and needed > BASE_BITS:
        if needed <= limits.PRECISION_BITS:
            # A difference of two large terms loses as many bits as they have.
            spare = evaluator.span + 64
            finer = Evaluator(point, context.allowance, needed + spare)
            same = finer.agree(given, expected, spare)
        elif same or not (is_number(given) or is_number(expected)):
            return Match.UNSURE
    if not same and evaluator.stood_in and not (_is_plain(given) or _is_plain(expected)):
        return Match.UNSURE
    return Match.of(same)


def _is_plain(node: Node) -> bool:
    return not any(is_call(part, "pow", *COUNTING) for part in walk(node))


def real(node: Node, context: Context) -> Fraction | None:
    """The value of a real constant, to many digits."""
    if variables(node) or Symbol("infinity") in walk(node):
        return None
    evaluator = Evaluator(next(points()), context.allowance)
    try:
        value = evaluator.rational(evaluator.value(node))
    except (Undefined, NotAFormula):
        return None
    return None if evaluator.stood_in else value
