"""The value in what a tag holds or an announcement introduces, which may be a whole sentence."""

import re
from contextlib import suppress

from tripos.judge import limits
from tripos.judge.asked import Asked
from tripos.judge.extract import prose
from tripos.judge.extract.afterwords import reconsidered
from tripos.judge.extract.found import Found, NoAnswer, Sureness, Unconcluded
from tripos.judge.extract.steps import name_in
from tripos.judge.extract.working import result_of
from tripos.judge.features import Feature
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.readings import is_formula

_CAPITAL = re.compile(r"(?<![a-zA-Z])[A-J](?![a-zA-Z])")
_REMARK = re.compile(r"(?<=[\d$)]) \([a-z]{3,} [^()]*\)$")
_ONLY_NUMBERS = re.compile(r"-?\d+(?:\.\d+)?(?:\s+-?\d+(?:\.\d+)?)+")
_LETTER = re.compile(r"(?i:option |choice )?\(?([A-J])(?:[).:,]|$)|((?i:yes|no))[,.;!]")


def value_in(content: str, asked: Asked, *, whole: bool, exclaims: bool = False) -> Found | None:
    """None if it is no answer, so that the prose must decide. A `whole` content is one regardless.

    Where the sentence `exclaims`, a last "!" is no factorial.
    """
    if "boxed" in content and content.count("{") > content.count("}"):
        raise NoAnswer("The response breaks off inside its answer.")
    if not content.strip("$*.\\()[] "):
        raise NoAnswer("The response announces an answer, and gives none.")
    if len(content) > limits.PROSE_CHARS:  # a long line may go on after the answer's sentence
        content = content[: limits.PROSE_CHARS].rpartition(". ")[0] or content
    if content.isdecimal() or len(content) > limits.PROSE_CHARS:
        return Found(content, Sureness.MARKED)
    # Rows of numbers, as in a grid, are one answer. A line that is only repeated is not.
    rows = content.strip().partition("\n\n")[0].rstrip(". ")
    if _ONLY_NUMBERS.fullmatch(rows) and len(set(rows.split())) > 1 and "\n" in rows:
        return Found(rows, Sureness.MARKED)
    language, content = asked.language, _tidied(content)
    if len(re.findall(r"(?<!\w)([A-J])[.)] ", content.partition("\n")[0])) > 1 and _LETTER.match(
        content
    ):
        return Found(content.partition("\n")[0], Sureness.MARKED)
    if not language.is_english and language.denies_last.search(content[:60]):
        return None
    sentence = prose.first_sentence(content).rstrip(".")
    aside = language.aside.search(sentence) or language.reason.search(sentence)
    first = sentence[: aside.end()].rpartition(" ")[0].rstrip(" ,") if aside else ""
    first = _REMARK.sub("", first or sentence)
    if first.startswith("\\begin{align"):
        first = result_of(first)
    if (
        exclaims
        and not first.lstrip("0123456789,.")[1:]
        and not asked.has(Feature.ABOUT_ARRANGEMENTS)
    ):
        first = first.removesuffix("!")
    letters = _CAPITAL.findall(first)
    if (
        not language.is_english
        and len(letters) == 1
        and letters[0] in asked.options
        and not has_digit(first)
    ):
        return Found(letters[0], Sureness.MARKED)
    is_explained = aside and not (has_digit(first) or letters) and has_digit(sentence)
    is_working = re.match(r"[^\W\d]{2}[^\n]*[^:\n]\n[^\d]*\d", content) and "\\begin" not in content
    if not (is_explained or is_working) and is_formula(first, asked):
        rest = sentence[len(first) :] + ". " + after_first_sentence(content)
        return reconsidered(Found(first, Sureness.MARKED), "", rest, asked)
    if letter := _LETTER.match(first):
        is_all = letter[1] and len(letters) == 1
        if is_all or (letter[2] and not has_digit(first)):
            return Found(letter[letter.lastindex or 0], Sureness.MARKED)
        return Found(first, Sureness.MARKED)
    if len(first.split()) <= 5 and not has_digit(first) and not is_working:
        is_empty = language.no_content.opens(first) or language.plans.search(first)
        if is_empty or language.is_english or not (has_digit(content) or "$" in content):
            return None if is_empty else Found(first, Sureness.MARKED)
    with suppress(Unconcluded):
        opens_with_value = content.startswith((*"-0123456789$*", "\\(", "\\["))
        lead = "The answer is " * (language.is_english and opens_with_value)
        found = prose.conclusion(lead + content, asked)
        is_plain = found.sureness is Sureness.STATED and not found.parts
        return found._replace(sureness=Sureness.MARKED) if is_plain else found
    return Found(first, Sureness.MARKED) if whole and not language.plans.search(first) else None


def after_first_sentence(content: str) -> str:
    return content.replace("。", ". ").partition(". ")[2]


def _tidied(content: str) -> str:
    """A list of lines as one line, and without the end of a formula that held the announcement."""
    lines = [line.strip() for line in content.split("\n") if line.strip()]
    if len(lines) > 1 and all(line.startswith(("- ", "* ", "• ")) for line in lines):
        content = ", ".join(line[2:] for line in lines)
    elif len(lines) == len({name_in(line.lstrip("$\\( ")) for line in lines} - {None}) > 1:
        content = ", ".join(line.rstrip(",;") for line in lines)
    for opener, closer in (("\\[", "\\]"), ("\\(", "\\)"), ("$$", "$$"), ("$", "$"), ("{", "}")):
        is_odd = (
            content.count(closer) % 2
            if opener == closer
            else content.count(closer) > content.count(opener)
        )
        if is_odd and content.rstrip(" .*").endswith(closer):
            content = content.rstrip(" .*").removesuffix(closer).strip()
    return content or "."
