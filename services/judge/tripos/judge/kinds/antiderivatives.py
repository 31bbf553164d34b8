"""Antiderivatives, which are the same if they differ by a constant."""

from fractions import Fraction

from tripos.judge.asked import Asked
from tripos.judge.compare.equality import equal
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import is_equation, is_name
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Node,
    Number,
    Relation,
    Symbol,
    call,
    integer,
    map_children,
    substitute,
    variables,
    walk,
)

_CONSTANTS = ("C", "c", "K", "k", "C_0", "C_1", "c_0", "c_1")
_STEP = Number(Fraction(1, 65_537))


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    asked = context.asked
    ours, theirs = _formula(given), _formula(expected)
    if not isinstance(ours, Call | Symbol) or not isinstance(theirs, Call | Symbol):
        return None
    if not variables(theirs):
        return None
    constants = _constant(ours, asked), _constant(theirs, asked)
    if not (asked.has(Feature.ANTIDERIVATIVE) or constants == ("C", "C")):
        return None
    ours = substitute(ours, {constants[0] or "": integer(0)})
    theirs = substitute(theirs, {constants[1] or "": integer(0)})
    if (name := _variable(theirs, asked)) is None:
        return None
    # Equal gains over a short step. Unlike one difference for the whole line, this lets the
    # constant change at a pole, as it does between arctan(x) and -arctan(1/x).
    further: dict[str, Node] = {name: call("add", Symbol(name), _STEP)}
    bare = [_without_bars(formula) for formula in (ours, theirs)]
    gains = [call("add", substitute(formula, further), call("neg", formula)) for formula in bare]
    match = equal(gains[0], gains[1], context)
    # ln(x) covers only half of the line on which ln|x| is an antiderivative.
    return min(match, Match.UNSURE) if bare[0] == ours and bare[1] != theirs else match


def _without_bars(node: Node) -> Node:
    match node:
        case Call("ln" | "log" as name, (Call("abs", inner), *base)):
            return Call(name, (*inner, *base))
    return map_children(node, _without_bars)


def _formula(node: Node) -> Node:
    """The right side of `F(x) = ...`."""
    is_named = isinstance(node, Relation) and is_equation(node) and is_name(node.items[0])
    return node.items[-1] if isinstance(node, Relation) and is_named else node


def _constant(formula: Node, asked: Asked) -> str | None:
    """The letter that is only added on, and that the problem gives no other meaning."""
    terms = formula.items if isinstance(formula, Call) and formula.name == "add" else ()
    for term in terms:
        if isinstance(term, Symbol) and term.name in _CONSTANTS:
            is_free = not asked.uses_variable(term.name) or (
                term.name == "C" and asked.has(Feature.ANTIDERIVATIVE)
            )
            if is_free and sum(part == term for part in walk(formula)) == 1:
                return term.name
    return None


def _variable(formula: Node, asked: Asked) -> str | None:
    """The one that the problem integrates over, or the only one."""
    names = sorted(variables(formula))
    if len(names) == 1:
        return names[0]
    written = asked.text.replace("}", "").replace(" ", "").replace("\\", "")
    said = [name for name in names if f"d{name}" in written] or [n for n in names if n == "x"]
    return said[0] if len(said) == 1 and asked.has(Feature.ANTIDERIVATIVE) else None


KIND = Kind(compare, lambda node, context: None)
