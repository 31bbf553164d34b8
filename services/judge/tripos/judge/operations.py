"""The formulas that a question sets in words, as "the product of a + 2 and a - 2" does."""

from collections.abc import Iterator

from tripos.judge import formulas, limits
from tripos.judge.asked import Asked
from tripos.judge.extract.spans import MARK, Spans, spaced
from tripos.judge.parse.tree import Call, Node, variables

_MOST_OPERANDS = 4
_MOST_FORMULAS = 12


def in_words(asked: Asked) -> Iterator[Node]:
    """Each operation that the question names, applied to neighbouring formulas of the question.

    Some of these are not what it means. Those do no harm, since they lack the answer's value."""
    named = asked.language.table("operations").items()
    signs = [sign for sign, words in named if words.search(asked.question)]
    written = _operands(asked.question) if signs else []
    for sign in signs:
        for text in _applied(sign, written):
            # Arithmetic on plain numbers may be a good answer, as 3/4 is for a quotient.
            if isinstance(tree := formulas.read(text), Call) and variables(tree):
                yield tree


def _operands(question: str) -> list[str]:
    spans = Spans()
    text = spans.plain(spaced(spans.delimited(MARK.sub("", question[: limits.PROSE_CHARS]))))
    return [f"({spans[mark]})" for mark in MARK.findall(text)[:_MOST_FORMULAS]]


def _applied(sign: str, operands: list[str]) -> Iterator[str]:
    if sign.startswith("^"):
        yield from (operand + sign for operand in operands)
        return
    for start in range(len(operands)):
        for end in range(start + 2, min(start + _MOST_OPERANDS, len(operands)) + 1):
            yield sign.join(operands[start:end])
            yield sign.join(reversed(operands[start:end]))  # "subtract a from b"
