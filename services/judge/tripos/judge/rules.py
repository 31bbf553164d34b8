"""The rule judge: read the problem, find the answer, compare it, and say why."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tripos.judge import limits
from tripos.judge.asked import Asked, read_problem
from tripos.judge.compare.match import Context, Match, best
from tripos.judge.compare.readings import readings
from tripos.judge.compare.shapes import members, simplified
from tripos.judge.extract.found import Found, NoAnswer, Sureness
from tripos.judge.extract.reference import accepted, printed_list
from tripos.judge.extract.response import extract
from tripos.judge.extract.wrappers import visible
from tripos.judge.features import Feature
from tripos.judge.kinds import KINDS, choices
from tripos.judge.languages import language_of
from tripos.judge.parse.notation import squeeze
from tripos.judge.parse.readings import Answer
from tripos.judge.values.arithmetic import NotAFormula, Undefined
from tripos.judge.verdicts import digest, shorten
from tripos.judge.wording import Declared
from tripos.schema.answer_key import AnswerKey, AnswerKind
from tripos.schema.grade import Decision, Fault

_TOO_LARGE = "The answer is too long, too deeply nested or too large to work out."
_DOUBTS = {
    Sureness.LIKELY: "is only the likeliest answer in the response, and differs from",
    Sureness.QUESTIONED: "is called into question by the response itself, though it agrees with",
    Sureness.GUESSED: "may not be the response's answer, so it is not compared with",
}


class Ruling(NamedTuple):
    """What the rules make of a response. The fields are those of a `Verdict`, and its vote."""

    verdict: Decision
    extracted: str | None
    reason: str
    fault: Fault | None = None
    approximate: bool = False
    vote: str | None = None


class Explicit(NamedTuple):
    text: str
    after: str
    """What the response goes on to say."""


def final_answer(
    response: str, problem: str = "", *, cut_off: bool = False, past_thinking: bool = False
) -> str | None:
    """The answer that the response commits to, if there is one."""
    with suppress(NoAnswer, limits.TooLarge, RecursionError):
        found, _ = _find(response, read_problem(problem), cut_off, past_thinking)
        return found.text if found.sureness.vouches else None
    return None


def has_one_answer(response: str, problem: str = "") -> bool:
    """Whether the response is wrong if its `final_answer` is: that is not just the likeliest."""
    with suppress(NoAnswer, limits.TooLarge, RecursionError):
        return _find(response, read_problem(problem))[0].sureness.is_the_only_one
    return False


def explicit_answer(response: str, problem: str = "") -> Explicit | None:
    """The answer, if the response marks it as such, stands by it and marks no other."""
    with suppress(NoAnswer, limits.TooLarge, RecursionError):
        found, asked = _find(response, read_problem(problem))
        if found.sureness is Sureness.MARKED:
            context, given = Context(asked, KINDS), Answer(found.text, asked)
            others = (_answers(Answer(text, asked), given, context) for text in found.others)
            if all(match >= Match.ROUNDED for match in others):
                return Explicit(found.text, found.after)
    return None


def judge(
    response: str,
    reference: AnswerKey | str,
    problem: str = "",
    *,
    answer_kind: AnswerKind | None = None,
    strict: bool = False,
    voting: bool = True,
    tolerance: float | None = None,
    cut_off: bool = False,
    past_thinking: bool = False,
    evaluated: bool = False,
) -> Ruling:
    """`answer_kind` and `tolerance` hold where the key declares none. A response that was `cut_off`
    must close a thought, unless it is known to be `past_thinking`."""
    key = reference if isinstance(reference, AnswerKey) else _bare(reference)
    kind = key.answer_kind or answer_kind
    declared = Declared(kind, len(key.all_of or ()), key.decimal_places, key.answer_unit)
    asked = read_problem(problem, declared)
    try:
        found, as_answered = _find(response, asked, cut_off, past_thinking)
    except NoAnswer as why:
        return Ruling(why.decision, None, str(why), why.fault)
    except limits.TooLarge:
        return Ruling("undecided", None, _TOO_LARGE)
    vote, references = None, [[key.reference.strip()]]
    try:
        references = _references(key, asked)
        given = Answer(found.text, as_answered)
        vote = _vote(given, Context(as_answered, KINDS)) if voting else None
        if found.parts and not found.is_in_turn and not all("=" in part for part in found.parts):
            # The words beside each result said which it is, so their order does not.
            as_answered = as_answered.without(Feature.IN_TURN)
        context = Context(
            as_answered,
            KINDS,
            key.relative_tolerance or tolerance or 0,
            margin=key.absolute_tolerance or 0,
            evaluated=evaluated,
        )
        ruling = _decide(found, given, references, asked, context, strict)
    except (limits.TooLarge, RecursionError):
        if [found.text] in references and found.sureness.vouches:
            ruling = Ruling("correct", found.text, "It is the reference, letter for letter.")
        else:
            ruling = Ruling("undecided", found.text, _TOO_LARGE)
    extracted = shorten(found.text, limits.ANSWER_CHARS)
    return ruling._replace(extracted=extracted, vote=vote or digest(found.text))


@lru_cache(maxsize=256)
def _bare(reference: str) -> AnswerKey:
    return AnswerKey.model_construct(answer=reference)


def _references(key: AnswerKey, asked: Asked) -> list[list[str]]:
    """Any one of the lists is right, with all of its values."""
    if values := key.all_of or printed_list(key.reference.strip()):
        listed = [accepted(value, asked)[0] for value in values]
        # A printed list may also hold the spellings of one answer.
        is_one = not key.all_of and len({_spelling(text, asked) for text in listed}) == 1
        return [[text] for text in listed] if is_one else [listed]
    return [[each] for text in key.any_of or [key.reference] for each in accepted(text, asked)]


def _spelling(text: str, asked: Asked) -> str:
    return _vote(Answer(text, asked), Context(asked, KINDS))


def _find(
    response: str, asked: Asked, cut_off: bool = False, past_thinking: bool = False
) -> tuple[Found, Asked]:
    """The answer, and the problem with the response's language among its own."""
    text = visible(response, cut_off=cut_off and not past_thinking)
    asked = asked.answered_in(language_of(text, asked.language))
    return extract(text, asked, cut_off=cut_off), asked


