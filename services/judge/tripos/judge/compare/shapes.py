"""Rewrites a tree to what it claims: names set aside, `±` and ellipses written out."""

import re
from collections.abc import Iterator
from itertools import count, permutations, product

from tripos.judge import limits
from tripos.judge.compare.equality import real
from tripos.judge.compare.match import Context
from tripos.judge.compare.matrices import worked_out
from tripos.judge.languages import english
from tripos.judge.parse.tree import (
    Call,
    Group,
    Matrix,
    Node,
    Number,
    Quantity,
    Relation,
    Symbol,
    Words,
    as_integer,
    call,
    integer,
    is_applied,
    is_call,
    map_children,
    substitute,
    variables,
    walk,
)

_SETS = {"set Z": "integer", "set N": "natural", "set R": "real"}
_DOMAINS = dict.fromkeys(("positive", "negative", "natural", "whole"), "natural")
_DOMAINS |= {"integer": "integer", "real": "real"}
_ELLIPSIS = Symbol("...")


def simplified(node: Node, context: Context) -> Node:
    if isinstance(node, Number | Symbol):
        return node
    node = map_children(node, lambda child: simplified(child, context))
    match node:
        case Call("when", (value, condition)) if (domain := _domain(condition)) is not None:
            return _ranging(value, condition, domain, context)
        case Call("builder", (element, condition)) if not isinstance(
            element, Symbol | Relation
        ) and (domain := _domain(condition)):
            return _ranging(element, condition, domain, context)
        case Call("builder", (element, rule)) if listed := _enumerated(element, rule, context):
            return listed
        case Relation(signs) if "≈" in signs:
            return _unapproximated(node, context)
        case Relation(("=",), (Number(), Symbol("e" | "i")) as sides):
            return Relation(("=",), sides[::-1])
        case Relation(("=", *_), (name, *_)) if bound := _arguments(name):
            context.arguments |= bound
        case Relation(("in",), (name, Group("{}") as among)) if is_name(name):
            return among
        case Group("," | "or" | "{}" as kind, items):
            items = _without_ellipsis(items)
            flat = [
                part
                for item in items
                for part in (item.items if isinstance(item, Group) and item.bare else (item,))
            ]
            return Group(kind, tuple(flat))
        case Group("[]", (Group("[]", first), *_) as rows) if len(rows) > 1 or len(first) > 1:
            return _matrix(rows, len(first)) or node
        case Call(_, items) if any(isinstance(item, Matrix) for item in items):
            return worked_out(node, context.allowance)
        case Call("Gamma()", (number,)) if (as_integer(number) or 0) > 0:
            return call("factorial", call("add", number, integer(-1)))
        case Call("builder", (Symbol() as element, Relation(("=",), (name, value)))) if (
            name == element
        ):
            return value
        case Call("±", (Group("()") as point,)):
            return Group(",", (point, map_children(point, lambda part: call("neg", part))))
        case Call("permutations" | "rotations" as name, (points,)):
            return Group(",", tuple(_rearranged(members(points), cyclic=name == "rotations")))
        case Relation(("=",), (Group("()", names), Group("()", values))) if all(
            isinstance(name, Symbol) for name in names
        ) and len(set(names)) == len(values) == len(names):
            by_name = {
                name.name: value
                for name, value in zip(names, values, strict=True)
                if isinstance(name, Symbol)
            }
            order = list(by_name) if set(by_name) - set("xyz") else sorted(by_name)
            return Group(
                "()",
                tuple(by_name[name] for name in context.asked.order_of(order, default=order)),
            )
        case Call("pow", (Group() as vector, Symbol("T"))):
            return vector
    return node


def _ranging(value: Node, condition: Node, domain: str, context: Context) -> Node:
    said = set(condition.text.split()) if isinstance(condition, Words) else variables(condition)
    context.domains.add(domain)
    context.starts |= said & {"positive", "nonnegative"}
    context.ranging |= variables(value) & said
    return value


def _arguments(name: Node) -> set[str]:
    """The x of `f(x)`, and the n of `a_n`."""
    if isinstance(name, Symbol):
        return set(filter(str.isalpha, name.name.split("_")[1:]))
    return variables(name) if is_applied(name) or _is_inverse(name) else set()


