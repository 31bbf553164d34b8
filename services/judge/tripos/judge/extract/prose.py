"""The answer in text that has no box: the conclusion of its last few sentences."""

import re
from contextlib import suppress
from functools import lru_cache

from tripos.judge import limits
from tripos.judge.asked import Asked
from tripos.judge.extract.found import HEDGES, Found, NoAnswer, Sureness, Unconcluded, Unread
from tripos.judge.extract.roles import Role
from tripos.judge.extract.sentence import Claim, claim
from tripos.judge.extract.spans import BOLD, MARK, SPAN, UNBOLD, Spans, spaced
from tripos.judge.extract.verbal import in_words, yes_or_no
from tripos.judge.extract.working import result_of
from tripos.judge.features import Feature
from tripos.judge.languages import Language, english
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.readings import is_formula
from tripos.judge.parse.vocabulary import number_words, with_plain_joins

_LOOK_BACK = 5
_BOLD = re.compile(r"(?<![\w)])(\*{2,3}|__|\*(?=\w))(?=\S)([^\n]{1,200}?)(?<=\S)\1(?![\w(*])")
_BREAK = re.compile(
    r"(?<=[.!?。])(?<!\.[a-z]\.)(?<!approx\.)\x05?\s+|\n" rf"|(?<={SPAN}) *(?=[A-Z][a-z]+\b)"
)
_GREEK = "alpha|gamma|delta|epsilon|theta|kappa|lambda|sigma|omega"
# A dash before a lone value is its sign. It is a bullet before words, or in a list.
_BULLET = re.compile(
    rf"(?:[*•]|\d\d?[.)](?= *\S)|-(?= (?:{BOLD}|\w\w? ?=|.*:"
    rf"|.*(?<![\\\w])(?!(?:{_GREEK})\b)[^\W\d_]{{5,}}+(?!\()))) "
)
_VALUED = re.compile(rf"[\d\\=π∞∅]|{SPAN}|\b[B-H]\b|[(\x04]A\b|\bA\W*$")
_RESULT_LINE = re.compile(r"(?s)([^=:]{1,40}?) ?[=:] ?(.{1,80})")
_WORD = re.compile(r"[^\W\d_]{4,}")


def sentences(text: str, spans: Spans, language: Language) -> list[str]:
    if len(text) > limits.PROSE_CHARS:
        text = text[-limits.PROSE_CHARS :]
        text = text.partition("\n\n")[2] or text.partition("\n")[2] or text
    text = spaced(spans.delimited(text))
    if not language.is_english:  # Turkish joins an ending to a number: 54'tür
        text = re.sub(rf"(?<=[\d{SPAN[1:-1]}])'(?=\w\w)", " ", text)
    text = _BOLD.sub(rf"{BOLD}\2{UNBOLD}", text)
    written = [line.strip() for line in text.split("\n") if line.strip()]
    is_dashed = sum(line.startswith("- ") for line in written) > 1
    lines: list[str] = []
    for line in written:
        is_number = len(written) == 1 and line[0].isdigit()
        if (_BULLET.match(line) and not is_number) or (is_dashed and line.startswith("- ")):
            lines.append(line.partition(" ")[2])
        elif lines and _leads_on(lines[-1], language):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    pieces = map(str.strip, _BREAK.split("\n".join(lines)))
    return [p for p in pieces if any(map(str.isalnum, p)) or _VALUED.search(p)]


def _leads_on(line: str, language: Language) -> bool:
    """Whether its sentence goes on in the next line, as before a displayed formula."""
    last = line.rstrip(UNBOLD).rpartition(" ")[2]
    return last.endswith((":", ",")) or last in language.leads_on.words


@lru_cache(maxsize=16)
def first_sentence(text: str) -> str:
    spans = Spans()
    pieces = sentences(text[: limits.PROSE_CHARS], spans, english())
    return spans.restore(next(iter(pieces), "")).strip("* ")


