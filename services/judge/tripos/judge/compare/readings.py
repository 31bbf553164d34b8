"""Compares two answers in each way that they can be read, and then their form."""

from fractions import Fraction

from tripos.judge.compare import form
from tripos.judge.compare.equality import real
from tripos.judge.compare.match import Context, Match
from tripos.judge.compare.shapes import is_equation, simplified
from tripos.judge.parse.readings import Answer
from tripos.judge.parse.tree import (
    Node,
    Number,
    Numeral,
    Quantity,
    Relation,
    Symbol,
    is_applied,
    is_call,
    walk,
)


def readings(given: Answer, expected: Answer, context: Context) -> Match:
    may_be_near = context.tolerance or context.margin or given.normal.endswith("0")
    if given.normal.isdecimal() and expected.normal.isdecimal():
        is_same = given.readings == expected.readings
        if is_same or not may_be_near:
            return Match.of(is_same)
    # A less likely reading counts only where it makes the two equal. Where commas mark decimals,
    # models write either style, and so a rounding counts as well.
    enough = Match.ROUNDED if context.asked.language.decimal_comma else Match.SAME
    found = Match.DIFFERENT
    for n, ours in enumerate(simplified(tree, context) for tree in given.readings):
        for m, theirs in enumerate(simplified(tree, context) for tree in expected.readings):
            match = context.compare(ours, theirs)
            if match >= Match.ROUNDED and (fault := form.objection(ours, theirs, context)):
                match = context.wrong_form(fault)
            if match >= Match.ROUNDED and _contradicts_itself(ours, context):
                match = Match.UNSURE
            if n == m == 0 or match >= enough:
                found = max(found, match)
    return (
        min(found, Match.UNSURE)
        if max(len(context.domains - {""}), len(context.starts)) > 1
        else found
    )


def _contradicts_itself(node: Node, context: Context) -> bool:
    """As `3 + 3 = 7` does, whose last number is therefore not all that it says."""
    if not (isinstance(node, Relation) and is_equation(node)):
        return False
    parts = list(walk(node))
    if any(isinstance(part, Quantity | Numeral) or is_call(part, "residue") for part in parts):
        return False
    # A first e or i is the name of an unknown, such as an eccentricity.
    steps = node.items[1:] if node.items[0] in (Symbol("e"), Symbol("i")) else node.items
    worked = (item for item in steps if not any(map(is_applied, walk(item))))
    values = [value for item in worked if (value := real(item, context)) is not None]
    has_decimals = any(isinstance(part, Number) and part.places for part in parts)
    slack = Fraction(1, 50 if has_decimals else 10**40)
    return any(abs(value - values[-1]) > slack * abs(value) for value in values)
