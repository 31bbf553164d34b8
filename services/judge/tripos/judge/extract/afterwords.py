"""What becomes of a marked answer, given what the response goes on to say.

Words overturn it only by plainly giving another. Otherwise they can at most put it in question.
"""

import re
from contextlib import suppress

from tripos.judge.asked import Asked
from tripos.judge.extract import prose
from tripos.judge.extract.denial import clause_before, is_provisional
from tripos.judge.extract.found import HEDGES, Found, NoAnswer, Sureness
from tripos.judge.extract.wrappers import CODE
from tripos.judge.features import Feature
from tripos.judge.languages import Language
from tripos.judge.parse.literals import has_digit

_VALUE = re.compile(r"[\s,:$*(\\]*(-?\d[\d.,/]*(?<![.,]))[$*)\\]*(?:[.,;!?]| or\b| instead|\s*$)")
_NUMBER = re.compile(r"-?\d+(?:[,./]\d+)*")
_SENTENCE_END = re.compile(r"[.!?]\s+|[。\n]")
MUSING = "The response breaks off while it is still reconsidering its answer."
_NEAR = 200
"""Doubt that gives no other answer counts only within this many characters."""


def reconsidered(found: Found, before: str, after: str, asked: Asked) -> Found:
    if len(after) < 8:
        return found._replace(after=after)
    language, found = asked.language, found._replace(after=after)
    offered = (_VALUE.match(after, cue.end()) for cue in language.offers.every(after[:_NEAR]))
    if any(value and value[1] != found.text for value in offered) and not asked.has(Feature.LIST):
        raise NoAnswer(HEDGES)
    if undecided := language.undecided.search(after[: 2 * _NEAR]):
        if found.others:
            raise NoAnswer(HEDGES)
        if language.oneself.search(clause_before(after[: undecided.end()], language)):
            return found._replace(sureness=Sureness.QUESTIONED)
    retraction = _retraction(after, language)
    cue = retraction or language.recants.search(after) or _replacement(before, after, asked)
    if cue or is_provisional(before, after, language):
        start = 0 if not cue else cue.end() if _VALUE.match(after, cue.end()) else cue.start()
        with suppress(NoAnswer):
            later = prose.conclusion(after[start:].lstrip(",: ").partition(CODE)[0], asked)
            # Words do not take the place of a number.
            is_value = has_digit(later.text) or "\\" in later.text or not has_digit(found.text)
            if later.text == found.text or not is_value:
                return found
            if later.sureness is not Sureness.GUESSED:
                return later
    if is_still_musing(before, after, language):
        raise NoAnswer(MUSING)
    if _ends_on_another(found.text, before, after, asked):
        return found._replace(sureness=Sureness.GUESSED)
    if retraction and retraction.start() < _NEAR // 2:
        return found._replace(sureness=Sureness.QUESTIONED)
    return found


def _retraction(after: str, language: Language) -> re.Match[str] | None:
    cue = language.retracts.search(after)
    if not cue and (cue := language.rejects.search(after)):
        # "That is wrong" is about the answer if nothing has come between, or a check has.
        lead = after[: cue.start()]
        is_next = len(lead.split()) < 5 and not has_digit(lead)
        if not (is_next or language.musing.search(lead) or language.checks.search(lead)):
            return None
    is_supposed = cue and language.condition.search(clause_before(after[: cue.start()], language))
    return None if is_supposed else cue


def _replacement(before: str, after: str, asked: Asked) -> re.Match[str] | None:
    """ "Actually, it is 5" replaces the answer. "Checking, I get 5" need not."""
    language = asked.language
    cue = language.replaces.search(after)
    lead = after[: cue.end()] if cue else ""
    if not cue or (language.checks.search(lead) and not language.corrects.search(cue[0])):
        return None
    is_same_thing = language.musing.search(lead) or not _names_another_thing(lead, before, asked)
    return cue if language.doubts.search(lead) and is_same_thing else None