def _named_results(pieces: list[str], spans: Spans, asked: Asked) -> list[str]:
    """The last lines, if each gives a value to another name: "x = 1", then "y = 2"."""
    found: list[tuple[str, str]] = []
    language = asked.language
    for piece in reversed(pieces[-12:]):
        line = spans.restore(piece).rstrip(" .,;")
        line = line.rpartition(": ")[2] if "=" in line.rpartition(": ")[2] else line
        leads = (language.disjunction, language.conjunction, language.consequence, language.copula)
        name = line.partition("=")[0] if "=" in line else line[:4]
        line = line[max((m.end() for p in leads for m in p.every(name)), default=0) :].lstrip(", ")
        if not line:
            continue
        named = _RESULT_LINE.fullmatch(line)
        if not named or len(_WORD.findall(named[1])) > 2 or not is_formula(line, asked):
            break
        # One name twice is a step and its result, unless both are whole roots of an equation.
        earlier = [value for name, value in found if name == named[1]]
        are_roots = all(v.rpartition("=")[2].strip(" -").isdecimal() for v in (line, *earlier))
        if earlier and not (asked.has(Feature.SEVERAL) and are_roots and line not in earlier):
            break
        found.append((named[1], result_of(line)))
    return [value for _, value in reversed(found)] if len(found) > 1 else []


def conclusion(text: str, asked: Asked) -> Found:
    spans, language = Spans(), asked.language
    pieces = sentences(text, spans, language)
    if reply := yes_or_no([*reversed(pieces[-_LOOK_BACK:]), *pieces[:1]], asked):
        return Found(reply, Sureness.STATED)
    if pieces and _is_cut_off(pieces[-1], text):
        raise NoAnswer("The response breaks off before it has an answer.")
    if len(pieces) > 1 and pieces[0].strip(f"-,.{BOLD}{UNBOLD}").isdecimal():
        # A reply may open with its answer, and then explain it.
        draws = (language.concludes, language.corrects)
        if all(_WORD.search(p) and not any(d.search(p) for d in draws) for p in pieces[1:]):
            return Found(
                spans.restore(pieces[0]), Sureness.STATED if "\n" in text else Sureness.GUESSED
            )
    said = [piece for piece in pieces[-12:] if len(pieces) == 1 or not _is_remark(piece, language)]
    found = _last_claim(said[-_LOOK_BACK:], spans, asked)
    parts = () if found.parts or len(said) < 2 else tuple(_named_results(said, spans, asked))
    if parts and asked.has(Feature.IN_TURN) and len(parts) == len(asked.names):
        return Found(", ".join(parts), Sureness.STATED)
    return found._replace(parts=parts) if parts else found


def _last_claim(pieces: list[str], spans: Spans, asked: Asked) -> Found:
    """The last sentence that asserts a result. A value that is only mentioned is a guess."""
    language = asked.language
    in_passing: Found | None = None
    goes_on, is_outrun, denied = False, False, ""
    # We know too few of another language's verbs and prepositions to tell its roles apart.
    weakest = Role.MENTIONED if language.is_english else Role.OPERAND
    for index, piece in reversed(list(enumerate(pieces))):
        found, earlier = _claim(piece, spans, asked), pieces[:index]
        if piece.endswith("?") or _only_plans(piece, found, language):
            if found:
                break
            goes_on = goes_on or not language.courtesy.search(piece)
            continue
        role = found.role if found else Role.ASIDE
        may_be_words = not in_passing and (role < Role.RESULT or asked.has(Feature.WORD))
        if may_be_words and (words := in_words(piece, spans, asked)):
            return Found(words, Sureness.STATED)
        concludes = bool(language.concludes.search(piece))
        if not found or role < weakest:
            if _denies(piece, language) and language.contrast.opens(piece):
                break
            # A later number that could not be placed may be the real conclusion.
            is_outrun = is_outrun or bool(
                found and has_digit(found.text) and not asked.gives(found.text)
            )
            denied += spans.restore(piece) if _denies(piece, language) else ""
            if found and concludes and role is Role.OPERAND and not asked.gives(found.text):
                in_passing = in_passing or Found(found.text, Sureness.GUESSED)
            continue
        if found.text in denied:
            break
        is_firm = concludes or role is Role.SOUGHT or found.computed
        is_firm = is_firm and (concludes or not language.generalises.search(piece))
        if not is_firm and any(map(language.gives_up.search, earlier)):
            raise NoAnswer("The response gives up without an answer.")
        sureness = _sureness(found, piece, language)
        if role < Role.RESULT and not concludes and (earlier or pieces[index + 1 :]):
            is_last = (
                index == len(pieces) - 1 and piece.endswith(".") and not _denies(piece, language)
            )
            unsure = Sureness.LIKELY if is_last or not language.is_english else Sureness.GUESSED
            in_passing = in_passing or Found(found.text, unsure, found.parts)
            continue
        if in_passing and not (concludes or BOLD in piece or index == 0):
            break
        if earlier and not concludes and (other := _rival(piece, found, earlier[-1], spans, asked)):
            return other
        if goes_on:
            sureness = Sureness.QUESTIONED if sureness is Sureness.STATED else Sureness.GUESSED
        elif (in_passing or is_outrun) and sureness is Sureness.STATED:
            sureness = Sureness.LIKELY
        return Found(found.text, sureness, found.parts)
    if in_passing:
        return in_passing
    if not language.is_english and not any(_denies(piece, language) for piece in pieces[-1:]):
        raise Unread("The response marks no answer, and none could be told from its prose.")
    raise Unconcluded("The response states no final answer.")


