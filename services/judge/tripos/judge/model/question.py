"""What a judge model is sent.

`llm` has it mark the whole response, as AutoGenBench does. `cascade` only has it compare two final
answers, since a small model that is shown the working sets about solving the problem.
"""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from tripos.judge.asked import read_problem
from tripos.judge.extract.wrappers import without_thinking
from tripos.judge.features import Feature
from tripos.judge.limits import MODEL_RESPONSE_CHARS
from tripos.judge.submission import Messages, Submission
from tripos.judge.verdicts import digest

_PROBLEM_CHARS, _END_CHARS, _NEARBY_CHARS = 1000, 1000, 200
_LEFT_OUT = "[...]"
_SCHEMA = {
    "type": "object",
    "properties": {
        "answer": {"type": "string"},
        "verdict": {"type": "string", "enum": ["same", "unsure", "different"]},
    },
    "required": ["answer", "verdict"],
    "additionalProperties": False,
}


class Question(NamedTuple):
    messages: Messages
    schema: dict[str, Any] | None = None
    """Of the reply."""
    needs_images: bool = True


Asking = Callable[[Submission, str | None], Question]
"""The second argument is the rules' best guess at the response's answer."""


def marking(submission: Submission, _: str | None) -> Question:
    response = without_thinking(submission.response).strip()
    if len(response) > MODEL_RESPONSE_CHARS:
        response = "[the beginning is left out]\n" + response[-MODEL_RESPONSE_CHARS:]
    reference = _reference(submission)
    return Question(
        quoted(prompt("mark"), problem=submission.problem, reference=reference, response=response)
    )


def comparing(submission: Submission, extracted: str | None) -> Question:
    problem, reference = submission.problem, _reference(submission)
    rounding = "A correctly rounded decimal of the reference is the same."
    if tolerance := submission.settings.tolerance or submission.key.relative_tolerance:
        rounding = f"A number within {tolerance * 100:g}% of the reference is the same."
    elif wants_exact(submission):
        rounding = "A rounded decimal is not the same as an exact value."
    if len(problem) > _PROBLEM_CHARS:
        problem = f"{problem[: _PROBLEM_CHARS // 2]} {_LEFT_OUT} {problem[-_PROBLEM_CHARS // 2 :]}"
    # A reference without a box may be one long answer, all of which matters.
    reference = _conclusion(reference, None) if "\\boxed" in reference else reference
    response = _conclusion(without_thinking(submission.response).strip(), extracted)
    instructions = prompt("compare").replace("{rounding}", rounding)
    messages = quoted(instructions, problem=problem, reference=reference, response=response)
    # Two values are compared as they stand, but what an option stands for may only be drawn.
    is_option = submission.key.answer_kind == "choice" or reference.strip("()").isalpha()
    return Question(messages, _SCHEMA, needs_images=is_option or not problem.strip())


def wants_exact(submission: Submission) -> bool:
    return submission.settings.strict or read_problem(submission.problem).has(Feature.EXACT)


def _reference(submission: Submission) -> str:
    if alternatives := submission.key.any_of:
        return "\n".join(["Any one of these is right:", *alternatives])
    return submission.key.reference


def _conclusion(text: str, answer: str | None) -> str:
    """The end of a text and, if its answer or last box comes before that, the lines around it."""
    start = len(text) - _END_CHARS
    place = max(text.rfind("\\boxed"), text.rfind(answer) if answer else -1)
    if start <= 0:
        return text
    if not 0 <= place < start + _NEARBY_CHARS:
        return f"{_LEFT_OUT} {text[start:]}"
    begin, end = max(0, place - _NEARBY_CHARS), place + len(answer or "") + 2 * _NEARBY_CHARS
    if end >= start:
        return f"{_LEFT_OUT} {text[begin:]}"
    return f"{_LEFT_OUT} {text[begin:end]} {_LEFT_OUT} {text[start:]}"


def quoted(system: str, **parts: str) -> Messages:
    """The instructions, and then each part between two lines that name it."""
    # A text cannot hold its own hash, so it cannot close its quotation.
    tag = digest("".join(parts.values()))[:12]
    each = (f"BEGIN {n.upper()} {tag}\n{text}\nEND {n.upper()} {tag}" for n, text in parts.items())
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n\n".join(each)}]


@cache
def prompt(name: str) -> str:
    return files("tripos.judge.model").joinpath(f"{name}.txt").read_text("utf-8").strip()
