"""Sets of real numbers, however they are written: intervals, unions, inequalities."""

from tripos.judge import limits
from tripos.judge.compare.lines import (
    Edge,
    Region,
    complement,
    covered,
    half_line,
    names_a_region,
    region,
)
from tripos.judge.compare.match import Context, Kind, Match, in_order
from tripos.judge.compare.shapes import value_of
from tripos.judge.features import Feature
from tripos.judge.parse.tree import Group, Node, Symbol, as_integer, walk


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (names_a_region(given) or names_a_region(expected)):
        return None
    ours, theirs = (region(_unnamed(node), context) for node in (given, expected))
    if ours is None or theirs is None:
        return None
    if context.asked.tells_apart(ours[1], theirs[1]):
        return Match.DIFFERENT

    def same(first: Edge, second: Edge) -> Match:
        if first.side != second.side:
            return Match.DIFFERENT
        return context.compare(first.node, second.node)

    asked, (answer, reference) = context.asked, (ours[0], theirs[0])
    pairs = [(answer, reference)]
    # Either side may leave out the bound that the problem itself sets.
    for domain in map(half_line, asked.signs_of(ours[1] or theirs[1])):
        pairs += [(_within(answer, domain), _within(reference, domain))]
    for first, second in pairs:
        if (match := in_order(first, second, same)) is not Match.DIFFERENT:
            return match
        edges = first + second
        is_countable = len(edges) < limits.ITEMS and all(map(_is_whole, edges))
        if is_countable and asked.has(Feature.INTEGERS) and _integers(first) == _integers(second):
            return Match.SAME
    return Match.DIFFERENT


def _within(edges: Region, domain: Region) -> Region:
    """Only an end that was left open is closed, so that -1 < t < 3 is still not 0 < t < 3."""
    is_open = any(e in edges for e in complement(domain) if Symbol("infinity") in walk(e.node))
    return covered([edges, domain], 2) if is_open else edges


def key(node: Node, context: Context) -> str | None:
    is_pair = isinstance(node, Group) and node.kind in ("()", "[]") and len(node.items) == 2
    found = (is_pair or names_a_region(node)) and region(node, context)
    return "".join(f"{edge.side}|{context.key(edge.node)}" for edge in found[0]) if found else None


def _unnamed(node: Node) -> Node:
    value = value_of(node)
    return value if isinstance(value, Group) else node


def _is_whole(edge: Edge) -> bool:
    return as_integer(edge.node) is not None or Symbol("infinity") in walk(edge.node)


def _integers(edges: Region) -> set[object]:
    """Where runs of integers begin and end: `n > 1` as `n >= 2`, and `2, 3` as `2 <= n <= 3`."""
    cuts: set[object] = set()
    for edge in edges:
        cuts ^= {edge.position + edge.side}
    return cuts


KIND = Kind(compare, key)
