"""Classes of integers, however they are described: `4k + 1`, `n ≡ 1 (mod 4)`, "odd"."""

import math
import re

from tripos.judge.compare.equality import equal, real
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import (
    is_name,
    members,
    value_of,
)
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Relation,
    Words,
    as_integer,
    integer,
    substitute,
    variables,
    walk,
)

_Class = tuple[int, int]
"""A remainder and its modulus."""

_ANY = r"(?:(?:all|any|every|an|the|those|positive|integers?|numbers?|[a-z]|that|are|is)\b ?)*"
_DESCRIBED = re.compile(
    rf"{_ANY}(?:(?P<parity>odd|even)\b|(?:multiples? of|divisible by) (?P<divisor>\d{{1,3}})"
    rf"|congruent to (?P<remainder>\d{{1,3}})(?: mod (?P<modulus>\d{{1,3}}))?) ?{_ANY}"
)


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    """None unless both are such classes, and they are not both formulas."""
    if not any(
        isinstance(part, Words) or _is_residue(part)
        for node in (given, expected)
        for part in walk(node)
    ):
        return None
    if any(isinstance(n, Relation) and not is_name(n.items[0]) for n in (given, expected)):
        return None  # x^2 ≡ 3 (mod 7) is no class of x
    sides = [[value_of(item) for item in members(node)] for node in (given, expected)]
    described = (isinstance(item, Words) or _is_residue(item) for side in sides for item in side)
    if not any(described):
        return None
    ours, theirs = (_classes(side, context) for side in sides)
    if not ours or not theirs or (period := math.lcm(*(m for _, m in ours + theirs))) > 1000:
        return _as_values(given, expected, context)
    covered = [{n for r, m in side for n in range(r % m, period, m)} for side in (ours, theirs)]
    return Match.of(covered[0] == covered[1])


def key(node: Node, context: Context) -> str | None:
    items = [value_of(item) for item in members(node)]
    classes = _classes(items, context) if any(map(_is_residue, items)) else None
    return " ".join(sorted(f"{r % m} mod {m}" for r, m in classes)) if classes else None


def _as_values(given: Node, expected: Node, context: Context) -> Match | None:
    """`3 (mod 7)` beside 3, or beside a class with a modulus that is large or a formula."""
    if any(isinstance(node, Relation | Group | Words) for node in (given, expected)):
        return None
    classes = [node for node in (given, expected) if isinstance(node, Call) and _is_residue(node)]
    match = equal(given, expected, context)
    if not classes:
        return None
    if len(classes) == 2:
        return min(match, equal(classes[0].items[1], classes[1].items[1], context))
    if variables(classes[0].items[0]):  # an operation, as in n mod 100
        return match
    bare = [classes[0].items[0] if node in classes else node for node in (given, expected)]
    return max(match, equal(bare[0], bare[1], context))


def _is_residue(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "residue"


def _classes(items: list[Node], context: Context) -> list[_Class] | None:
    """In "2 or 3 (mod 4)" the last modulus is everyone's."""
    found: list[_Class] = []
    modulus = 0
    for item in reversed(items[:20]):
        remainder, modulus = _class(item, modulus, context)
        if modulus < 2:
            return None
        found.append((remainder, modulus))
        modulus = modulus if _is_residue(item) or as_integer(item) is not None else 0
    return found


def _class(node: Node, modulus: int, context: Context) -> _Class:
    if isinstance(node, Words):
        said = _DESCRIBED.fullmatch(node.text.lower()) if len(node.text) < 60 else None
        if not said:
            return 0, 0
        if said["parity"]:
            return int(said["parity"] == "odd"), 2
        return int(said["remainder"] or 0), int(said["divisor"] or said["modulus"] or modulus)
    if isinstance(node, Call) and node.name == "residue":
        remainder, stated = map(as_integer, node.items)
        return (0, 0) if remainder is None else (remainder, stated or 0)
    if (remainder := as_integer(node)) is not None:
        return remainder, modulus
    names = variables(node)
    if len(names) != 1 or context.asked.uses_variable(name := names.pop()):
        return 0, 0
    values = [real(substitute(node, {name: integer(n)}), context) for n in range(3)]
    first, second, third = (int(v) if v is not None and v.denominator == 1 else 0 for v in values)
    return first, second - first if third - second == second - first else 0


KIND = Kind(compare, key)
