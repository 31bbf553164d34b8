"""Sets of real numbers as cuts of the line, from intervals, unions or inequalities."""

from fractions import Fraction
from typing import NamedTuple

from tripos.judge.compare.match import Context
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Quantity,
    Relation,
    Symbol,
    call,
    integer,
    is_applied,
    is_call,
    variables,
    walk,
)
from tripos.judge.values.arithmetic import NotAFormula, Undefined
from tripos.judge.values.evaluate import Evaluator
from tripos.judge.values.points import points

_INFINITY = Symbol("infinity")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Edge(NamedTuple):
    """A cut of the real line, just below (`side` 0) or just above (1) a number."""

    position: Fraction | float
    side: int
    node: Node

    @property
    def key(self) -> tuple[Fraction | float, int]:
        return self.position, self.side


Region = list[Edge]
"""The cuts at which the set begins and ends, in order."""

_BOTTOM = Edge(float("-inf"), 1, call("neg", _INFINITY))
_TOP = Edge(float("inf"), 0, _INFINITY)


class _NotARegion(Exception):
    pass


def names_a_region(node: Node) -> bool:
    """Whether it can be nothing else, as `(1, 2)` can be a point."""
    if isinstance(node, Relation):
        return not set(node.signs) <= {"=", "≈"}
    if isinstance(node, Group):
        if node.bare:
            return any(map(names_a_region, node.items))
        return node.kind in ("(]", "[)") or (len(node.items) == 2 and _INFINITY in walk(node))
    return node == Symbol("set R") or is_call(node, "union", "intersection", "without", "builder")


def region(node: Node, context: Context) -> tuple[Region, str | None] | None:
    """The set, and its variable if one is named."""
    reader = _RegionParser(context)
    try:
        return reader.read(node), reader.variable
    except (_NotARegion, Undefined, NotAFormula):
        return None


def half_line(sign: Feature) -> Region:
    """The positive, the non-negative or the negative numbers."""
    zero = Edge(Fraction(0), int(sign is Feature.POSITIVE), integer(0))
    return [_BOTTOM, zero] if sign is Feature.NEGATIVE else [zero, _TOP]


def covered(regions: list[Region], times: int) -> Region:
    """What at least `times` of the regions hold."""
    edges = [(edge, -1 if n % 2 else 1) for region in regions for n, edge in enumerate(region)]
    result: Region = []
    depth = 0
    for edge, step in sorted(edges, key=lambda pair: pair[0].key):
        depth += step
        if (depth >= times) != (depth - step >= times):
            if result and result[-1].key == edge.key:
                result.pop()
            else:
                result.append(edge)
    return result


def complement(region: Region) -> Region:
    return covered([[_BOTTOM, *region, _TOP]], 1)