def _answers(given: Answer, expected: Answer, context: Context) -> Match:
    if given.normal and (
        given.normal == expected.normal or squeeze(given.normal) == squeeze(expected.normal)
    ):
        return Match.SAME
    are_whole = given.normal.isdecimal() and expected.normal.isdecimal()
    match = None if are_whole else choices.compare(given, expected, context)
    return readings(given, expected, context) if match is None else match


def _vote(answer: Answer, context: Context) -> str:
    """A key that equal answers share, so that maj@k can pool their votes."""
    try:
        key = choices.key(answer, context) or context.key(simplified(answer.readings[0], context))
    except (limits.TooLarge, Undefined, NotAFormula):
        key = squeeze(answer.normal)
    return digest(key)


def _decide(
    found: Found,
    given: Answer,
    references: list[list[str]],
    asked: Asked,
    context: Context,
    strict: bool,
) -> Ruling:
    expected = [Answer.listing(values, asked) for values in references]
    match = best(_answers(given, answer, context) for answer in expected)
    if match is Match.UNSURE and all(map(str.isdecimal, numbers := found.text.split())):
        # Spaces may part the numbers of a list.
        listed = Answer(", ".join(numbers), context.asked)
        if best(_answers(listed, answer, context) for answer in expected) is Match.SAME:
            match = Match.SAME
    ours, theirs = shorten(found.text), shorten(" or ".join(map(", ".join, references)))
    doubt = "could not be compared with"
    if match is Match.DIFFERENT and found.parts:
        match, answer = _by_parts(found, expected[0], context)
        ours = shorten(answer)
        doubt = "holds several results, which may or may not amount to"
    if match is Match.DIFFERENT and _may_be_a_part(found, given, expected[0], context):
        found = found._replace(sureness=Sureness.LIKELY)
    holds = found.sureness.vouches if match >= Match.ROUNDED else found.sureness.is_the_only_one
    if not holds and match is not Match.UNSURE:
        match, doubt = Match.UNSURE, _DOUBTS[found.sureness]
    # A worked solution that boxes several answers to "give one of them" boxes them all.
    is_complete = len(expected) > 1 and asked.has(Feature.ANY_ONE)
    if match is Match.DIFFERENT and asked.has(Feature.EXAMPLE) and not is_complete:
        match, doubt = Match.UNSURE, "may be as good an example as"
    if match is Match.ROUNDED and strict:
        match = context.wrong_form("it is rounded, and strict judging needs the exact value")
    elif match is Match.ROUNDED and context.asked.has(Feature.EXACT):
        match = context.wrong_form("it is rounded, and the problem asks for an exact value")

    if match is Match.SAME:
        return Ruling("correct", found.text, f"{ours} equals the reference, {theirs}.")
    if match >= Match.ROUNDED:
        how = "within the tolerance" if match is Match.CLOSE else "after rounding"
        reason = f"{ours} agrees with the reference, {theirs}, {how}."
        return Ruling("correct", found.text, reason, approximate=True)
    if match is Match.UNSURE:
        return Ruling("undecided", found.text, f"{ours} {doubt} the reference, {theirs}.")
    if match is Match.WRONG_FORM:
        reason = f"{ours} has the value of the reference, {theirs}, but {context.objection}."
        return Ruling("incorrect", found.text, reason, "wrong_form")
    reason = f"{ours} differs from the reference, {theirs}."
    return Ruling("incorrect", found.text, reason, "wrong_answer")


def _may_be_a_part(found: Found, given: Answer, expected: Answer, context: Context) -> bool:
    """Outside English we may have missed where the prose gives the rest of a list."""
    if found.sureness is not Sureness.STATED or context.asked.language.is_english:
        return False
    return len(members(given.readings[0])) < len(members(expected.readings[0]))


def _by_parts(found: Found, expected: Answer, context: Context) -> tuple[Match, str]:
    """A single reference for a problem with several questions is taken to answer the last."""
    asked = context.asked
    is_single = len(members(expected.readings[0])) == 1
    if asked.has(Feature.PARTS) and is_single:
        each = [_answers(Answer(part, asked), expected, context) for part in found.parts]
        return max(each[-1], min(max(each), Match.UNSURE)), found.parts[-1]
    listed = ", ".join(found.parts)
    together = _answers(Answer(listed, asked), expected, context)
    if together is Match.DIFFERENT and not found.sureness.is_the_only_one:
        return Match.UNSURE, listed
    # Results that prose sets side by side are one answer. Boxes far apart may be steps.
    is_marked = found.sureness is Sureness.MARKED
    return min(together, Match.UNSURE) if is_marked else together, listed
