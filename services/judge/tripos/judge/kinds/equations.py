"""An equation may only name a value, as `x = 5` does, or be the answer itself."""

from fractions import Fraction

from tripos.judge.compare.equality import equal
from tripos.judge.compare.keys import exact_key, sampled
from tripos.judge.compare.match import Context, Kind, Match, in_any_order
from tripos.judge.compare.shapes import as_tuples, is_equation, is_name, is_tuple, name_of, value_of
from tripos.judge.echo import mentions
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Node,
    Relation,
    Symbol,
    Words,
    as_integer,
    call,
    integer,
    is_call,
    substitute,
    variables,
    walk,
)
from tripos.judge.values.arithmetic import NotAFormula, Undefined
from tripos.judge.values.evaluate import Evaluator
from tripos.judge.values.points import points

_Comparison = tuple[str, Node]
"""A sign, and the difference that it compares with zero."""


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Relation) or isinstance(expected, Relation)):
        return None
    if isinstance(given, Relation) and isinstance(expected, Relation):
        if is_equation(given) and is_equation(expected) and not _is_system(expected, context):
            return _equations(given, expected, context)
        if (
            given.signs == expected.signs
            and isinstance(label := expected.items[0], Symbol)
            and " " in label.name
        ):
            return context.compare(
                given.items[-1], expected.items[-1]
            )  # as in "the sum is less than 0"
        match = _relations(given, expected, context)
        return max(match, Match.UNSURE) if is_equation(given) and is_equation(expected) else match
    relation, other = (given, expected) if isinstance(given, Relation) else (expected, given)
    assert isinstance(relation, Relation)
    if relation.signs == ("in",) and isinstance(other, Words):
        member_of = relation.items[1]
        return (
            context.compare(member_of, other)
            if relation is given
            else context.compare(other, member_of)
        )
    if not is_equation(relation):
        return Match.UNSURE if isinstance(other, Words) or variables(other) else Match.DIFFERENT
    if is_tuple(other) and (rows := as_tuples([relation], context)):
        return (
            context.compare(rows[0], expected)
            if relation is given
            else context.compare(given, rows[0])
        )
    is_curve = relation is expected and variables(relation) == {"x", "y"}
    if is_curve and _solves(Relation(("=",), (Symbol("y"), other)), relation, context):
        return Match.SAME
    is_set_to_zero = context.asked.has(Feature.POLYNOMIAL) and relation.items[-1] == integer(0)
    if is_set_to_zero and equal(relation.items[0], other, context) is Match.SAME:
        return Match.SAME
    if not _states_a_value(relation, context, is_reference=relation is expected):
        return Match.UNSURE if isinstance(other, Words) else Match.DIFFERENT
    if (
        is_tuple(other)
        and variables(other)
        and variables(value_of(relation))
        and not is_tuple(value_of(relation))
    ):
        return Match.UNSURE  # a = b may describe the pairs (t, t)
    return context.compare(value_of(given), value_of(expected))


def key(node: Node, context: Context) -> str | None:
    if not (isinstance(node, Relation) and is_equation(node)):
        return None
    left, right = node.items[0], node.items[-1]
    is_curve = left in (Symbol("x"), Symbol("y")) and variables(right)
    if len(node.items) > 2 or not variables(left) or (is_name(left) and not is_curve):
        return context.key(value_of(node))
    # The same for every multiple of the equation.
    values = [value for value, _ in sampled(call("add", left, call("neg", right)), context)]
    if not values[0]:
        raise Undefined
    return "=" + " ".join(exact_key(value / values[0]) for value in values)


def _equations(given: Relation, expected: Relation, context: Context) -> Match:
    ours, theirs = (Relation(("=",), (c.items[0], c.items[-1])) for c in (given, expected))
    (name, value), (their_name, their_value) = ours.items, theirs.items
    if is_name(name) and is_name(their_name):
        if isinstance(name, Call) and isinstance(their_name, Call):
            pairs = list(zip(_arguments(name), _arguments(their_name), strict=False))
            for a, b in pairs:
                if (
                    not (isinstance(a, Symbol) and isinstance(b, Symbol))
                    and equal(a, b, context) is not Match.SAME
                ):
                    # f(x + 1) = x + 2 may define the same function as f(x) = x + 1.
                    return Match.UNSURE if variables(a) or variables(b) else Match.DIFFERENT
            renamed = {
                a.name: b for a, b in pairs if isinstance(a, Symbol) and isinstance(b, Symbol)
            }
            value = substitute(value, dict(renamed))
        if not context.asked.tells_apart(name_of(given), name_of(expected)):
            match = context.compare(value, their_value)
            if match is not Match.DIFFERENT or name == their_name or not variables(value):
                return match
    if name == their_name and (match := context.compare(value, their_value)) is not Match.DIFFERENT:
        return match
    if _solves(ours, theirs, context) or _solves(theirs, ours, context):
        return Match.SAME
    return _relations(ours, theirs, context)


