"""A value with a clause: "12 when x = 3", "n for odd n"."""

from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.phrasing import meaning
from tripos.judge.compare.shapes import is_equation, value_of
from tripos.judge.parse.measures import CONDITION
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Relation,
    Symbol,
    Words,
    as_integer,
    is_call,
    variables,
    walk,
)


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (is_call(given, "when") or is_call(expected, "when")):
        return None
    (ours, *our_terms), (theirs, *their_terms) = _split(given), _split(expected)
    match = context.compare(ours, theirs)
    if our_terms and their_terms:
        terms = _same_terms(our_terms[0], their_terms[0], context)
        if (
            is_equation(our_terms[0])
            and is_equation(their_terms[0])
            and not variables(value_of(theirs))
        ):
            return min(match, terms)
        return match if terms is Match.SAME else min(match, Match.UNSURE)
    if our_terms and _only_explains(our_terms[0], theirs) and not _narrows(our_terms[0], context):
        return match
    if (
        their_terms
        and _only_explains(their_terms[0], theirs)
        and _is_from_the_start(their_terms[0])
    ):
        return match
    return min(match, Match.UNSURE)


def key(node: Node, context: Context) -> str | None:
    value, *terms = _split(node)
    if not terms:
        return None
    if _only_explains(terms[0], value):
        return context.key(value)
    return f"{context.key(value)} when {context.key(terms[0])}"


def _split(node: Node) -> tuple[Node, ...]:
    return node.items if isinstance(node, Call) and node.name == "when" else (node,)


def _same_terms(ours: Node, theirs: Node, context: Context) -> Match:
    if isinstance(ours, Words) and isinstance(theirs, Words):
        return Match.of(_said(ours) == _said(theirs))
    return context.compare(ours, theirs)


def _said(term: Words) -> list[str]:
    return [word for word in meaning(term.text.lower()).split() if word not in CONDITION.words]


def _is_from_the_start(term: Node) -> bool:
    """As "for n ≥ 1" and "for x > 0" are, which go without saying."""
    return (
        isinstance(term, Relation)
        and term.signs in ((">",), (">=",))
        and as_integer(term.items[-1]) in (0, 1)
    )


def _narrows(term: Node, context: Context) -> bool:
    """As "for n > 5" does, where the problem has no 5."""
    if not isinstance(term, Relation) or set(term.signs) <= {"=", "!="}:
        return False
    bound = as_integer(term.items[-1])
    return bound not in (None, 0, 1) and not context.asked.gives(str(bound))


def _only_explains(term: Node, value: Node) -> bool:
    """It says where a number is reached, or gives the domain of a formula."""
    if isinstance(term, Group) and term.bare:
        return all(_only_explains(part, value) for part in term.items)
    if not (isinstance(term, Relation) and isinstance(term.items[0], Symbol)):
        return False
    if is_equation(term):
        return not (variables(value_of(value)) or is_equation(value))
    return as_integer(term.items[-1]) is not None and any(
        part == term.items[0] for part in walk(value)
    )


KIND = Kind(compare, key)
