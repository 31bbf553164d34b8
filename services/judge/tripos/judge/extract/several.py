"""Whether several boxes are the parts of one answer, or only the last one counts."""

import re
from functools import cache
from itertools import pairwise

from tripos.judge.asked import Asked
from tripos.judge.extract.boxes import Box
from tripos.judge.extract.found import Found, Sureness
from tripos.judge.extract.steps import end_of_working, is_step
from tripos.judge.extract.working import CLAUSE, split
from tripos.judge.features import Feature
from tripos.judge.languages import Language

_DECORATION = re.compile(
    r"\\(?:text\w*|q?quad|left|right|(?:begin|end)\{\w+\*?\})|\\[()\[\],;! \\]|[$*{}&]|^\s*(?:-"
    r"|\d\.) ",
    re.MULTILINE,
)
_NAME = r"(?:\(?\\?[a-zA-Z]{1,6}(?:_\w+)?(?:\(\w\)|(?:, ?\w)+\))? ?= ?)"


def committed(boxes: list[Box], text: str, asked: Asked) -> Found:
    last = boxes[-1]
    if len(boxes) == 1:
        return Found(end_of_working(last.content, asked), Sureness.MARKED)
    if not asked.blanks:
        boxes = [box for box in boxes[:-1] if not _is_step(box, boxes, text, asked)] + [last]
    boxes = [box._replace(content=end_of_working(box.content, asked)) for box in boxes]
    if filled := _blanks_filled(boxes, text, asked) if len(boxes) > 1 else ():
        answer, parts = ", ".join(filled), filled
    else:
        answer, parts = _committed(boxes, text, asked)
    distinct = {_key(box): box.content for box in boxes}
    members = answer.split(", ")
    is_listed = answer != boxes[-1].content or (len(members) > 1 and asked.blanks > 0)
    others = (o for o in distinct.values() if o != answer and not (is_listed and o in answer))
    return Found(answer, Sureness.MARKED, parts, tuple(others), is_in_turn=bool(filled))


def _is_step(box: Box, boxes: list[Box], text: str, asked: Asked) -> bool:
    """A box that a comma or an "and" joins to the next is a member of a list."""
    gap = _gap(text[box.end : boxes[boxes.index(box) + 1].start])
    is_joined = gap and len(gap) < 40 and _connective(asked.language).fullmatch(gap)
    return not is_joined and is_step(box.content, boxes[-1].content, asked)


def _blanks_filled(boxes: list[Box], text: str, asked: Asked) -> tuple[str, ...]:
    """One box for each blank, in the problem's order. The words before each may say which it is."""
    if len(boxes) > asked.blanks > 0:
        results = [box for box in boxes if not is_step(box.content, boxes[-1].content, asked)]
        boxes = results if len(results) >= asked.blanks else boxes
    if not 0 < asked.blanks <= len(boxes) or _holds_the_others(boxes):
        return ()
    if len(boxes) > asked.blanks and len(split(boxes[-1].content, CLAUSE)) == asked.blanks:
        return ()
    cuts = [0, *(end for box in boxes for end in (box.start, box.end)), len(text)]
    *leads, rest = [text[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True)][
        -asked.blanks - 1 :
    ]
    boxes = boxes[-asked.blanks :]
    if any(asked.language.corrects.search(lead) for lead in leads[1:]):
        return ()
    # A noun straight after each box is its label. Otherwise the words before it are.
    nouns = ["".join(_gap(after[:30]).split()[:1]) for after in (*leads[1:], rest)]
    turns = asked.turns_of(nouns) if all(noun[:1].islower() for noun in nouns) else None
    turns = turns or asked.turns_of([lead.rstrip().rpartition("\n")[2][-40:] for lead in leads])
    return tuple(boxes[n].content for n in turns or range(len(boxes)))


@cache
def _connective(language: Language) -> re.Pattern[str]:
    """What may stand between two members of a list."""
    joins = f"{language.conjunction.pattern}|{language.disjunction.pattern}"
    return re.compile(rf"(?:[a-z]+ ?)??[,;，、]? ?(?:{joins})?,? ?{_NAME}?")


