"""The answer that a response commits to. The reference is never looked at."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from tripos.judge import limits
from tripos.judge.asked import Asked
from tripos.judge.extract import markers, prose
from tripos.judge.extract.afterwords import MUSING, is_still_musing, reconsidered
from tripos.judge.extract.boxes import Box, find_boxes, unclosed_box
from tripos.judge.extract.denial import is_denied
from tripos.judge.extract.found import HEDGES, Found, NoAnswer, Sureness
from tripos.judge.extract.marked import after_first_sentence, value_in
from tripos.judge.extract.markers import Marker
from tripos.judge.extract.several import committed
from tripos.judge.extract.statement import stated
from tripos.judge.extract.steps import end_of_working, is_step
from tripos.judge.extract.unmarked import ERROR, concluded
from tripos.judge.extract.working import IMPLIES
from tripos.judge.features import Feature
from tripos.judge.languages import Language, is_unspaced
from tripos.judge.options import read_options
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.readings import is_formula

Extractor = Callable[[str, Asked], Found | None]
"""Gives None where the response has nothing of its sort, so that the next may try."""

_HEADING = re.compile(
    r"\n[#*\[【 ]{0,6}([^\W\d][\w ]{0,18}?) ?\d{0,3}\**(?:[:：\]】]|(?<=\d)\.|(?=\n))"
)
_DIGITS = re.compile(r"\d+")
_SIMPLE = re.compile(r"-?[\d./]+|\(?[A-J]\)?")
_DECIMAL = re.compile(r"-?\d*\.\d+")
_CLOSERS = r"(?:[\s$*]|\\[)\]]){0,12}+"
_RIVAL = re.compile(
    rf"{_CLOSERS},? ?\(?(\w+)\s+(?:\$|\\\()?(-?\d[\d./]*\d|-?\d)(?:\$|\\\))?\)?(?:[.,;](?!\d)|$)"
)
_NEXT_WORD = re.compile(rf"{_CLOSERS}(?:\\text\{{\s*)?([AaPp]\.?[Mm]\b|\\?%|[^\W\d_]+)")


def extract(text: str, asked: Asked, *, cut_off: bool = False) -> Found:
    """`text` is what `wrappers.visible` leaves of the response."""
    if not text:
        raise NoAnswer("The response is empty.")
    whole = _without_the_options(text, asked)
    text = _before_next_question(whole, asked)
    if _is_abandoned(text, asked.language):
        raise NoAnswer("The response breaks off inside its answer.")
    found = _first(_EXTRACTORS, text, asked) or concluded(text, asked)
    if found.sureness is not Sureness.MARKED:
        if is_still_musing("", text[-300:], asked.language):
            raise NoAnswer(MUSING)
        if cut_off and text == whole:
            raise NoAnswer("The response was cut off before it gave an answer.")
    return found._replace(text=stated(found.text, asked))


def _is_abandoned(text: str, language: Language) -> bool:
    """Whether it breaks off while giving an answer anew. Only a loop, or the whole answer once
    more, is known to be no change of mind."""
    if not text.endswith((".", "$")) and (begun := unclosed_box(text)):
        earlier = [box.content for box in find_boxes(text)[-2:]]
        loops = (
            len(earlier) == 2 and earlier[0] == earlier[1] and earlier[0].startswith(begun.content)
        )
        return not (loops or earlier[-1:] == [begun.content])
    verb = text[-1:] not in ".$}]>" and language.announces.closes(text[-60:])
    lead = text[-60:][: verb.end()][-24:] if verb else ""
    return bool(lead and language.answer.search(lead)) and text.count(lead) == 1 and "boxed" in text


def _first(extractors: tuple[Extractor, ...], text: str, asked: Asked) -> Found | None:
    return next(filter(None, (extractor(text, asked) for extractor in extractors)), None)


def _without_the_options(text: str, asked: Asked) -> str:
    """To copy out all of a problem's choices is to pick none."""
    if "\n" not in text or len(asked.options) < 3:
        return text
    end = "\n".join(text.split("\n")[-len(asked.options) :])
    return (
        text.removesuffix(end)
        if end.lstrip("( ").startswith(("A.", "A)", "A:")) and read_options(end) == asked.options
        else text
    )


