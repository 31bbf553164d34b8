"""Whether an answer of the right value only hands the question back."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from tripos.judge import formulas, limits
from tripos.judge.asked import Asked, read_problem
from tripos.judge.evaluated import functions, is_evaluated, is_number, is_padding, operations
from tripos.judge.extract.spans import MARK, Spans, spaced
from tripos.judge.features import Feature
from tripos.judge.operations import in_words, leaves_work
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Number,
    Quantity,
    Relation,
    Symbol,
    as_integer,
    is_call,
    map_children,
    substitute,
    variables,
    walk,
)

_MOST_FORMULAS = 24
_OVERLAP = 900
_DRESSING = re.compile(r"^[\s&]+|(?:[\s.,;:?=]|\\[ ,;!\\]|\\q?quad)+$")
_STATES = re.compile(r"(?:=|\\equiv).")
_ASSIGNS = re.compile(r"[A-Za-z]=-?[\d.]+")
_FLIPPED = {">": "<", ">=": "<=", "≥": "≤"}


class _Formula(NamedTuple):
    tree: Node
    is_asked_for: bool
    """It follows an order such as "Simplify"."""


def hands_back(given: Node, expected: Node, asked: Asked) -> bool:
    """`given` has the value of `expected`. A formula of the problem that has that value too is
    the question itself, and an answer must have come further than it."""
    given, expected = _value(given), _value(expected)
    match given:
        case Relation(("=",), (Symbol(), value)) if not isinstance(expected, Relation):
            given = value
    if (
        not asked.text
        or isinstance(given, Symbol)
        or (is_number(given) and as_integer(given) is not None)
    ):
        return False
    if given == expected or (shape := _shape(given)) == _shape(expected):
        return False
    if is_number(given):
        # A decimal, a fraction and a mixed number are equally good, unless it is to be converted.
        converts = bool(asked.cue("converts").search(asked.plain))
        written = _formulas(asked.text) if converts else _ordered(asked.text)
        if any(_shape(formula.tree) == shape for formula in written):
            return True
        is_division = is_call(given, "div") and as_integer(expected) is not None
        return is_division and "=" not in asked.text and _only_spells_out(given, asked)
    is_finished = is_evaluated(given, expected)
    is_longer = operations(given) > operations(expected)
    is_padded = not is_finished and any(map(is_padding, walk(given)))
    # A problem may mention its answer by chance, in a form as good as the reference's.
    may_be_a_copy = is_longer or not is_finished or _is_given_equation(given, expected)
    written = _formulas(asked.text) if may_be_a_copy else _ordered(asked.text)
    if leaves_work(given, expected):
        written += tuple(_Formula(tree, True) for tree in in_words(asked))
    for question, is_asked_for in written:
        if _shape(question) == shape:
            return True
        if ((is_asked_for or not is_finished) and _wraps(shape, question, expected)) or (
            not is_finished and _only_translates(given, question, expected)
        ):
            return True
        if is_padded or (operations(question) and (is_longer or not is_finished)):
            # With functions of its own, as a polar form has, it has at least gone somewhere.
            is_its_own = bool(functions(given) - functions(question) - functions(expected))
            is_no_further = not is_its_own and (
                not is_finished or _is_no_shorter(given, question, expected)
            )
            if is_no_further and _is_same(given, question):
                return True
    return not is_finished and _only_spells_out(given, asked)


def mentions(problem: str, node: Node) -> bool:
    """Whether the problem has this very formula."""
    return any(formulas.read(text) == node for text, _ in _written(problem))


def quotes_equation(answer: str, problem: str) -> bool:
    """Whether the answer's text holds an equation of the problem, even one that cannot be read.
    Its right side is a guess that the problem supplies, dressed as a result."""
    squeezed = "".join(answer.split())
    texts = (
        ("".join(text.split()) for text, _ in _written(problem)) if _STATES.search(answer) else ()
    )
    return any(_STATES.search(t) and not _ASSIGNS.fullmatch(t) and t in squeezed for t in texts)


def _wraps(shape: Node, question: Node, expected: Node) -> bool:
    """Whether it holds the whole question, inside steps that undo each other."""
    inside = _shape(question)
    is_work = operations(question) > 0 and inside not in walk(_shape(expected))
    return is_work and inside in walk(shape) and formulas.same(shape, question)


def _only_translates(given: Node, question: Node, expected: Node) -> bool:
    """Signs for the problem's words or dots: `3^{47} mod 10` for "the last digit of 3^{47}"."""
    if not is_number(expected) or not operations(question):
        return False
    if is_call(given, "sum", "product"):
        return Symbol("...") in walk(question)
    return is_call(given, "residue") and _shape(question) in walk(_shape(given))


def _is_given_equation(given: Node, expected: Node) -> bool:
    return isinstance(given, Relation) and not isinstance(expected, Relation | Group)


def _is_no_shorter(given: Node, question: Node, expected: Node) -> bool:
    """`2^{30}` answers `4^{15}`, but `2 \\cdot 2^{29}` does not answer `2^{30}`."""
    if operations(question) <= operations(expected):
        return False
    if operations(given) == operations(question):
        return _numbers(given) <= _numbers(question)
    return operations(given) > operations(question)


