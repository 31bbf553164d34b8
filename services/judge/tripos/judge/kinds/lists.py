"""Answers with several members: lists, sets, and values given to several unknowns."""

from itertools import product, starmap

from tripos.judge.compare.match import Context, Kind, Match, best, every, in_any_order, in_order
from tripos.judge.compare.phrasing import as_words, is_prose, meaning
from tripos.judge.compare.shapes import as_tuples, is_equation, is_tuple, members, name_of, value_of
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Group,
    Matrix,
    Node,
    Quantity,
    Relation,
    Symbol,
    Words,
    is_call,
    walk,
)


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    ours, theirs = members(given), members(expected)
    if ours == [given] and theirs == [expected]:
        return None
    if len(ours) == len(theirs) == 1:
        return context.compare(ours[0], theirs[0])
    if not ours or not theirs:
        other = as_words(value_of(given if ours else expected))
        return Match.of(other and meaning(other) in ("none", "no"))
    match = _listed(given, expected, context)
    if match is Match.DIFFERENT and _may_describe_the_same(ours, theirs):
        return Match.UNSURE
    return match


def key(node: Node, context: Context) -> str | None:
    items = members(node)
    if not all("_" in (name_of(item) or "") for item in items):
        items = as_tuples(items, context) or items
    if items == [node]:
        return None
    keys = [context.key(item) for item in items]
    is_ordered = context.asked.has(Feature.ORDER, Feature.IN_TURN)
    return "; ".join(keys if is_ordered else sorted(keys)) or "none"


def _may_describe_the_same(ours: list[Node], theirs: list[Node]) -> bool:
    """Lists with words or conditions in them can be cut up in different ways."""
    conditional = any(is_call(node, "when") for node in ours + theirs)
    one_word = len(theirs) == 1 and (as_words(theirs[0]) or "").isalpha()
    if (len(ours) == len(theirs) or one_word) and not conditional:
        return False
    return (
        conditional
        or any(map(_is_loose, theirs))
        or (len(theirs) > 1 and any(_is_loose(node) and not is_prose(node) for node in ours))
    )


def _is_loose(node: Node) -> bool:
    return any(isinstance(part, Words) or part == Symbol("...") for part in walk(node))


def _listed(given: Node, expected: Node, context: Context) -> Match:
    compare = context.compare
    our_forms, their_forms = _forms(given, context), _forms(expected, context)
    if our_forms or their_forms:
        sides = our_forms or members(given), their_forms or members(expected)
        if (our_forms or len(sides[0]) == 1) and (their_forms or len(sides[1]) == 1):
            return best(starmap(compare, product(*sides)))
    ours, theirs = members(given), members(expected)
    is_set = any(isinstance(node, Group) and node.kind == "{}" for node in (given, expected))
    our_rows, their_rows = as_tuples(ours, context), as_tuples(theirs, context)
    if our_rows and their_rows and _unknowns(ours) == _unknowns(theirs) and _unknowns(ours):
        first, second = (as_tuples(side, context, by_name=True) or [] for side in (ours, theirs))
        return in_any_order(first, second, compare)
    if our_rows and all(is_tuple(value_of(item)) for item in theirs):
        return in_any_order(our_rows, theirs, compare)
    if their_rows and all(is_tuple(value_of(item)) for item in ours):
        return in_any_order([_as_point(value_of(item)) for item in ours], their_rows, compare)
    if our_rows and len(our_rows) == len(theirs) == 1 and context.asked.unknown in _unknowns(ours):
        return compare(next(n for n in ours if name_of(n) == context.asked.unknown), theirs[0])
    if all(isinstance(node, Group) and node.kind == "{}" for node in (given, expected)):
        # A reference that repeats a member means it, as with a double root.
        ours = list(dict.fromkeys(ours)) if len(set(theirs)) == len(theirs) else ours
    if len(ours) != len(theirs):
        return _packed(ours, theirs, context, is_set=is_set)
    ours_by_noun, theirs_by_noun = _by_noun(ours), _by_noun(theirs)
    if len(ours_by_noun) == len(ours) and ours_by_noun.keys() == theirs_by_noun.keys():
        return every(compare(ours_by_noun[noun], item) for noun, item in theirs_by_noun.items())
    is_named = context.asked.has(Feature.IN_TURN) and {name_of(item) for item in ours} == set(
        context.asked.names
    )
    if is_named and our_rows and len(our_rows) == 1:
        return compare(our_rows[0], their_rows[0] if their_rows else Group("()", tuple(theirs)))
    labels = [name_of(item) or "" for item in ours]
    # Which of two values is the maximum shows without their order.
    is_told = any(map(is_equation, theirs)) or any("max" in label.lower() for label in labels)
    if (
        context.asked.has(Feature.IN_TURN)
        and not is_told
        and (turns := context.asked.turns_of(labels))
    ):
        return in_order([ours[n] for n in turns], theirs, compare)
    match = in_any_order(ours, theirs, compare)
    if match < Match.ROUNDED or is_set or in_order(ours, theirs, compare) >= Match.ROUNDED:
        return match
    if context.asked.has(Feature.ORDER):
        return context.wrong_form("it is not in the order that the problem asks for")
    if context.asked.has(Feature.IN_TURN) and not all(map(is_equation, ours)):
        return Match.DIFFERENT
    # The reference gives each unknown its value, and a bare list does not say which is which.
    if (
        their_rows
        and isinstance(their_rows[0], Group)
        and _unknowns(theirs)
        and not all(map(is_equation, ours))
    ):
        return max(in_order(ours, their_rows[0].items, compare), Match.UNSURE)
    return match