def _before_next_question(text: str, asked: Asked) -> str:
    """A model that is not told to stop may go on to set itself another problem."""
    language = asked.language
    lines = text.replace("Human:", "\nHuman:")
    for label in ("Question:", "Q:", "Problem:"):
        lines = lines.replace(f". {label}", f".\n{label}")
    named = (
        h
        for h in _HEADING.finditer(lines)
        if h[1].lower().split()[-1] in language.new_question.words
    )
    headings = (heading for heading in named if language.new_question.spell(heading[1]))
    for heading in islice(headings, 8):
        before, question = lines[: heading.start()], lines[heading.end() :][:400].strip("* \n")
        question, *rest = question.replace("\nA:", "\nAnswer:").split("\n")
        if question[:40] in asked.text or (asked.has(Feature.PARTS) and has_digit(heading[0])):
            continue
        if not (set(question) & set("0123456789?？$\\") or language.asks.search(question)):
            continue
        announced = markers.announcements(before, language)
        marks = (
            find_boxes(before) or markers.tags(before, language) or markers.fields(before, language)
        )
        if marks or any(m.in_sentence or before[m.start] == "#" for m in announced):
            return before
        # A model may also ask itself questions on the way, but not about new numbers.
        numbers = (n for n in _DIGITS.findall(question) if not asked.gives(n))
        is_answered = any(map(language.answer.opens, rest)) or any(map(language.result.opens, rest))
        is_over = announced or has_digit(before.rstrip().rpartition("\n")[2].lstrip("0123456789."))
        if is_over and is_answered and set(numbers) - set(_DIGITS.findall(before)):
            return before
    return text


def _tagged(text: str, asked: Asked) -> Found | None:
    """A tag or a field that names itself the answer, unless a box comes after it."""
    marks = markers.tags(text, asked.language) or markers.fields(text, asked.language)
    if not marks or find_boxes(text[marks[-1].end :]):
        return None
    last = marks[-1]
    if not last.content:
        raise NoAnswer("The response announces an answer, and gives none.")
    boxes = find_boxes(text[: last.start])
    is_plain = (
        "boxed" not in last.content
        and len(last.content) < limits.PROSE_CHARS
        and is_formula(last.content, asked)
    )
    if boxes and not is_plain and not find_boxes(last.content):
        return None
    if boxes and is_plain and _DECIMAL.fullmatch(last.content) and "\\" in boxes[-1].content:
        # A prompt may ask for a decimal here, beside the exact value in the box.
        return Found(f"{boxes[-1].content} \\approx {last.content}", Sureness.MARKED)
    if len(marks) > 1 and _is_a_rival(marks[-2], last, text, asked):
        raise NoAnswer(HEDGES)
    listed = committed(marks, text, asked)
    if listed.text != last.content and len(marks) > 1:
        return listed._replace(after=text[last.end :])
    content = (
        listed.text
        if IMPLIES.search(last.content) and not find_boxes(last.content)
        else last.content
    )
    found = _first(_EXTRACTORS[1:], content, asked) or value_in(content, asked, whole=True)
    results = (
        end_of_working(b.content, asked)
        for b in boxes
        if not is_step(b.content, last.content, asked)
    )
    others = (*results, *(mark.content for mark in marks[:-1]))
    return found and reconsidered(
        found._replace(others=found.others + others), "", text[last.end :], asked
    )


def _boxed(text: str, asked: Asked) -> Found | None:
    every_box = find_boxes(text)
    boxes = [box for box in every_box if not _is_disowned(box, text, asked)]
    if not boxes:
        return None
    last, tail = boxes[-1], text[every_box[-1].end :]
    later = markers.announcements(tail, asked.language)
    if later and _overrides(later[-1], tail, last, asked) and (found := _announced(tail, asked)):
        return found._replace(others=tuple(box.content for box in boxes))
    if ERROR.search(last.content):
        raise NoAnswer("The response's program ended in an error.")
    if len(boxes) > 1 and _is_a_rival(boxes[-2], last, text, asked):
        raise NoAnswer(HEDGES)
    found = committed(boxes, text, asked)
    if len(boxes) > 1 and _follows_a_new_question(boxes[-2], last, text, asked):
        return found._replace(sureness=Sureness.GUESSED)
    if found.text == last.content:
        found = found._replace(text=_with_its_surroundings(last, text, asked))
    if "boxed" in found.text and len(inner := find_boxes(found.text)) == 1:
        outside = found.text[: inner[0].start].rpartition("=")[2] + found.text[inner[0].end :]
        found = found if has_digit(outside) else found._replace(text=inner[0].content)
    return reconsidered(found, text[max(0, last.start - 120) : last.start], tail, asked)


def _is_disowned(box: Box, text: str, asked: Asked) -> bool:
    before, after = text[max(0, box.start - 70) : box.start], text[box.end : box.end + 80]
    return is_denied(before, after, asked.language)


def _follows_a_new_question(earlier: Box, last: Box, text: str, asked: Asked) -> bool:
    """A question with no heading, about numbers that nobody gave, may be a new problem."""
    question = text[earlier.end : last.start].rpartition("?")[0].rpartition("\n")[2]
    numbers = set(_DIGITS.findall(question)) - set(_DIGITS.findall(text[: earlier.end]))
    return earlier.content != last.content and sum(not asked.gives(n) for n in numbers) > 1


