"""Points, vectors and matrices, whose parts come in order."""

from tripos.judge.compare.equality import real
from tripos.judge.compare.lines import names_a_region
from tripos.judge.compare.match import Context, Kind, Match, in_order
from tripos.judge.compare.shapes import is_tuple
from tripos.judge.features import Feature
from tripos.judge.parse.tree import Call, Group, Matrix, Node, integer, substitute, variables


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Group | Matrix) or isinstance(expected, Group | Matrix)):
        return None
    return _containers(_as_point(given, expected), _as_point(expected, given), context)


def key(node: Node, context: Context) -> str | None:
    if not isinstance(node, Group | Matrix):
        return None
    shape = node.kind if isinstance(node, Group) else "()" if node.columns == 1 else node.columns
    return f"{shape}<{', '.join(map(context.key, node.items))}>"


def _descends(pair: Group, context: Context) -> bool:
    """Then it is no interval, whatever its brackets."""
    low, high = real(pair.items[0], context), real(pair.items[-1], context)
    return low is not None and high is not None and low > high


def _as_point(node: Node, other: Node) -> Node:
    """Beside a tuple, `P(1, 2)` is a point, and `i + 2j` a vector."""
    if not (isinstance(other, Group | Matrix) and is_tuple(other) and isinstance(node, Call)):
        return node
    if node.name[0].isupper() and node.name.endswith("()"):
        return Group("()", node.items)
    axes = "ijk"[: len(other.items)]
    if not variables(node) or not variables(node) <= set(axes):
        return node
    units = ({axis: integer(axis == along) for axis in axes} for along in axes)
    return Group("()", tuple(substitute(node, dict(unit)) for unit in units))


def _containers(given: Node, expected: Node, context: Context) -> Match:
    if not (isinstance(given, Group | Matrix) and isinstance(expected, Group | Matrix)):
        with_parameter = variables(given) and variables(expected)
        is_set = names_a_region(given) or names_a_region(expected)
        return Match.UNSURE if is_set and with_parameter else Match.DIFFERENT
    if isinstance(given, Group) and isinstance(expected, Group):
        is_point = (
            len(given.items) != 2
            or context.asked.has(Feature.POINT, Feature.IN_TURN)
            or _descends(expected, context)
        )
        alike = given.kind == expected.kind or (is_tuple(given) and is_tuple(expected) and is_point)
    elif isinstance(given, Matrix) and isinstance(expected, Matrix):
        alike = given.columns == expected.columns or (is_tuple(given) and is_tuple(expected))
    else:
        alike = is_tuple(given) and is_tuple(expected)
    if not alike:
        return Match.DIFFERENT
    return in_order(given.items, expected.items, context.compare)


KIND = Kind(compare, key)