def _forms(node: Node, context: Context) -> list[Node]:
    """The members of a list that says one thing in several ways, as "1/4 or 25%" does."""
    if not (isinstance(node, Group) and node.kind == "or" and 1 < len(items := members(node)) <= 3):
        return []
    first, *others = map(value_of, items)
    weakest = min(context.compare(other, first) for other in others)
    if weakest < Match.ROUNDED:
        return []
    return items if weakest is Match.SAME else [first]


def _as_point(node: Node) -> Node:
    return Group("()", node.items) if isinstance(node, Group) else node


def _by_noun(items: list[Node]) -> dict[str, Node]:
    return {item.unit.lower(): item for item in items if isinstance(item, Quantity)}


def _unknowns(items: list[Node]) -> set[str]:
    """The names given, unless they only number the values of one unknown, as x_1 and x_2 do."""
    names = {name for item in items if (name := name_of(item))}
    return names if len({name.split("_")[0] for name in names}) > 1 else set()


def _packed(ours: list[Node], theirs: list[Node], context: Context, *, is_set: bool) -> Match:
    """One side may put into one term what the other lists."""
    if 1 not in (len(ours), len(theirs)):
        return Match.DIFFERENT
    compare = context.compare
    asked, is_ours = context.asked, len(ours) == 1
    packed = value_of(ours[0] if is_ours else theirs[0])
    match packed:
        case Relation(signs) if len(set(signs)) == 1:
            fits = asked.has(Feature.ORDER)
        case Call("div"):
            fits = is_ours and asked.has(Feature.TERMS_OF_FRACTION)
        case Group("[]") if (
            is_ours
            and not asked.has(Feature.IN_TURN)
            and not asked.has(Feature.ORDER)
            and not asked.has(Feature.INTERVAL)
        ):
            return in_any_order(packed.items, theirs, compare)  # a list, as Python prints it
        case Group() | Matrix() if is_tuple(packed):
            closed = isinstance(packed, Group) and packed.kind == "[]"
            may_be_list = not is_ours and asked.text and not asked.has(Feature.EXTREME)
            is_interval = len(packed.items) == 2 and (
                (closed and not may_be_list) or asked.has(Feature.INTERVAL)
            )
            fits = not is_set and not is_interval
        case Call("builder"):
            return Match.UNSURE
        case _:
            return Match.DIFFERENT
    if not fits:
        return Match.DIFFERENT
    return (
        in_order(packed.items, theirs, compare)
        if is_ours
        else in_order(ours, packed.items, compare)
    )


KIND = Kind(compare, key)
