"""Numbers and formulas: whatever no other kind has taken."""

from itertools import permutations

from tripos.judge.compare.equality import equal
from tripos.judge.compare.keys import exact_key, values_key
from tripos.judge.compare.match import Context, Kind, Match, best
from tripos.judge.compare.rounding import rounded
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Node,
    Number,
    Symbol,
    is_call,
    substitute,
    variables,
    walk,
)

_SPECIAL = ("Gamma()", "zeta()", "phi()", "sigma()", "tau()", "B()", "W()")
"""Functions with a meaning of their own, which we cannot work out."""
_ARBITRARY = tuple("abcdkABCDK")
"""The letters by which arbitrary constants are known."""


def compare(given: Node, expected: Node, context: Context) -> Match:
    match = equal(given, expected, context)
    if match is not Match.DIFFERENT:
        return match
    if any(is_call(part, *_SPECIAL) for side in (given, expected) for part in walk(side)):
        return Match.UNSURE
    if variables(given) or variables(expected):
        return _renamed(given, expected, context)
    return rounded(given, expected, context)


def key(node: Node, context: Context) -> str:
    return exact_key(node.value) if isinstance(node, Number) else values_key(node, context)


def _renamed(given: Node, expected: Node, context: Context) -> Match:
    """A letter may have any name only where it ranges over something: where an answer says so, or
    where it is an arbitrary constant."""
    ours, theirs = variables(given), variables(expected)
    old, new = (sorted(_renamable(names, context)) for names in (ours, theirs))
    if not 0 < len(old) == len(new) < 5 or isinstance(given, Symbol):
        return Match.DIFFERENT
    renamings = (dict(zip(old, map(Symbol, order), strict=True)) for order in permutations(new))
    match = best(equal(substitute(given, dict(names)), expected, context) for names in renamings)
    if all(map(context.is_parameter, old)) or all(map(context.is_parameter, new)):
        return match
    stems = {name.partition("_")[0] for name in old + new}
    is_numbered = all("_" in name for name in old) or all("_" in name for name in new)
    is_solution = context.arguments or context.asked.has(Feature.ABOUT_DIFFERENTIAL_EQUATION)
    if stems <= set(_ARBITRARY) and (is_solution or (is_numbered and stems & set("cC"))):
        return match
    if stems == {"c", "C"}:
        return match
    # Nothing says that the n of `2n + 1` may be called k, and nothing that it may not.
    return min(match, Match.UNSURE) if context.asked.text and old != new else Match.DIFFERENT


def _renamable(names: set[str], context: Context) -> list[str]:
    """The letters to which neither the problem nor a function's name gives a meaning."""
    return [
        name
        for name in names - context.arguments
        if not context.asked.uses_variable(name)
        and (
            context.is_parameter(name)
            or name.partition("_")[0] in (*_ARBITRARY, "l", "m", "n")
            or len(context.ranging) == len(names) > 0
        )
    ]


KIND = Kind(compare, key)