class _RegionParser:
    def __init__(self, context: Context) -> None:
        self._evaluator = Evaluator(next(points()), context.allowance)
        self.variable: str | None = None

    def read(self, node: Node) -> Region:
        match node:
            case Symbol("set R" | "R"):
                return [_BOTTOM, _TOP]
            case Symbol("empty"):
                return []
            case Call("pow", (Symbol("set R"), Symbol("+"))):
                return [self._edge(integer(0), 1), _TOP]
            case Group("()" | "[]" | "(]" | "[)" as kind, (low, high)):
                edges = [self._edge(low, kind[0] == "("), self._edge(high, kind[1] == "]")]
                if edges[0].key >= edges[1].key:
                    raise _NotARegion
                return edges
            case Group("{}", items):
                return covered([self._point(item) for item in items], 1)
            case Group("," | "or", _):
                return self._listing(node)
            case Call("union" | "intersection" as name, items):
                return covered(list(map(self.read, items)), 1 if name == "union" else len(items))
            case Call("without", (whole, *rest)) | Call("add", (whole, Call("neg", rest))):
                return covered(
                    [self.read(whole), complement(covered(list(map(self._part, rest)), 1))], 2
                )
            case Call(
                "builder",
                (Symbol(name) | Relation(("in",), (Symbol(name), Symbol("set R" | "R"))), rule),
            ):
                self.variable = name
                inside, self.variable = self.read(rule), None
                return inside
            case Relation():
                return self._relation(node)
        raise _NotARegion

    def _part(self, node: Node) -> Region:
        is_value = not (isinstance(node, Group | Relation) or names_a_region(node))
        return self._point(node) if is_value else self.read(node)

    def _listing(self, listing: Group) -> Region:
        """ "x < 1, x > 3" means either, and "x > 1, x < 3" both. An exclusion always holds."""
        parts: list[Region] = []
        holes: list[Region] = []
        excluding = False
        for item in listing.items:
            if isinstance(item, Relation) and item.signs == ("!=",):
                holes.append(self.read(item))
                excluding = True
            elif excluding and not isinstance(item, Relation | Group):
                holes.append(complement(self._point(item)))
            else:
                parts.append(self._part(item))
                excluding = is_call(item, "without")
        if listing.kind == "," and all(isinstance(item, Relation) for item in listing.items):
            parts = [covered(parts, len(parts)) or covered(parts, 1)] if parts else []
        return covered([covered(parts, 1) if parts else [_BOTTOM, _TOP], *holes], 1 + len(holes))

    def _relation(self, relation: Relation) -> Region:
        signs, items = relation.signs, relation.items
        if signs in (("in",), ("notin",)) or (signs == ("=",) and names_a_region(items[1])):
            if signs != ("=",):
                self._name(items[0])
            inside = self.read(items[1])
            return complement(inside) if signs == ("notin",) else inside
        if len(items) > 3:
            raise _NotARegion
        index = 1 if len(items) == 3 else int(self._rank(items[1]) > self._rank(items[0]))
        subject = items[index]
        absolute = isinstance(subject, Call) and subject.name == "abs"
        self._name(subject.items[0] if isinstance(subject, Call) and absolute else subject)
        bounds = [self._bound(sign, items[index + 1]) for sign in signs[index : index + 1]]
        bounds += [self._bound(_MIRRORED.get(sign, sign), items[0]) for sign in signs[:index]]
        if absolute:
            half = covered([*bounds, [self._edge(integer(0), 0), _TOP]], len(bounds) + 1)
            mirror = [self._edge(call("neg", edge.node), 1 - edge.side) for edge in half[::-1]]
            return covered([half, mirror], 1)
        # Bounds that cross are no empty set: they are formulas, whose order we do not know.
        if not (inside := covered(bounds, len(bounds))) or any(
            map(is_applied, items[:index] + items[index + 1 :])
        ):
            raise _NotARegion
        return inside

    def _rank(self, node: Node) -> int:
        """How likely this side of an inequality is to be its variable."""
        if isinstance(node, Symbol) and variables(node):
            return 3 if node.name == (self.variable or "x") else 2
        return int(bool(variables(node)) or is_applied(node))

    def _name(self, node: Node) -> None:
        if not (isinstance(node, Symbol) or is_applied(node)):
            raise _NotARegion
        name = node.name if isinstance(node, Symbol | Call) else ""
        if self.variable not in (None, name) or name in ("pi", "infinity"):
            raise _NotARegion
        self.variable = name

    def _bound(self, sign: str, node: Node) -> Region:
        if self.variable in variables(node):
            raise _NotARegion
        if sign in ("<", "<="):
            return [_BOTTOM, self._edge(node, sign == "<=")]
        if sign in (">", ">="):
            return [self._edge(node, sign == ">"), _TOP]
        return complement(self._point(node)) if sign == "!=" else self._point(node)

    def _point(self, node: Node) -> Region:
        if isinstance(node, Call) and node.name == "±":
            return covered([self._point(node.items[0]), self._point(call("neg", *node.items))], 1)
        return [self._edge(node, 0), self._edge(node, 1)]

    def _edge(self, node: Node, side: int) -> Edge:
        if node in (_TOP.node, _BOTTOM.node):
            return _TOP if node == _TOP.node else _BOTTOM
        value = self._evaluator.value(node.value if isinstance(node, Quantity) else node)
        position = self._evaluator.rational(value)
        if not isinstance(value, Fraction):
            position = Fraction(round(position * 10**50), 10**50)
            position = (
                simple
                if (simple := self._evaluator.rational(value)).denominator < 10**9
                else position
            )
        return Edge(position, int(side), node)
