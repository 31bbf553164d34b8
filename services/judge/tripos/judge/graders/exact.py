"""MATH's own check (Hendrycks et al., 2021): the last boxes, normalized and compared as strings.

Its quirks are kept on purpose, so that scores can be set beside published ones.
"""

import re

from tripos.judge.submission import Grade, Submission
from tripos.judge.verdicts import digest, shorten

_REPLACEMENTS = (
    ("\n", ""),
    ("\\!", ""),
    ("\\\\", "\\"),
    ("tfrac", "frac"),
    ("dfrac", "frac"),
    ("\\left", ""),
    ("\\right", ""),
    ("^{\\circ}", ""),
    ("^\\circ", ""),
    ("\\$", ""),
)
_INTEGER = r"(0|-?[1-9][0-9]*)"


def grade(submission: Submission) -> Grade:
    references = submission.key.any_of or [submission.key.reference]
    grades = [_compare(submission.response, reference) for reference in references]
    return next((each for each in grades if each.score), grades[0])


def _compare(response: str, reference: str) -> Grade:
    expected = _last_box(reference) or reference.rpartition("####")[2].strip()
    given = _last_box(response)
    if given is None:
        return Grade(0, "The response has no \\boxed{...}.", fault="no_answer")
    normal, normal_expected = _normalize(given), _normalize(expected)
    if normal is None or normal_expected is None:
        normal, normal_expected = given, expected
    same = normal == normal_expected
    relation = "matches" if same else "does not match"
    return Grade(
        same,
        f"As normalized text, {shorten(normal)} {relation} {shorten(normal_expected)}.",
        answer=shorten(given, 4000),
        vote=digest(_normalize(given) or given),
    )


def _last_box(text: str) -> str | None:
    command = "\\boxed" if "\\boxed" in text else "\\fbox"
    _, found, rest = text.rpartition(command)
    if not found or not rest.startswith("{"):
        return None
    depth = 0
    for brace in re.finditer("[{}]", rest):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return rest[1 : brace.start()]
    return None


def _normalize(text: str) -> str | None:
    """None where the original gives up and compares the raw strings."""
    for old, new in _REPLACEMENTS:
        text = text.replace(old, new)
    text, *units = text.split("\\text{ ")
    text = text.replace("\\%", "").replace("%", "")
    text = re.sub(r"(^|[ {])\.", r"\g<1>0.", text)
    if text.count("=") == 1 and text.index("=") <= 2:
        text = text.partition("=")[2]
    if len(units) > 1 or re.search(r"\\sqrt(?:$|\\sqrt)", text):
        return None
    text = re.sub(r"\\sqrt([^{])", r"\\sqrt{\1}", text).replace(" ", "")
    if re.search(r"\\frac(?:$|\\frac)", text):
        return None
    if not re.search(r"\\frac[^{](?:$|\\frac)", text):
        text = re.sub(r"\\frac([^{])(?:(?=\{)|(.))", _brace_fraction, text)
    if text == "0.5":
        return "\\frac{1}{2}"
    return re.sub(rf"^{_INTEGER}/{_INTEGER}$", r"\\frac{\1}{\2}", text)


def _brace_fraction(match: re.Match[str]) -> str:
    return "\\frac" + "".join(f"{{{digit}}}" for digit in match.groups() if digit)
