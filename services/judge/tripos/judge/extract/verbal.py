"""A conclusion that is a word: yes or no, a name, "odd", "no solution"."""

import re

from tripos.judge.asked import Asked
from tripos.judge.extract.spans import MARK, Spans
from tripos.judge.features import Feature
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.notation import without_text_commands

_FIRST_WORD = re.compile(r"\W*(?:[^\W\d_]+, \x04?)??(?i:(yes|no))\x05?(?:[,.!:;]|$)")
_BOLD = re.compile(r"\x04([A-Za-z][A-Za-z ]{0,30})\.?\x05(?!:)")


def yes_or_no(pieces: list[str], asked: Asked) -> str | None:
    said = next(filter(None, map(_FIRST_WORD.match, pieces)), None)
    if not said:
        return None
    # "Yes, x = 4" keeps its value, where the problem asks for one.
    is_all = len(pieces) == 2 and not (has_digit(said.string) or MARK.search(said.string))
    is_taken_back = asked.language.corrects.opens(said.string[said.end() :])
    return said[1] if (asked.has(Feature.YES_OR_NO) or is_all) and not is_taken_back else None


def in_words(piece: str, spans: Spans, asked: Asked) -> str | None:
    language = asked.language
    if asked.has(Feature.YES_OR_NO) and language.concludes.search(piece):
        return "no" if language.negation.search(piece) else "yes"
    lists = [language.how_many]
    if len(language.codes) > 1:
        lists += [language.listed("words", meaning) for meaning in ("no solution", "\\mathbb{R}")]
    if phrase := next(filter(None, (phrases.search(piece) for phrases in lists)), None):
        return phrase[0]
    if (bold := _BOLD.search(piece)) and not language.courtesy.search(bold[1]):
        return bold[1]
    may_be_word = asked.has(Feature.MAYBE_WORD) and not (has_digit(piece) or MARK.search(piece))
    if asked.text and not (asked.has(Feature.WORD) or may_be_word):
        return None
    text = without_text_commands(spans.restore(piece)).rstrip(" .!")
    if reason := language.reason.search(text):
        text = text[: reason.start()] if reason.start() else text.rpartition(", ")[2]
    if asked.has(Feature.NAME) and not language.negation.search(text):
        words = (word.strip(",") for word in text.split())
        names = [w for w in words if w.istitle() and w.lower() not in language.vocabulary]
        if names and names[0] in asked.text:
            return names[0]
    *_, copula = [None, *language.predicates.every(text.partition(", not")[0])]
    predicate = text[copula.end() :].partition(",")[0].strip(" :") if copula else ""
    while adverb := language.adverb.opens(predicate):
        predicate = predicate[adverb.end() :].strip()
    is_word = predicate.replace(" ", "").isalpha() and len(predicate.split()) <= 2
    return predicate if is_word and not language.no_content.spell(predicate) else None