def _rival(piece: str, found: Claim, previous: str, spans: Spans, asked: Asked) -> Found | None:
    """The sentence before may have given the very thing that was sought, or another of several."""
    language = asked.language
    if asked.has(Feature.PARTS) or language.corrects.search(piece) or not _WORD.search(piece):
        return None
    other = None
    with suppress(NoAnswer):  # "x is either 2 or 9" may be a step that this sentence settles
        other = _claim(previous, spans, asked)
    if not other or other.role < Role.RESULT or other.text == found.text:
        return None
    if all(map(language.tentative.search, (previous, piece))):
        raise NoAnswer(HEDGES)
    if language.in_turn.search(piece):
        return Found(found.text, Sureness.GUESSED)
    is_aside = not asked.sought.intersection(_WORD.findall(piece.lower()))
    is_further = found.computed or language.sums_up.search(piece) or "=" in other.text
    if is_further and not language.digresses.opens(piece):
        return None
    if other.role is Role.SOUGHT and found.role < Role.SOUGHT and is_aside:
        return Found(
            other.text, Sureness.STATED if language.digresses.opens(piece) else Sureness.LIKELY
        )
    return None


def _sureness(found: Claim, piece: str, language: Language) -> Sureness:
    # Another language may put its "not" where we do not look for it.
    if not language.is_english and language.negation.search(piece):
        leads = (piece[: mark.start()] for mark in _VALUED.finditer(piece))
        if not (language.contrast.search(piece) or any(map(language.denies_next.closes, leads))):
            return Sureness.GUESSED
    return Sureness.STATED if found.is_alone else Sureness.LIKELY


def _only_plans(piece: str, found: Claim | None, language: Language) -> bool:
    plan = language.plans.search(piece.lstrip(f"{BOLD}*#>( "))
    if not plan or not found or found.computed:
        return bool(plan and not found)
    # "The t that will give the least value is 3" looks ahead only in its subject.
    if plan.start():
        return found.role < Role.RESULT
    # "So we need to buy 7 more" has a new number, and nothing left to find.
    has_more = language.asks.search(piece) or language.checks.search(piece)
    return bool(has_more or not (language.concludes.opens(piece) and piece.endswith(".")))


def _denies(piece: str, language: Language) -> bool:
    lists = (language.negation, language.denies_last, language.rejects, language.retracts)
    return any(phrases.search(piece) for phrases in lists)


def _claim(piece: str, spans: Spans, asked: Asked) -> Claim | None:
    language = asked.language
    found, sentence = None, ""
    if _VALUED.search(piece) or number_words().search(piece) or not language.is_english:
        sentence = spans.plain(with_plain_joins(piece[-600:], language))
        found = claim(sentence, spans, asked)
    asserted = found and found.role >= Role.RESULT
    beside = (
        sentence[offer.end() :].lstrip(f" {BOLD}") for offer in language.offers.every(sentence)
    )
    is_offered = len(MARK.findall(sentence)) > 1 and any(map(MARK.match, beside))
    if is_offered or language.undecided.search(piece):
        raise NoAnswer(HEDGES)
    if language.gives_up.search(piece) and not (asserted and language.resumes.search(piece)):
        raise NoAnswer("The response gives up without an answer.")
    if not found and (language.retracts.search(piece) or language.rejects.search(piece)):
        raise Unconcluded("The response takes its answer back, and gives no other.")
    of_oneself = language.oneself.search(piece) and not language.concludes.search(piece)
    return None if of_oneself and language.is_english and not asserted else found


def _is_remark(piece: str, language: Language) -> bool:
    if not language.remark.opens(piece):
        return False
    return not (language.draws.search(piece) or language.replaces.search(piece))


def _is_cut_off(last: str, text: str) -> bool:
    if text.removeprefix("```json").lstrip("\n {").startswith('"') and "{" in text[:12]:
        return not text.rstrip("`\n ").endswith("}")
    unclosed = sum(map(last.count, "([{")) > sum(map(last.count, ")]}"))
    return last[-1] not in ".!" and (unclosed or last[-1] in "-+*/=,^\\" or "\\begin" in last)
