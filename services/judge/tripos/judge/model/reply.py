"""Reads a judge model's reply. A verdict counts only as a line of its own."""

import json
import re
from contextlib import suppress
from typing import Literal, NamedTuple

Finding = Literal["correct", "approximate", "incorrect", "no_answer", "unsure"]

# The sentences are those of AutoGenBench's checker, which a model may have been tuned to give.
_FINDINGS: dict[Finding, str] = {
    "correct": r"(?:the answer is )?correct|same",
    "approximate": r"(?:the answer is )?approximate(?:ly[ _]|d but should be )correct",
    "incorrect": r"(?:the answer is )?incorrect|different",
    "unsure": "unsure",
    "no_answer": r"no[ _]answer|the (?:reply|response) does(?:n't| not) contain an answer",
}
_ASIDE = r"(?:\. (?:correct answer|answer extracted):.*)?"

# Models write LaTeX into JSON as it is, where `\frac` would be a form feed and `\sqrt` an error.
_BARE_BACKSLASH = re.compile(r'(\\["\\]|\\u[0-9a-fA-F]{4}|\\n(?![a-z]))|\\')


class Ruling(NamedTuple):
    finding: Finding | None
    """None if there is no verdict, or there are two that differ."""
    answer: str | None
    reason: str | None


def read_reply(reply: str, response: str) -> Ruling:
    lines = _lines(reply)
    # A verdict that stands in the response may only have been quoted from it.
    planted = {line.lower() for line in _lines(response)} if len(lines) > 1 else set()
    verdicts = [line for line in lines if line.lower().startswith("verdict:")] or _unlabelled(lines)
    findings = {_finding(line) for line in verdicts if line.lower() not in planted}
    finding, answer = findings.pop() if len(findings) == 1 else None, _field("answer", lines)
    is_none = answer is not None and answer.lower().rstrip(".") == "none"
    if is_none and not re.search(r"\bnone\b", response, re.IGNORECASE):
        # It cannot both have no answer and have the right one.
        answer, finding = None, "no_answer" if finding in ("incorrect", "no_answer") else None
    return Ruling(finding, answer, _field("reason", lines))


def _unlabelled(lines: list[str]) -> list[str]:
    """Without its label, a verdict must open the reply with only details after it, or close it."""
    found = [line for line in lines if _finding(line)]
    opens = all(re.match("(?i)(?:correct )?answer|reason", line) for line in lines[1:])
    closes = lines[-1:] == found[-1:] and all(line.endswith(".") for line in lines[-2:-1])
    return found if (opens and lines[:1] == found[:1]) or closes else []


def _lines(text: str) -> list[str]:
    text = re.sub(r"^```\w*\n|\n```$", "", text.strip())
    # An object may end the reply, after some words on it.
    before, brace, rest = ("\n" + text).rpartition("\n{")
    if brace:
        with suppress(ValueError, RecursionError):
            fields = json.loads(with_escaped_latex("{" + rest), strict=False).items()
            pairs = (f"{key}: {' '.join(str(value).split())}" for key, value in fields)
            text = "\n".join([before, *pairs])
    lines = (re.sub(r"(?<=[a-z:])\*\*(?=[: ])|(?<=: )\*\*", "", line) for line in text.splitlines())
    return [stripped for line in lines if (stripped := line.strip(" \t*#`"))]


def with_escaped_latex(text: str) -> str:
    return _BARE_BACKSLASH.sub(lambda backslash: backslash[1] or "\\\\", text)


def _finding(line: str) -> Finding | None:
    text = line.lower().removeprefix("verdict:").strip(" *")
    matches = (
        name for name, form in _FINDINGS.items() if re.fullmatch(rf"(?:{form}){_ASIDE}\.?", text)
    )
    return next(matches, None)


def _field(name: str, lines: list[str]) -> str | None:
    values = (
        line.partition(":")[2].strip() for line in lines if line.lower().startswith(f"{name}:")
    )
    return next(values, None)
