"""The marks that JSON, encodings and spreadsheets leave on text that they have changed."""

import re

_ESCAPES = {"\b": "b", "\f": "f", "\t": "t", "\r": "r", "\n": "n", "\a": "a", "\v": "v"}
# Tabs and line breaks also occur on purpose, so only the tails of LaTeX's commands count.
_AFTER_NEWLINE = re.compile(
    r"\n(?:(?:eq(?! ?[=(_]|\d ?=)|abla|otin|leq|geq|mid(?= [^=]))(?![a-zA-Z])"
    r"|(?<=[\w})] \n)e(?= ?[-\d]| [a-z\\]\S*\$))"
)
_EATEN = re.compile(
    r"\t(?:imes|ext(?:[a-z]{2}|circ|style|degree|normal)?(?=\s?[{\\^\d])|frac|heta|riangle|ilde"
    r"|anh?(?=\s?[\\(^{]| [a-zA-Z\d]\b| \d)|o(?= ?[\\\d])|au|herefore|binom)(?![a-zA-Z])"
    r"|\r(?:ight(?:arrow)?|ho|angle|floor|ceil|m|vert)(?![a-zA-Z])"
    r"|\a(?:lpha|ngle|pprox|st|rc[a-z]+)(?![a-zA-Z])|\v(?:ec|ar[a-z]+|dots|ert|ee)(?![a-zA-Z])"
    r"|[\x08\f][a-zA-Z]{1,12}"
    f"|{_AFTER_NEWLINE.pattern}"
)
_CONTROL = re.compile("[\a\b\t\v\f\r]")
_UNDECODED = re.compile("[\udc80-\udcff]")
# What UTF-8's commonest lead bytes and their followers look like in Windows-1252.
_FOLLOWER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MISDECODED = re.compile(f"[ÂÃÎÏ]{_FOLLOWER}|â[€ˆ‰†]{_FOLLOWER}")

_MONTH = (
    r"(?:jan|feb|fév|m[aä]r|mrz|a[pv]r|abr|ma[yi]|jun|jul|jui|aug|ago|aoû|sep|o[ck]t|nov|d[eé][cz]"
    r"|dic|ene)[a-zé]{0,6}\.?"
)
_CLOCK = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m|z)?)?"
_SHORT_DATE = re.compile(rf"\d\d?(?:-|\. ?){_MONTH}|{_MONTH}-\d\d|\d\d?月\d\d?日", re.I)
_FULL_DATE = re.compile(
    rf"(?:\d\d?([-/.])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([-/.])\d\d?\2\d\d?|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?, \d{{4}}){_CLOCK}",
    re.I,
)
_ERROR = re.compile(r"#(?:NAME\?|VALUE!|DIV/0!|REF!|NUM!|NULL!|N/A|SPILL!|ERROR!|#{3,})|Err:5\d\d")

DATE_CAUSE = (
    "a spreadsheet has made a date or a time of what was typed (1/2 becomes 2-Jan); format the "
    "column as text and type it again"
)


def lost_command(text: str) -> str | None:
    """The first of LaTeX's commands whose backslash was read as an escape."""
    if _CONTROL.search(text):
        found = _EATEN.search(text)
    else:
        found = _AFTER_NEWLINE.search(text) if "\n" in text else None
    return _restored(found) if found else None


def _restored(found: re.Match[str]) -> str:
    return "\\" + _ESCAPES[found[0][0]] + found[0][1:]


def in_text(text: str) -> str | None:
    """What an encoding has done to a problem or a reference, if anything."""
    if text.isascii():
        return None
    if _UNDECODED.search(text):
        return "has bytes that do not fit the file's encoding; save it as UTF-8, or use --encoding"
    if found := _MISDECODED.search(text):
        return f"has {found[0]!r}, which is UTF-8 that was once opened as Windows-1252"
    return None


def repaired(text: str) -> str:
    """The text with the backslashes that JSON took from LaTeX's commands put back."""
    return _EATEN.sub(_restored, text)


def in_answer(answer: str, problem: str) -> str | None:
    """What a spreadsheet has done to a bare answer, if anything."""
    if len(answer) > 40 or answer.isdecimal():
        return None
    if _SHORT_DATE.fullmatch(answer) or (
        _FULL_DATE.fullmatch(answer) and not re.search(r"\b(?:date|day|when)\b", problem, re.I)
    ):
        return f"is {answer}: {DATE_CAUSE}, or write \\text{{{answer}}} if a date is meant"
    if answer in ("NaN", "nan", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "\\N"):
        return f"is {answer}, which marks a gap; write \\text{{{answer}}} if it is the answer"
    if re.fullmatch(r"[\d.,]+-", answer):
        return f"is {answer}; write the minus sign first"
    if _ERROR.fullmatch(answer):
        return f"is {answer}, a spreadsheet's error; format the column as text and type it again"
    if "?" in answer or "\ufffd" in answer:
        return (
            f"is {answer}: it is unknown, or a sign such as π was lost when the file was saved in "
            "a Windows encoding; type it again and save as UTF-8"
        )
    return None
