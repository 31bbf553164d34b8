"""Multiple choice: a letter, its option's value, or both.

A letter is read from the text of an answer, before it could be taken for a variable, so this kind
takes answers where the others take trees.
"""

import re
from typing import NamedTuple

from tripos.judge.asked import Asked
from tripos.judge.compare.match import Context, Match, best
from tripos.judge.compare.readings import readings
from tripos.judge.evaluated import is_number
from tripos.judge.features import Feature
from tripos.judge.parse.readings import Answer
from tripos.judge.parse.tree import Relation, Words, walk

_LEAD = r"(?i:(?:the )?(?:correct )?(?:option|choice|answer)s?(?: is| are)?:? ?)?"
_LETTERS = re.compile(rf"{_LEAD}((?:[(\[{{]? ?[A-J] ?[)\]}}]?(?:[ ,;&]|and)*)+|\( ?[a-j] ?\))")
_WITH_VALUE = re.compile(
    rf"{_LEAD}(?:\( ?([A-J]) ?\)|([A-J]) ?[).:])[ :.,]*(?![-+*/^=] )(\S.*)", re.DOTALL
)
_CAPITAL = re.compile(r"(?<![a-zA-Z])[A-J](?![a-zA-Z])")
_FURTHER = re.compile(r"(?:^|[\s,;])\(?([A-J]) ?[).:](?= |\d)")
_BESIDE_VALUE = re.compile(
    rf"{_LEAD}([A-J])(?: ?[(\[](.+)[)\]]|(?: |\\q?quad)+[-,=]? ?(\S.*))", re.DOTALL
)
_AFTER_VALUE = re.compile(r"(\S.*?),? \( ?(?i:option |choice )?([A-J]) ?\)")


class Choice(NamedTuple):
    letters: frozenset[str]
    value: str | None


def compare(given: Answer, expected: Answer, context: Context) -> Match | None:
    asked = context.asked
    ours, theirs = _choice(given, asked), _choice(expected, asked)
    if not (picked := ours or theirs):
        return None
    if ours and theirs:
        if ours.letters == theirs.letters and ours.value and _names_another(ours, theirs, context):
            return Match.UNSURE
        return Match.of(ours.letters == theirs.letters)
    letters = {answer.normal.strip("() ").upper() for answer in (given, expected)}
    if len(letters) == 1 and not asked.uses_variable(given.normal):
        return Match.SAME
    texts = [picked.value] if picked.value else [asked.options.get(k) for k in picked.letters]
    if len(texts) > 1 and theirs and all(texts):
        texts = [", ".join(filter(None, texts))]
    if len(texts) != 1 or not texts[0]:
        match = readings(given, expected, context)
        unknown_option = theirs and len(texts) == 1 and not asked.uses_variable(expected.normal)
        return max(match, Match.UNSURE) if unknown_option else match
    value = Answer(texts[0], asked)
    pair = (value, expected) if ours else (given, value)
    match = readings(*pair, context)
    if theirs and match is Match.ROUNDED:
        return Match.UNSURE if _is_an_option(given, context) else match
    # An answer in several parts, or in other words, may still be the option's.
    if theirs and match is Match.DIFFERENT and not _is_an_option(given, context):
        is_wordy = any(isinstance(part, Words | Relation) for part in walk(value.readings[0]))
        return Match.UNSURE if is_wordy else match
    return match


def key(answer: Answer, context: Context) -> str | None:
    """A value votes with the letter of the option that it is."""
    if picked := _choice(answer, context.asked):
        return "".join(sorted(picked.letters))
    options = context.asked.options.items()
    matches = (
        k
        for k, text in options
        if readings(answer, Answer(text, context.asked), context) is Match.SAME
    )
    return next(matches, None)


def _is_an_option(answer: Answer, context: Context, but: frozenset[str] = frozenset()) -> bool:
    others = (text for letter, text in context.asked.options.items() if letter not in but)
    return Match.SAME is best(
        readings(answer, Answer(text, context.asked), context) for text in others
    )


def _names_another(picked: Choice, expected: Choice, context: Context) -> bool:
    """As in "(B) 12", where 12 is option C, or where option B is another number."""
    value = Answer(picked.value or "", context.asked)
    own = Answer(
        expected.value or context.asked.options.get(min(picked.letters), ""), context.asked
    )
    are_numbers = all(is_number(answer.readings[0]) for answer in (value, own))
    if are_numbers and readings(value, own, context) is Match.DIFFERENT:
        return True
    return _is_an_option(value, context, but=picked.letters)


def _may_pick(letter: str, asked: Asked) -> bool:
    """Whether a letter before a value is an option's, and is not a factor or a function."""
    return letter in asked.options or asked.declared.kind == "choice"


def _choice(answer: Answer, asked: Asked) -> Choice | None:
    text = answer.normal
    if (letter := text.strip("() ")) in asked.options:
        return Choice(frozenset(letter), None)
    if len(text) > 300 or not re.search(r"[A-J]|^\(? ?[a-j] ?\)?$", text):
        return None
    if len(text) <= 40 and (bare := _LETTERS.fullmatch(text)):
        letters = frozenset(re.findall("[A-J]", bare[1].replace("and", "").upper()))
        is_in_order = list(bare[1]) == sorted(set(bare[1]) & set("ABCDE")) or "," in bare[1]
        is_selection = not asked.options and (
            asked.has(Feature.SELECTION) or (is_in_order and not asked.text)
        )
        if (
            is_selection
            or asked.options.keys() >= letters
            or (len(letters) == 1 and sum(map(str.isalpha, bare[1])) == 1)
        ):
            return Choice(letters, None)
    elif text.upper() in asked.options:
        return Choice(frozenset(text.upper()), None)
    elif both := _WITH_VALUE.fullmatch(text):
        others = {letter for letter in _FURTHER.findall(both[3]) if letter in asked.options}
        if others:
            return Choice(frozenset({both[1] or both[2], *others}), None)
        if not re.search(r"\( ?[A-J] ?\)|^(?:or|and)\b", both[3]):
            return Choice(frozenset(both[1] or both[2]), both[3])
    elif (both := _BESIDE_VALUE.fullmatch(text)) and _may_pick(both[1], asked):
        value = (both[2] or both[3]).strip()
        if set(_CAPITAL.findall(value)) <= set(_CAPITAL.findall(asked.options.get(both[1], ""))):
            return Choice(frozenset(both[1]), value)
    elif (both := _AFTER_VALUE.fullmatch(text)) and asked.options:
        return Choice(frozenset(both[2]), both[1])
    return None