def _names_another_thing(lead: str, before: str, asked: Asked) -> bool:
    """As "actually, the perimeter is" does, after an area."""
    language = asked.language
    copula = language.copula.closes(language.adverb.sub("", lead[-80:]))
    *_, noun = ["", *copula.string[: copula.start()].lower().split()] if copula else [""]
    names = (language.answer, language.result, language.sums_up, language.turns)
    is_known = noun in asked.sought or noun in before.lower() or any(p.search(noun) for p in names)
    return len(noun) > 3 and noun not in language.pronouns.words and not is_known


def _ends_on_another(answer: str, before: str, after: str, asked: Asked) -> bool:
    """The ways to take an answer back are endless. Whatever the words, a reply that turns against
    its number, and ends a sentence on another, leaves no sure answer."""
    answer, language = answer.rpartition("=")[2].strip(), asked.language
    said = ""
    for sentence in _SENTENCE_END.split(after, 4)[:4] if _NUMBER.fullmatch(answer) else ():
        said += f" {sentence[:400]}"
        if not (numbers := list(_NUMBER.finditer(sentence[:400]))):
            continue
        lead, rest = sentence[: numbers[-1].start()], sentence[numbers[-1].end() :]
        is_given = any(p.closes(lead) for p in (language.copula, language.outcome, language.turns))
        is_last = is_given and not rest.strip(" .!$*\\)")
        is_last = is_last or bool(language.names_it.opens(rest) or language.as_likely.opens(rest))
        is_supposed = language.condition.search(said) or language.not_meant.search(said)
        if not (is_last and language.turns.search(said)) or is_supposed or answer in sentence:
            return False
        return not _names_another_thing(lead, before, asked)
    return False


def is_still_musing(before: str, after: str, language: Language) -> bool:
    """Whether it stops in mid-sentence, on second thoughts about the answer."""
    text = after.rstrip()
    if text.endswith(("...", "…")):
        text = text.rstrip(".…")
    if text.endswith("**") or not (text[-1:].isalnum() or text.endswith(tuple(",，+-*/=(:"))):
        return False
    *earlier, last = _SENTENCE_END.split(text[-600:])
    is_working = language.plans.search(last) and not language.courtesy.search(last)
    if text[-1].isdigit():
        lead = last.rstrip("0123456789.,/- ")
        is_result = lead.endswith("=") or language.copula.closes(lead)
        is_operand = lead.endswith(tuple("+*×")) or language.operator.closes(lead)
        if not (is_operand or (is_working and not is_result and not language.outcome.closes(lead))):
            return False
    if language.musing.search(last):
        return True
    is_unfinished = not text[-1].isalpha() or is_working or language.unfinished.closes(last)
    is_tentative = language.tentative.search(clause_before(before, language))
    is_thinking = any(map(language.musing.search, [before[-60:], *earlier]))
    return bool((is_unfinished or language.checks.closes(last)) and (is_tentative or is_thinking))


def goes_on_thinking(after: str, language: Language) -> bool:
    """Whether what follows an answer may be the rest of a thought: it breaks off, or it sets out
    to do more. A unit or a noun may end the answer's own sentence without a stop."""
    *earlier, last = _SENTENCE_END.split(text := after.strip())
    if language.musing.search(text) or any(
        language.resolves.search(sentence) and not language.courtesy.search(sentence)
        for sentence in (*earlier, last)
    ):
        return True
    if text.endswith(("...", "…", "?", ",", ":")) or (
        earlier and language.plans.search(last) and not language.courtesy.search(last)
    ):
        return True
    bare = last.rstrip("*_$\"') ")
    if not any(map(str.isalnum, last)) or bare.endswith((*".!。>]}`", CODE)):
        return False
    return bool(
        earlier
        or len(last.split()) > 8
        or language.unfinished.closes(last)
        or bare.endswith(tuple("+-*/=("))
    )
