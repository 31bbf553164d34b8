"""Answers in words, and notation that could not be read."""

import re

from tripos.judge.asked import Asked
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.phrasing import as_words, is_prose, meaning
from tripos.judge.features import Feature
from tripos.judge.languages import english
from tripos.judge.parse.tree import (
    Node,
    Quantity,
    Relation,
    Words,
    as_integer,
    integer,
    variables,
    walk,
)

_SETTLED = ("yes", "no", "none", "infinite")


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Words) or isinstance(expected, Words)):
        return None
    match = _compare(given, expected, context.asked)
    return (
        Match.UNSURE
        if match is Match.DIFFERENT and _is_foreign(given, expected, context)
        else match
    )


def key(node: Node, context: Context) -> str | None:
    return meaning(node.text.lower()) if isinstance(node, Words) else None


def _is_foreign(given: Node, expected: Node, context: Context) -> bool:
    """Words that we cannot translate may say the same as any others."""
    texts = [node.text.lower() for node in (given, expected) if isinstance(node, Words)]
    unknown = [text for text in texts if meaning(text) not in _SETTLED]
    if len(texts) == 2 and all(text in context.asked.text.lower() for text in texts):
        return False
    is_english = context.asked.language.is_english
    return any(not is_english or not all(c.isascii() for c in t if c.isalpha()) for t in unknown)


def _compare(given: Node, expected: Node, asked: Asked) -> Match:
    ours, theirs = as_words(given), as_words(expected)
    if ours is None or theirs is None:
        other, text = (given, theirs) if ours is None else (expected, ours)
        if meaning(text or "") == "none" and integer(0) in walk(other):
            count = other.value if isinstance(other, Quantity) else other
            return Match.of(count == integer(0) and asked.has(Feature.COUNT))
        if (number := as_integer(expected)) is not None and len(
            re.findall(r"(?<![\\a-z])[a-z]{4,}", text or "")
        ) > 2:
            return Match.UNSURE if re.search(rf"\b{abs(number)}\b", text or "") else Match.DIFFERENT
        settled = meaning(text or "") in ("none", "infinite") or is_prose(given)
        return Match.DIFFERENT if settled and not _describes(given, expected) else Match.UNSURE
    ours, theirs = meaning(ours), meaning(theirs)
    if ours and ours == theirs:
        return Match.SAME
    if {ours, theirs} == {"no", "none"}:
        return Match.SAME
    if ours in _SETTLED and theirs in _SETTLED:
        return Match.DIFFERENT
    said, wanted = ours.split(), theirs.split()
    if len(said) == 2 and said[::-1] == wanted:
        return Match.SAME
    if len(said) <= 1 and len(wanted) <= 1:
        return Match.DIFFERENT
    if len(wanted) == 1 and {"not", "or"} & set(said):
        return Match.DIFFERENT
    if not (is_prose(given) and is_prose(expected)):
        is_settled = is_prose(given) and not isinstance(expected, Words)
        return Match.DIFFERENT if is_settled else Match.UNSURE
    if (
        not said
        or not wanted
        or bool(english().negation.search(ours)) != bool(english().negation.search(theirs))
    ):
        return Match.UNSURE
    # "Even polynomial" says no more than "even", where the problem speaks of a polynomial.
    is_more = any(word not in asked.text.lower() for word in said[len(wanted) :])
    if said[: len(wanted)] == wanted and not (is_more or {"or", "and", "less"} & set(said)):
        return Match.SAME
    # A sentence may be answered by the thing that it speaks of: "stopped" for "A stopped clock...".
    is_sentence = bool(re.fullmatch(r"(?:the|\S+ \S+)(?: \S+){3,}", as_words(expected) or ""))
    subject = re.split(r" (?:than|but|not|and|or|while) ", theirs)
    is_named = f" {ours} " in f" {subject[0]} " and not re.search(" (?:and|or) ", theirs)
    return Match.SAME if is_sentence and is_named else Match.UNSURE


def _describes(given: Node, expected: Node) -> bool:
    """Words such as "all even numbers" may describe what the reference writes as a formula."""
    if not isinstance(given, Words) or english().declines.search(given.text.lower()):
        return False
    has_structure = isinstance(expected, Relation) or bool(variables(expected))
    return has_structure and meaning(given.text.lower()) not in _SETTLED


KIND = Kind(compare, key)