def _committed(boxes: list[Box], text: str, asked: Asked) -> tuple[str, tuple[str, ...]]:
    language = asked.language
    if len(boxes) > 1 and _are_of_different_unknowns(boxes[-2], boxes[-1], text, language):
        return _listed(boxes[-2:], text, repeats=True), ()
    if len({_key(box) for box in boxes}) == 1:
        return boxes[-1].content, ()
    gaps = [_gap(text[left.end : right.start]) for left, right in pairwise(boxes)]
    if gaps[-1] in ("\\approx", "≈") or (len(gaps[-1]) < 20 and language.roughly.closes(gaps[-1])):
        return f"{boxes[-2].content} \\approx {boxes[-1].content}", ()
    if language.reached.search(gaps[-1][-32:]) and asked.has(Feature.ONE):
        return _committed(boxes[:-1], text, asked)
    standing = _trailing(boxes, [not language.corrects.search(gap) for gap in gaps])
    adjacent = _trailing(
        boxes, [len(gap) < 40 and bool(_connective(language).fullmatch(gap)) for gap in gaps]
    )
    parts = tuple({_key(box): box.content for box in standing}.values())
    summary = language.sums_up.search(gaps[-1][-80:]) or _holds_the_others(standing)
    in_turn = (
        asked.has(Feature.LIST) and ("." in gaps[-1] or not language.consequence.search(gaps[-1]))
    ) or (len(standing) > 1 and language.in_turn.search(gaps[-1][-300:]))
    if len(adjacent) > 1 and len(adjacent) <= len(standing):
        return _listed(adjacent, text), parts if asked.has(Feature.PARTS) else ()
    if len(parts) < 2 or summary:
        return boxes[-1].content, ()
    if in_turn or (asked.has(Feature.SEVERAL) and all(_name(box, text) for box in standing)):
        return _listed(standing, text), ()
    return _listed(standing, text) if asked.has(Feature.PARTS) else boxes[-1].content, parts


def _are_of_different_unknowns(first: Box, second: Box, text: str, language: Language) -> bool:
    """Two equal boxes are usually one answer said twice."""
    if first.content != second.content or second.start - first.end > 40:
        return False
    names = {_name(first, text), _name(second, text)}
    in_turn = language.listed("cues", "respectively").search(text[second.end : second.end + 24])
    return bool(in_turn or len(names - {""}) == 2) and bool(
        _connective(language).fullmatch(_gap(text[first.end : second.start]))
    )


def _key(box: Box) -> str:
    return re.sub(r"\s|^[a-z] ?=|(?<=\\)[dt](?=frac)", "", box.content)


def _gap(text: str) -> str:
    return " ".join(_DECORATION.sub(" ", text).split())


def _trailing(boxes: list[Box], links: list[bool]) -> list[Box]:
    """The last box and those that are linked to it without a break."""
    start = len(links)
    while start and links[start - 1]:
        start -= 1
    return boxes[start:]


def _holds_the_others(boxes: list[Box]) -> bool:
    last = _key(boxes[-1])
    is_list = re.search(
        r",|\\cup|\\pm|\bor\b|\band\b", re.sub(r"\([^()]*\)", "", boxes[-1].content)
    )
    return bool(is_list) and any(_key(box) in last and _key(box) != last for box in boxes)


def _name(box: Box, text: str) -> str:
    before = text[max(0, box.start - 16) : box.start]
    named = re.search(r"(?<![\w^+\-*/])(?<![+\-*/] )([a-zA-Z](?:_\{?\w\}?)?) ?= ?\$?$", before)
    return named[1] if named and "=" not in box.content else ""


def _listed(boxes: list[Box], text: str, *, repeats: bool = False) -> str:
    names = [_name(box, text) for box in boxes]
    if all(names) and len(set(names)) > 1:
        items = [f"{name} = {box.content}" for name, box in zip(names, boxes, strict=True)]
        return ", ".join(items if len(set(items)) > len(set(names)) else dict.fromkeys(items))
    if repeats:
        return ", ".join(box.content for box in boxes)
    either = "or" in _gap(text[boxes[-2].end : boxes[-1].start][:40]).split()
    return (" or " if either else ", ").join({_key(box): box.content for box in boxes}.values())