def _is_a_rival(earlier: Box, last: Box, text: str, asked: Asked) -> bool:
    if earlier.content == last.content or asked.has(Feature.SEVERAL):
        return False
    language = asked.language
    sentence = text[earlier.end : last.start].replace("\n", ".").rpartition(".")[2]
    is_open = language.tentative.closes(text[: earlier.start][-16:]) and len(sentence) > 20
    return bool(
        language.offers.closes(sentence)
        or language.undecided.search(sentence)
        or (is_open and language.disjunction.search(sentence))
    )


def _with_its_surroundings(box: Box, text: str, asked: Asked) -> str:
    """A sign, a scale or a second value may stand just outside the box."""
    language = asked.language
    if text[max(0, box.start - 8) : box.start].replace("$", "").endswith(("is -", "= -", "=-")):
        return f"-({box.content})"
    if (rival := _RIVAL.match(text, box.end)) and language.disjunction.spell(rival[1]):
        return f"{box.content} or {rival[2]}"
    word = _NEXT_WORD.match(text, box.end)
    if not word or box.content.strip("0123456789.,:{}"):
        return box.content
    suffix = word[1][0] if is_unspaced(word[1]) else word[1]
    is_part = (
        suffix.lower() in language.scales or suffix.endswith("%") or language.suffix.spell(suffix)
    )
    return f"{box.content} {suffix}" if is_part else box.content


def _overrides(marker: Marker, tail: str, box: Box, asked: Asked) -> bool:
    """A later announcement counts if it is a new value, and not the box's in another form."""
    content = prose.first_sentence(marker.content)
    if asked.language.roughly.search(content) or "≈" in content or "approx" in content:
        return False
    if not is_formula(content, asked):
        return False
    lead = tail[: marker.start]
    are_whole = all(text.lstrip("-").rstrip(".").isdecimal() for text in (content, box.content))
    return bool(asked.language.corrects.search(lead)) or (marker.formal and are_whole)


def _announced(text: str, asked: Asked) -> Found | None:
    language = asked.language
    if boxes := find_boxes(text):
        text = text[boxes[-1].end :]
    if not (announced := markers.announcements(text, language)):
        return None
    *earlier, marker = announced
    if language.undecided.search(text[: marker.end][-200:]):
        raise NoAnswer(HEDGES)
    rest = text[marker.end :]
    goes_on = any(map(language.concludes.opens, rest[-limits.PROSE_CHARS :].split("\n")[1:]))
    is_plain = is_formula(prose.first_sentence(marker.content), asked)
    if goes_on and marker.start < 20 and not is_plain:  # it heads the whole working
        return concluded(text[marker.start :].partition(":")[2] or text, asked)
    found = value_in(marker.content, asked, whole=marker.formal, exclaims=marker.in_sentence)
    if not found:
        return None
    others = [other for other in earlier if other.content != marker.content]
    if others and _is_listed(others[-1], marker, text, asked):
        raise NoAnswer(HEDGES)
    if goes_on and not (marker.formal and is_plain and len(rest) < 400):
        with suppress(NoAnswer):
            later = concluded(rest, asked)
            if later.sureness is Sureness.STATED and (marker.start > 100 or not is_plain):
                return later if later.text != found.text else found
    values = (prose.first_sentence(other.content) for other in others)
    found = found._replace(others=tuple(value for value in values if is_formula(value, asked)))
    # What follows on the marker's own line has been weighed, but not whether the reply ends there.
    before = text[: marker.start][-120:]
    found = reconsidered(found, before, rest or after_first_sentence(marker.content), asked)
    return found._replace(after=text[marker.start :].partition(found.text or " ")[2] or rest)


def _is_listed(earlier: Marker, last: Marker, text: str, asked: Asked) -> bool:
    """Two announcements with no word between them offer two answers."""
    values = [prose.first_sentence(marker.content).rstrip(".") for marker in (earlier, last)]
    if values[0] == values[1] or not all(_SIMPLE.fullmatch(value) for value in values):
        return False
    language = asked.language
    between = set(re.findall(r"[^\W\d_]{2,}", text[earlier.start : last.start].lower()))
    is_bare = between <= language.answer.words | language.final.words | language.announces.words
    return is_bare and not asked.has(Feature.SEVERAL, Feature.PARTS)


_EXTRACTORS: tuple[Extractor, ...] = (_tagged, _boxed, _announced)
"""From the most explicit. After them comes the conclusion of the prose."""
