"""The tree that an answer is read into."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction

CONSTANTS = frozenset({"pi", "e", "i", "infinity"})


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    places: int | None = field(default=None, compare=False)
    """Digits after the point, if it was written with one and so may have been rounded."""
    is_scientific: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Numeral:
    """Digits in a stated base."""

    digits: str
    base: int


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or a function."""

    name: str
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Quantity:
    value: "Node"
    unit: str
    remark: str = ""
    """Words after a degree or percent sign, or in parentheses."""


@dataclass(frozen=True, slots=True)
class Clock:
    parts: tuple[int, ...]
    half: str | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """A chain such as `a < x <= b`, with one sign fewer than items."""

    signs: tuple[str, ...]
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Group:
    """`kind` is the pair of brackets, or for a bare list its joiner: `,` or `or`."""

    kind: str
    items: tuple["Node", ...]

    @property
    def bare(self) -> bool:
        return self.kind in (",", "or")


@dataclass(frozen=True, slots=True)
class Matrix:
    columns: int
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Words:
    """Prose, or notation that could not be read."""

    text: str


Node = Number | Numeral | Symbol | Call | Quantity | Clock | Relation | Group | Matrix | Words
_BRANCHES = (Call, Relation, Group, Matrix)


class Unreadable(Exception):
    """The text is not mathematics that the parser knows."""


def integer(value: int) -> Number:
    return Number(Fraction(value))


def call(name: str, *items: Node) -> Call:
    return Call(name, items)


def is_call(node: Node, *names: str) -> bool:
    return isinstance(node, Call) and node.name in names


def is_applied(node: Node) -> bool:
    """Whether it is a function that has only a name, as `f(3)` is."""
    return isinstance(node, Call) and node.name.endswith("()")


def as_integer(node: Node) -> int | None:
    """The value of a whole number that is written as one, with its sign."""
    if isinstance(node, Call) and node.name == "neg":
        value = as_integer(node.items[0])
        return None if value is None else -value
    if isinstance(node, Number) and node.places is None and node.value.denominator == 1:
        return node.value.numerator
    return None


def walk(node: Node) -> list[Node]:
    """The node and all that is in it."""
    found = [node]
    for part in found:
        if isinstance(part, _BRANCHES):
            found += part.items
        elif isinstance(part, Quantity):
            found.append(part.value)
    return found


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    if isinstance(node, Call):
        return Call(node.name, tuple(map(change, node.items)))
    if isinstance(node, _BRANCHES):
        return replace(node, items=tuple(map(change, node.items)))
    if isinstance(node, Quantity):
        return replace(node, value=change(node.value))
    return node


def substitute(node: Node, values: dict[str, Node]) -> Node:
    if isinstance(node, Symbol):
        return values.get(node.name, node)
    return map_children(node, lambda child: substitute(child, values))


def variables(node: Node) -> set[str]:
    if isinstance(node, Number):
        return set()
    return {part.name for part in walk(node) if isinstance(part, Symbol)} - CONSTANTS