def _is_system(chain: Relation, context: Context) -> bool:
    """As `x/2 = y/3 = z/4` is, where `y = 2(x + 1) = 2x + 2` is one equation and its working."""
    *_, middle, last = chain.items
    is_open = len(chain.items) > 2 and variables(middle) and variables(last)
    return bool(is_open) and equal(middle, last, context) is Match.DIFFERENT


def _arguments(name: Call) -> tuple[Node, ...]:
    """Of `f(x, y)`, or of `f^{-1}(x)`, which is read as a product."""
    if name.name.endswith("()"):
        return name.items
    return name.items[1:] if is_call(name.items[0], "pow") else ()


def _states_a_value(equation: Relation, context: Context, *, is_reference: bool) -> bool:
    """`a + b = 5` may answer "find a + b". `2x = 5` and `x^2 + y^2 = 5` are not the number 5."""
    first, last = equation.items[0], equation.items[-1]
    if is_name(first) or not variables(first) or len(equation.items) > 2:
        return True
    if not is_reference and mentions(context.asked.question, first):
        return True
    if variables(first) & variables(last):
        return equal(first, last, context) is Match.SAME
    if is_tuple(first) or context.asked.has(Feature.EQUATION):
        return False
    if is_reference:
        return not variables(first) & set("xyz") and as_integer(last) != 0
    operators = {part.name for part in walk(first) if isinstance(part, Call)}
    is_polynomial = operators <= {"add", "mul", "neg", "pow"} and not variables(first) & set("fgh")
    return not (is_polynomial and (len(variables(first)) == 1 or as_integer(last) == 0))


def _relations(given: Relation, expected: Relation, context: Context) -> Match:
    def same(ours: _Comparison, theirs: _Comparison) -> Match:
        if ours[0] != theirs[0]:
            return Match.DIFFERENT
        return _proportional(ours[1], theirs[1], context, any_sign=ours[0] in ("=", "!="))

    if {"in", "notin"} & {*given.signs, *expected.signs}:
        return Match.UNSURE
    return in_any_order(_comparisons(given), _comparisons(expected), same)


def _comparisons(chain: Relation) -> list[_Comparison]:
    found: list[_Comparison] = []
    for sign, left, right in zip(chain.signs, chain.items, chain.items[1:], strict=False):
        if sign in (">", ">="):
            sign, left, right = sign.replace(">", "<"), right, left
        found.append((sign, call("add", left, call("neg", right))))
    return found


def _proportional(first: Node, second: Node, context: Context, *, any_sign: bool) -> Match:
    """Whether one is a constant multiple of the other."""
    ratios: list[Fraction] = []
    sample = list(points(first, second))
    for point in sample:
        evaluator = Evaluator(point, context.allowance)
        try:
            ratios.append(evaluator.rational(evaluator.value(call("div", first, second))))
        except Undefined:
            continue
        except NotAFormula:
            return Match.UNSURE
    if len(ratios) < 2:
        return Match.of(len(sample) == 1 and ratios and ratios[0] in (1, -1 if any_sign else 1))
    constant = all(abs(ratio - ratios[0]) * 10**40 <= abs(ratios[0]) for ratio in ratios)
    return Match.of(constant and (ratios[0] > 0 or (any_sign and ratios[0] < 0)))


def _solves(solved: Relation, equation: Relation, context: Context) -> bool:
    """Whether `y = ...` is the one solution of an equation that is linear in y, as xy = 1 is."""
    unknown, value = solved.items
    if not isinstance(unknown, Symbol) or not variables(value) or unknown.name in variables(value):
        return False
    difference = call("add", equation.items[0], call("neg", equation.items[1]))
    at_root, once, twice = (
        substitute(difference, {unknown.name: call("add", value, integer(step))})
        for step in range(3)
    )
    return (
        equal(at_root, integer(0), context) is Match.SAME
        and equal(once, integer(0), context) is Match.DIFFERENT
        and equal(twice, call("mul", integer(2), once), context) is Match.SAME
    )


KIND = Kind(compare, key)
