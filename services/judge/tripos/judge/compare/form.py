"""The form that a problem requires of an answer whose value is right."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tripos.judge.compare.match import Context
from tripos.judge.compare.shapes import name_of, value_of
from tripos.judge.echo import hands_back
from tripos.judge.evaluated import has_brackets, is_evaluated
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Clock,
    Node,
    Number,
    Quantity,
    Relation,
    as_integer,
    variables,
    walk,
)

_HANDED_BACK = "it only repeats the expression in the problem"


class _Form(NamedTuple):
    feature: Feature
    lacks: Callable[[Node], bool]
    objection: str


def objection(given: Node, expected: Node, context: Context) -> str | None:
    """Completes "It has the right value, but". Only what the reference itself does is demanded."""
    asked = context.asked
    are_statements = all(isinstance(n, Relation) and not name_of(n) for n in (given, expected))
    if are_statements and hands_back(given, expected, asked):
        return _HANDED_BACK
    given, expected = _core(given), _core(expected)
    if given == expected:
        return None
    for form in _FORMS:
        if form.lacks(given) and not form.lacks(expected) and asked.has(form.feature):
            return form.objection
    if _count_factors(given) < _count_factors(expected) and asked.has(Feature.FACTORED):
        return "it is not fully factored"
    is_long = len(list(walk(given))) > 2 * len(list(walk(expected))) + 2
    if is_long and any(_calls(given, "sin", "cos", "tan", "log")) and asked.has(Feature.SIMPLIFIED):
        return "it is not simplified"
    if hands_back(given, expected, asked):
        return _HANDED_BACK
    if context.evaluated and not is_evaluated(given, expected, question_known=bool(asked.text)):
        return "it is not worked out"
    return None


def _core(node: Node) -> Node:
    node = value_of(node)
    return node.value if isinstance(node, Quantity) else node


def _calls(node: Node, *names: str) -> Iterator[Call]:
    return (part for part in walk(node) if isinstance(part, Call) and part.name in names)


def _is_unreduced(node: Node) -> bool:
    if isinstance(node, Clock):
        return math.gcd(*node.parts) > 1
    for fraction in _calls(node, "div", "ratio"):
        terms = [as_integer(part) for part in fraction.items]
        if None not in terms and math.gcd(*(term or 0 for term in terms)) > 1:
            return True
    return False


def _count_factors(node: Node) -> int:
    """Factors that hold a variable; for a number, the factors that are written."""
    if not variables(node):
        return (
            sum(map(_count_numbers, node.items))
            if isinstance(node, Call) and node.name == "mul"
            else 0
        )
    match node:
        case Call("mul" | "neg", items):
            return sum(_count_factors(item) for item in items if variables(item))
        case Call("pow", (base, exponent)):
            return _count_factors(base) * (as_integer(exponent) or 1)
    return 1


def _count_numbers(node: Node) -> int:
    return (as_integer(node.items[1]) or 1) if isinstance(node, Call) and node.name == "pow" else 1


def _is_mixed(node: Node) -> bool:
    return any(_calls(node, "mixed"))


def _root_below(node: Node) -> bool:
    return any(any(_calls(fraction.items[-1], "root")) for fraction in _calls(node, "div"))


def _square_under_root(node: Node) -> bool:
    for root in _calls(node, "root"):
        radicand, index = as_integer(root.items[0]), as_integer(root.items[-1])
        if radicand and index in (2, 3) and any(radicand % n**index == 0 for n in range(2, 100)):
            return True
    return False


def _is_scientific(node: Node) -> bool:
    match node:
        case Call("neg", (inner,)):
            return _is_scientific(inner)
        case Call("mul", (Number(mantissa), Call("pow", (ten, _)))):
            return as_integer(ten) == 10 and 1 <= mantissa < 10
    return False


_FORMS = (
    _Form(Feature.REDUCED, _is_unreduced, "it is not in lowest terms"),
    _Form(Feature.EXPANDED, has_brackets, "it is not expanded"),
    _Form(Feature.MIXED, lambda node: not _is_mixed(node), "it is not a mixed number"),
    _Form(Feature.IMPROPER, _is_mixed, "it is not an improper fraction"),
    _Form(Feature.RATIONAL_DENOMINATOR, _root_below, "its denominator is not rational"),
    _Form(Feature.SIMPLE_RADICAL, _square_under_root, "its radical is not simplified"),
    _Form(
        Feature.SCIENTIFIC,
        lambda node: not _is_scientific(node),
        "it is not in scientific notation",
    ),
)