def _is_same(given: Node, question: Node) -> bool:
    if isinstance(given, Relation) and isinstance(question, Relation):
        given, question = _difference(given), _difference(question)
        return formulas.same(given, question) or formulas.same(given, Call("neg", (question,)))
    return not isinstance(question, Relation) and formulas.same(given, question)


def _only_spells_out(given: Node, asked: Asked) -> bool:
    """As `3 + 4` does for "What is the sum of 3 and 4?"."""
    problem = asked.plain.rstrip(".?")
    is_short = len(problem) < 130 and "." not in problem and "?" not in problem
    has_symbol = any(isinstance(part, Symbol) for part in walk(given))
    if has_symbol or not (is_short and asked.cue("orders").opens(problem)):
        return False
    written = set(map(Fraction, re.findall(r"\d{1,30}", problem)))
    if asked.has(Feature.ABOUT_PERCENT):
        written |= {Fraction(100), *(number / 100 for number in written)}
    return {number.value for number in _numbers(given)} <= written


@lru_cache(maxsize=64)
def _written(problem: str) -> list[tuple[str, bool]]:
    """The longest pieces of mathematics, delimited or not, and whether an order leads to each."""
    asked, found = read_problem(problem), []
    for start in range(0, len(asked.plain), limits.PROSE_CHARS):
        spans = Spans()
        piece = asked.plain[max(0, start - _OVERLAP) : start + limits.PROSE_CHARS]
        text = spans.plain(spaced(spans.delimited(MARK.sub("", piece))))
        for mark in MARK.finditer(text):
            if not spans[mark[0]].replace(" ", "").isalpha():
                found.append((_DRESSING.sub("", spans[mark[0]]), text[: mark.start()][-100:]))
    found.sort(key=lambda formula: -len(formula[0]))
    return [(text, _is_ordered(lead, asked)) for text, lead in found[:_MOST_FORMULAS]]


def _is_ordered(lead: str, asked: Asked) -> bool:
    while not asked.cue("orders").closes(lead):
        if not (filler := asked.cue("objects").closes(lead)):
            return False
        lead = lead[: filler.start()]
    return True


def _ordered(problem: str) -> tuple[_Formula, ...]:
    """Only the formulas that are asked for."""
    trees = (formulas.read(text) for text, is_asked_for in _written(problem) if is_asked_for)
    return tuple(_Formula(_value(tree), True) for tree in trees if tree is not None)


@lru_cache(maxsize=64)
def _formulas(problem: str) -> tuple[_Formula, ...]:
    """With the sides of its equations, and with the values put in that it gives to letters."""
    found: list[_Formula] = []
    for text, is_asked_for in _written(problem):
        if (tree := formulas.read(text)) is not None:
            found.append(_Formula(_value(tree), is_asked_for))
            if isinstance(tree, Relation):
                found += [_Formula(part, False) for part in (tree, *tree.items)]
    values = {
        tree.items[0].name: tree.items[-1]
        for tree, _ in found
        if isinstance(tree, Relation) and tree.signs == ("=",)
        if isinstance(tree.items[0], Symbol) and is_number(tree.items[-1])
    }
    filled = [
        _Formula(substitute(tree, values), False)
        for tree, _ in found
        if isinstance(tree, Call) and variables(tree) & values.keys()
    ]
    return tuple(dict.fromkeys(found + filled))


def _value(node: Node) -> Node:
    """Without its unit, or the name that it is given."""
    match node:
        case Quantity(value, _):
            return _value(value)
        case Relation(("=",), (Symbol(), value)) if not variables(value):
            return _value(value)
        case Relation(signs, items) if set(signs) == {"="} and items[0] == items[-1]:
            return _value(items[-1])
    return node


def _difference(relation: Relation) -> Node:
    return Call("add", (relation.items[0], Call("neg", (relation.items[-1],))))


def _numbers(node: Node) -> set[Number]:
    return {part for part in walk(node) if isinstance(part, Number)}


def _shape(node: Node) -> Node:
    """The same for formulas that differ only in their order and brackets."""
    if isinstance(node, Number | Symbol):
        return node
    node = map_children(node, _shape)
    match node:
        case Call("add" | "mul" as name, items):
            flat: list[Node] = []
            for item in items:
                flat += item.items if isinstance(item, Call) and item.name == name else [item]
            return Call(name, tuple(sorted(flat, key=repr)))
        case Call("div", (Call("neg", (top,)), bottom)):
            return Call("neg", (Call("div", (top, bottom)),))
        case Relation(("=",), items):
            return Relation(("=",), tuple(sorted(items, key=repr)))
        case Relation(signs, items) if all(sign in _FLIPPED for sign in signs):
            return Relation(tuple(_FLIPPED[sign] for sign in reversed(signs)), items[::-1])
        case Group(kind, items) if node.bare:
            return Group(kind, tuple(sorted(items, key=repr)))
    return node