def _domain(condition: Node) -> str | None:
    """What a clause such as "for any integer k" lets a parameter be, if it says no more."""
    match condition:
        case Relation(("in",), (Symbol(), Symbol(name))) if (
            name.startswith("set ") and not name[6:].isdigit()
        ):
            return _SETS.get(name, "")
        case Words(text):
            text = re.sub(r"(?<=integer . )>=? [01]$", "natural", text)
            words = {word for word in text.lower().split() if len(word) > 1 or word.isdigit()}
            if len(words) > 1 and words <= english().declares.words:
                said = (domain for word, domain in _DOMAINS.items() if word in text.lower())
                return next(said, "")
    return None


def _enumerated(element: Node, rule: Node, context: Context) -> Node | None:
    """`{k^2 : k ∈ Z, 0 ≤ k ≤ 3}` with its members written out."""
    terms = list(rule.items if isinstance(rule, Group) and rule.kind == "," else (rule,))
    if isinstance(element, Relation):
        terms, element = [*terms, element], element.items[0]
    domains = {domain for term in terms if (domain := _domain(term))}
    match [term for term in terms if not _domain(term)]:
        case [Relation((("<" | "<=") as left, ("<" | "<=") as right), (low, Symbol(name), high))]:
            first, last = as_integer(low), as_integer(high)
        case _:
            return None
    if first is None or last is None or not domains & {"integer", "natural"}:
        return None
    span = range(first + (left == "<"), last + (right == "<="))
    if not 0 < len(span[: limits.ITEMS]) < limits.ITEMS or ("natural" in domains and span[0] < 0):
        return None
    context.allowance.spend(len(span))
    return Group("{}", tuple(substitute(element, {name: integer(n)}) for n in span))


def _rearranged(points: list[Node], *, cyclic: bool) -> dict[Node, None]:
    found: dict[Node, None] = {}
    for point in map(value_of, points):
        items = point.items if isinstance(point, Group) else ()
        if len(items) > 5 or len(found) > limits.ITEMS:
            raise limits.TooLarge
        turns = (items[n:] + items[:n] for n in range(len(items)))
        orders = turns if cyclic else permutations(items)
        found |= {Group("()", order) if items else point: None for order in orders}
    return found


def _matrix(rows: tuple[Node, ...], columns: int) -> Matrix | None:
    cells = [row.items for row in rows if isinstance(row, Group) and len(row.items) == columns]
    if len(cells) != len(rows):
        return None
    return Matrix(columns, tuple(cell for row in cells for cell in row))


def _unapproximated(chain: Relation, context: Context) -> Node:
    """Of "exact ≈ decimal", the exact value, unless a rounding is asked for or they disagree."""
    cut = chain.signs.index("≈")
    exact, decimal = chain.items[cut], chain.items[-1]
    a, b = (real(n.value if isinstance(n, Quantity) else n, context) for n in (exact, decimal))
    if a is None or b is None or context.asked.places is not None or abs(a - b) > abs(a) / 50:
        return Relation(tuple(sign.replace("≈", "=") for sign in chain.signs), chain.items)
    return Relation(chain.signs[:cut], chain.items[: cut + 1]) if cut else exact


def _without_ellipsis(items: tuple[Node, ...]) -> tuple[Node, ...]:
    if _ELLIPSIS not in items[2:-1]:
        return items
    gap = items.index(_ELLIPSIS, 2)
    first, second, last = (as_integer(value_of(items[n])) for n in (gap - 2, gap - 1, gap + 1))
    if first is None or second is None or last is None or first == second:
        return items
    steps, rest = divmod(last - second, second - first)
    if rest or not 0 < steps < limits.ITEMS:
        return items
    between = range(2 * second - first, last, second - first)
    return (*items[:gap], *map(integer, between), *items[gap + 1 :])


def is_name(node: Node) -> bool:
    if isinstance(node, Group):
        return all(map(is_name, node.items))
    if _is_inverse(node):
        return True
    if isinstance(node, Call) and node.name == "mul":
        return all(isinstance(item, Symbol) and item.name[0].isupper() for item in node.items)
    return isinstance(node, Symbol) or (isinstance(node, Call) and node.name.endswith("()"))


