"""The value in an answer that is a whole sentence, such as "Ann has 12 apples"."""

import re

from tripos.judge.asked import Asked
from tripos.judge.extract.roles import Role
from tripos.judge.extract.sentence import claim
from tripos.judge.extract.spans import MARK, Spans
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.notation import without_text_commands
from tripos.judge.parse.readings import is_formula

_WORDS_AND_DIGIT = re.compile(r"[a-z] [a-z]{2}.*\d|\d.*[a-z]{2} [a-z]", re.DOTALL)


def stated(text: str, asked: Asked) -> str:
    """The text itself, unless it is a plain sentence about one value."""
    if len(text) > 300 or " " not in text or not _WORDS_AND_DIGIT.search(text):
        return text
    if asked.language.qualifies.search(text) or is_formula(text, asked):
        return text
    spans = Spans()
    sentence = spans.plain(" ".join(spans.delimited(without_text_commands(text)).split()))
    values = [mark for mark in MARK.findall(sentence) if has_digit(spans[mark])]
    found = claim(sentence, spans, asked)
    if not found or found.role < Role.MENTIONED or not has_digit(found.text):
        return text
    # Another number may be left out only if the problem gave it.
    is_all = all(spans[mark] in found.text or asked.gives(spans[mark]) for mark in values)
    return found.text if is_all and asked.language.knows(text, asked.text.lower()) else text
