"""The part that a value plays in its sentence. The first rule that fits it decides."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property

from tripos.judge.asked import Asked
from tripos.judge.extract.spans import BOLD, MARK, UNBOLD
from tripos.judge.extract.working import is_calculation
from tripos.judge.parse.vocabulary import number_words

_VALUE = re.compile(r"[\d=<>]|\\[dt]?frac|\\(?:pi|infty|in|[lg]eq?|mathbb)\b|^\\text|[π∞ℝ]")
_WORD = re.compile(r"[^\W\d_]+")
_OPTION = re.compile(r"(?:\\text\w*\{)?\(?([A-J])\)?\}?")


class Role(IntEnum):
    ASIDE = 0
    """A reason, a circumstance, a detail, or no value at all."""
    OPERAND = 1
    """The object of a preposition, or something that the problem gave."""
    MENTIONED = 2
    RESULT = 3
    """Something is said to be it, or to come to it."""
    SOUGHT = 4
    """It is said to be the very thing that was asked for."""


class Mention:
    """`before` and `after` are in lower case, with a mark for each piece of mathematics."""

    def __init__(
        self, before: str, value: str, after: str, asked: Asked, *, unit: str, is_first: bool
    ) -> None:
        self.before, self.value, self.after, self.asked = before, value, after, asked
        self.unit = unit
        self.language = asked.language
        self.is_first = is_first
        """Whether no result comes before it in the sentence."""
        self.is_last = not MARK.search(after)
        self.computed = is_calculation(value)

    @cached_property
    def role(self) -> Role:
        return next((role for role, fits in _RULES if fits(self)), Role.MENTIONED)

    @cached_property
    def leads(self) -> list[str]:
        """What comes before it, and the same without each adverb that stands just before it."""
        leads = [self.before[-90:]]
        while len(leads) < 5 and (adverb := self.language.adverb.closes(leads[-1])):
            leads.append(leads[-1][: adverb.start()])
        return leads

    @cached_property
    def subject(self) -> str | None:
        """What is said to be this value, by "is", "=" or a colon."""
        for lead in self.leads:
            if copula := self.language.copula.closes(lead):
                return lead[: copula.start()].rstrip()
            if (bare := lead.rstrip(f' "(${BOLD}{UNBOLD}')).endswith(("=", "≈", ":")):
                return bare[:-1].rstrip(f" {UNBOLD}")
        return self.before if self.language.copula_after.opens(self.after) else None

    @property
    def is_labelled(self) -> bool:
        return self.before.rstrip(f" {BOLD}{UNBOLD}").endswith(":")

    @property
    def ends_sentence(self) -> bool:
        """With at most a unit or a noun after it."""
        return self.is_last and len(_WORD.findall(self.after)) < 3

    @property
    def is_given(self) -> bool:
        return self.asked.gives(self.value)


def _is_no_value(m: Mention) -> bool:
    if not number_words().fullmatch(m.value):
        return not (
            _VALUE.search(m.value) or (m.subject is not None and m.is_last) or _is_an_option(m)
        )
    # A number in words is mostly part of a phrase, as in "three times the length".
    is_said = m.subject is not None or m.language.outcome.closes(m.before)
    if is_said and m.ends_sentence:
        return False
    is_drawn = (is_said and m.language.concludes.opens(m.before)) or not m.after.strip(" .")
    return m.value.lower() == "one" or not (is_drawn or _counts_what_is_asked(m))


def _is_about_the_reply(m: Mention) -> bool:
    label = m.language.grading.closes(m.before)
    return bool(label) and (m.is_labelled or not m.asked.language.grading.search(m.asked.text))


def _is_subordinate(m: Mention) -> bool:
    """In "the value when x = 2 is 5" the clause is over; in "5, since x is 2" it is not."""
    language = m.language
    *_, word = [None, *language.subordinate.every(m.before)]
    if not word:
        return False
    lead, clause = m.before[: word.start()], m.before[word.end() :]
    if language.consequence.search(clause) or language.main_clause.search(clause):
        return False
    if m.is_first and not clause.strip() and language.outcome.closes(m.before):
        return False
    if not m.is_first and MARK.search(lead) and len(MARK.split(lead)[-1].split()) <= 5:
        return not (", " in clause and language.copula.opens(clause.rpartition(", ")[2]))
    if any(sign in clause for sign in ",;:") or (m.computed and m.ends_sentence):
        return False
    opens = not lead.strip(" (") or lead.endswith(", ")
    return opens or m.subject is None or not m.ends_sentence


def _is_quoted(m: Mention) -> bool:
    """As 4 is in "the least multiple of 4 is 20", where the problem has the very same words."""
    words = m.before.split()[-2:]
    said = "".join([*words, *m.value.lower().replace("{", "").replace("}", "").split()])
    return len(words) == 2 and m.is_given and said in m.asked.squeezed


def _is_an_option(m: Mention) -> bool:
    return bool((letter := _OPTION.fullmatch(m.value)) and letter[1] in m.asked.options)


def _is_called_the_answer(m: Mention) -> bool:
    is_answer = m.subject is not None and m.language.answer.search(m.subject[-22:])
    return bool(is_answer or m.language.names_it.opens(m.after) or _is_an_option(m))


def _is_bold(m: Mention) -> bool:
    return m.before.count(BOLD) > m.before.count(UNBOLD) and not _is_operand(m)


def _is_what_is_asked(m: Mention) -> bool:
    """As in "the area is 24", "has area 24" and "a minimum of -9"."""
    if "=" in m.value and m.value.partition("=")[0].strip() == m.asked.unknown:
        return not m.is_given
    named = m.before if m.subject is None else m.subject
    words = [word for word in named.split()[-3:] if word not in m.language.of_value.words]
    is_object = _is_quoted(m) or (_is_operand(m) and m.language.verb.opens(m.after))
    return bool(words) and words[-1] in m.asked.sought and not (m.subject is None and is_object)


def _counts_what_is_asked(m: Mention) -> bool:
    nouns = [*m.unit.split(), *_WORD.findall(MARK.split(m.after)[0])[:3]]
    return not m.asked.counted.isdisjoint(nouns) and (not m.is_given or (m.is_first and m.is_last))


def _is_stated(m: Mention) -> bool:
    """A colon states a result only after words that could name one, as "Tokens used" could not."""
    if m.subject is None:
        return False
    if not m.is_labelled or m.computed or len(m.subject.split()) > 2 or not m.asked.text:
        return True
    words, language = m.subject.split(), m.language
    lists = (language.copula, language.outcome, language.result, language.concludes)
    return any(phrases.search(m.before) for phrases in lists) or any(
        len(word) > 3 and word in m.asked.text.lower() for word in words
    )


def _is_an_outcome(m: Mention) -> bool:
    opens = not m.before.strip(f" \t*-•#>{BOLD}")
    if opens and (not m.after.strip(f" .!{UNBOLD}") or m.language.subordinate.opens(m.after)):
        return True
    is_last_step = m.is_last and "=" in m.value and not m.is_given
    follows = m.is_last and MARK.search(m.before[-12:]) and m.language.conjunction.closes(m.before)
    is_led_to = any(map(m.language.outcome.closes, m.leads)) and (
        not m.is_given or not m.after.strip(" .!")
    )
    return bool(m.computed or is_last_step or follows or is_led_to)


def _is_operand(m: Mention) -> bool:
    return bool(m.language.preposition.closes(m.before)) and not any(
        map(m.language.outcome.closes, m.leads)
    )


_RULES: tuple[tuple[Role, Callable[[Mention], bool]], ...] = (
    (Role.ASIDE, _is_about_the_reply),
    (Role.ASIDE, _is_no_value),
    (Role.OPERAND, lambda mention: not mention.is_last and _is_quoted(mention)),
    (Role.SOUGHT, _is_called_the_answer),
    (Role.ASIDE, _is_subordinate),
    (Role.SOUGHT, _is_what_is_asked),
    (Role.SOUGHT, _counts_what_is_asked),
    (Role.SOUGHT, _is_bold),
    (Role.RESULT, _is_stated),
    (Role.RESULT, _is_an_outcome),
    (Role.OPERAND, _is_operand),
    (Role.OPERAND, lambda mention: mention.is_given),
)