def _is_inverse(node: Node) -> bool:
    """Of a function or a matrix: `f^{-1}(x)`, `A^{-1}`."""
    match node:
        case Call("mul", (Call("pow", (Symbol("f" | "g" | "h"), power)), _)):
            return as_integer(power) == -1
        case Call("pow", (Symbol(name), power)):
            return name.isupper() and as_integer(power) == -1
    return False


def is_tuple(node: Node) -> bool:
    if isinstance(node, Matrix):
        return node.columns in (1, len(node.items))
    return isinstance(node, Group) and node.kind in ("()", "[]")


def is_equation(node: Node) -> bool:
    return isinstance(node, Relation) and set(node.signs) == {"="}


def value_of(node: Node) -> Node:
    """The end of a chain of equalities."""
    if not (isinstance(node, Relation) and is_equation(node)):
        return node
    first, last = node.items[0], node.items[-1]
    return first if isinstance(last, Symbol) and not variables(first) and variables(last) else last


def name_of(node: Node) -> str | None:
    if isinstance(node, Relation) and is_equation(node) and is_name(first := node.items[0]):
        if _is_inverse(first):
            return "the inverse"
        if isinstance(first, Call) and first.name == "mul":
            return "".join(part.name for part in first.items if isinstance(part, Symbol))
        if isinstance(first, Call) and (at := as_integer(first.items[0])) is not None:
            return f"{first.name[:-1]}{at})"
        return first.name if isinstance(first, Symbol | Call) else None
    return None


def alternatives(node: Node) -> list[Node]:
    """Every value that its `±` signs allow. They are independent, unless there is a `∓`."""
    signs = [part for part in walk(node) if isinstance(part, Call) and part.name in "±∓"]
    if not signs:
        return [node]
    if 2 ** len(signs) > limits.ITEMS:
        raise limits.TooLarge
    linked = any(is_call(sign, "∓") for sign in signs)
    choices = (
        [(True,) * len(signs), (False,) * len(signs)]
        if linked
        else product((True, False), repeat=len(signs))
    )
    return list(dict.fromkeys(_signed(node, choice, count()) for choice in choices))


def _signed(node: Node, upper: tuple[bool, ...], turn: Iterator[int]) -> Node:
    node = map_children(node, lambda child: _signed(child, upper, turn))
    if not (isinstance(node, Call) and node.name in ("±", "∓")):
        return node
    positive = upper[next(turn)] == (node.name == "±")
    return node.items[0] if positive or node.items[0] == integer(0) else call("neg", *node.items)


def members(node: Node) -> list[Node]:
    """The things that an answer lists, which for most answers is itself."""
    if isinstance(node, Relation) and is_equation(node):
        value = value_of(node)
        node = value if isinstance(value, Group) and value.kind == "{}" else node
    if node == Symbol("empty"):
        return []
    listed = node.items if isinstance(node, Group) and (node.bare or node.kind == "{}") else (node,)
    found = [value for item in listed for value in alternatives(item)]
    if len(found) > 8 * limits.ITEMS:
        raise limits.TooLarge
    return found


def as_tuples(items: list[Node], context: Context, *, by_name: bool = False) -> list[Node] | None:
    """`x = 1, y = 2 or x = 3, y = 4` as `(1, 2), (3, 4)`."""
    pairs: list[tuple[str, Node]] = []
    for item in items:
        if not (isinstance(item, Relation) and name_of(item)):
            return None
        if is_applied(item.items[0]) and any(
            is_call(part, "pow", "add") for part in walk(item.items[0])
        ):
            return None
        chained = [part for part in item.items[:-1] if isinstance(part, Symbol)]
        pairs += (
            [(name_of(item) or "", item.items[-1])]
            if not chained
            else [(s.name, item.items[-1]) for s in chained]
        )
    names = list(dict.fromkeys(name for name, _ in pairs))
    if len(names) < 2 or len(pairs) % len(names):
        return None
    rows = [dict(pairs[n : n + len(names)]) for n in range(0, len(pairs), len(names))]
    if any(len(row) != len(names) for row in rows):
        return None
    letters = all(len(name.split("_")[0]) == 1 for name in names)
    order = context.asked.order_of(names, default=sorted(names) if letters or by_name else names)
    return [Group("()", tuple(row[name] for name in order)) for row in rows]


def parts_of(node: Node) -> tuple[Node, str]:
    """A value and its unit, which may be empty."""
    return (node.value, node.unit) if isinstance(node, Quantity) else (node, "")
