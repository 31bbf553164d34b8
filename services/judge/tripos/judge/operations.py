"""The formulas that a question sets in words, as "the product of a + 2 and a - 2" does."""

from collections.abc import Iterator
from itertools import pairwise

from tripos.judge import formulas, limits
from tripos.judge.asked import Asked
from tripos.judge.evaluated import has_brackets, is_evaluated
from tripos.judge.extract.spans import MARK, Spans, spaced
from tripos.judge.languages import Phrases
from tripos.judge.parse.tree import Node, Symbol, variables, walk

_MOST_FORMULAS = 12


def leaves_work(given: Node, expected: Node) -> bool:
    """Whether it has terms to collect or brackets to multiply out, which the reference has not.
    Otherwise it is an answer even if it is only the question in signs, as x/2 may be."""
    if not variables(given):
        return False
    ours, theirs = (sum(isinstance(p, Symbol) for p in walk(node)) for node in (given, expected))
    is_unexpanded = has_brackets(given) and not has_brackets(expected)
    return ours > theirs or is_unexpanded or not is_evaluated(given, expected)


def in_words(asked: Asked) -> Iterator[Node]:
    """Some may not be what the question means. Those do no harm: they lack the answer's value."""
    question = asked.question[: limits.PROSE_CHARS]
    for sign, words in asked.language.table("operations").items():
        if words.search(question):
            trees = map(formulas.read, _applied(sign, words, question, asked))
            yield from (tree for tree in trees if tree is not None)


def _applied(sign: str, words: Phrases, question: str, asked: Asked) -> Iterator[str]:
    spans = Spans()
    text = spans.plain(spaced(spans.delimited(MARK.sub("", question))))
    operands = [f"({spans[mark]})" for mark in MARK.findall(text)[:_MOST_FORMULAS]]
    gaps = [gap.strip(" ,") for gap in MARK.split(text)]
    if sign.startswith("^"):
        for operand, (before, after) in zip(operands, pairwise(gaps), strict=False):
            if words.closes(before) or words.opens(after):
                yield operand + sign
        return
    runs: list[list[str]] = []
    for operand, gap in zip(operands, gaps, strict=False):
        if not runs or (gap and not (asked.cue("joins_operands").spell(gap) or words.spell(gap))):
            runs.append([])
        runs[-1].append(operand)
    for run in runs:
        if len(run) > 1:
            yield from (sign.join(run), sign.join(reversed(run)))  # as in "subtract a from b"
