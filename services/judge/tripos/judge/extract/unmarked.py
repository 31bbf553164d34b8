"""Text with no marked answer: a whole response, or what follows an answer."""

import re

from tripos.judge import limits
from tripos.judge.asked import Asked
from tripos.judge.extract import prose
from tripos.judge.extract.found import Found, NoAnswer, Sureness, Unconcluded, Unread
from tripos.judge.extract.working import result_of
from tripos.judge.extract.wrappers import CODE, OUTPUT
from tripos.judge.parse.literals import has_digit
from tripos.judge.parse.notation import without_text_commands
from tripos.judge.parse.readings import is_formula

ERROR = re.compile(r"[a-zA-Z](?:Error|Exception)\b|Traceback|timed out|^Timeout")

_IS_PROSE = re.compile(
    r"[^\W\dA-Z]{2} [^\W\dA-Z]|\. [A-Z]|\n|[a-z]\"?:|\?|\d[a-z] ?=.*, ?[a-z] ?=|[。，：]"
)
_CLOSING_TAG = re.compile(r"</?\w{3,20}>")


def concluded(text: str, asked: Asked) -> Found:
    """The conclusion of the prose, or failing that what the last program printed."""
    before, ran, text = text.rpartition(OUTPUT)
    _, unrun, text = text.rpartition(CODE)
    text, language = text.strip(), asked.language
    if text.endswith(">") and "</" in text[-24:]:
        text = _CLOSING_TAG.sub("\n", text).strip()
    is_short = 0 < len(text) < 300
    if is_short and not ran and (language.failure.search(text) or ERROR.search(text.split()[0])):
        raise NoAnswer("The response is a server's error message.")
    is_short = is_short and text.upper() != "N/A" and "boxed" not in text
    is_bare = is_short and not (_IS_PROSE.search(text) or language.sentence.search(text))
    if is_bare and not unrun and is_formula(text, asked):
        return Found(text.rstrip("."), Sureness.STATED)
    if is_short and not unrun and _is_a_phrase(text, asked):
        return Found(text.strip('*".!。'), Sureness.STATED)
    if not language.knows(text, asked.text.lower() if asked.language.knows(asked.text) else ""):
        return _in_another_language(text, asked)
    try:
        return prose.conclusion(text, asked)
    except NoAnswer as why:
        if unrun:
            raise NoAnswer("The response ends with code that never ran.") from None
        end = text[-limits.PROSE_CHARS :]
        faults = language.corrects.search(end) and not language.negation.search(end)
        if ran and not (faults or language.rejects.search(end) or language.gives_up.search(end)):
            return _printed(before.rpartition(OUTPUT)[2], asked)
        is_unread = isinstance(why, Unconcluded) and is_bare
        if is_unread and has_digit(text) and not text[0].isalpha():
            return Found(result_of(text), Sureness.LIKELY)
        raise


def _is_a_phrase(text: str, asked: Asked) -> bool:
    """A reply of a few words that is no sentence about its answer, and so is the answer itself:
    "Odd", "all even n", "multiples of 4"."""
    language, words = (
        asked.language,
        without_text_commands(text).replace("\\(", "$").replace("\\)", "$").strip('*".!。$ '),
    )
    if len(words.split()) > 7 or any(sign in words for sign in ("\n", ". ", ":", "?", "(")):
        return False
    voices = (language.courtesy, language.oneself, language.plans, language.gives_up)
    if any(phrases.search(words) for phrases in (*voices, language.sentence, language.remark)):
        return False
    if not language.is_english:
        return (
            words.replace(" ", "").isalpha()
            and len(words.split()) <= 3
            and words[1:] == words[1:].lower()
        )
    if copula := language.copula.search(words):
        return len(words[: copula.start()].strip("$\\() ")) == 1 and not has_digit(words)
    if language.outcome.search(words) or (language.negation.opens(words) and has_digit(words)):
        return False
    return bool(language.qualifies.search(words)) or (
        len(words.split()) <= 3 and not has_digit(words)
    )


def _in_another_language(text: str, asked: Asked) -> Found:
    """We could not see a denial, so only a last line that is all mathematics is trusted."""
    line = text.rpartition("\n")[2]
    if not re.search(r"(?<!\\)\b[^\W\d_]{3}", line) and is_formula(line, asked):
        return Found(line, Sureness.LIKELY)
    try:
        return prose.conclusion(text, asked)._replace(sureness=Sureness.GUESSED)
    except NoAnswer:
        raise Unread("The response marks no answer, and its language is not known.") from None


def _printed(output: str, asked: Asked) -> Found:
    if ERROR.search(output):
        raise NoAnswer("The response's program ended in an error.")
    if not output.strip():
        raise NoAnswer("The response's program printed nothing.")
    found = concluded(output.rpartition("\n")[2], asked)
    return found._replace(sureness=Sureness.LIKELY if "\n" in output else Sureness.STATED)
