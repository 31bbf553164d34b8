"""What a judge model is sent.

`llm` has it mark the whole response, as AutoGenBench does. `cascade` only has it compare two final
answers, since a small model that is shown the working sets about solving the problem.
"""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from tripos.judge.extract.wrappers import without_thinking
from tripos.judge.limits import MODEL_RESPONSE_CHARS
from tripos.judge.verdicts import digest
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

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
_CONSTRAINED = {
    "type": "json_schema",
    "json_schema": {"name": "comparison", "strict": True, "schema": _SCHEMA},
}


class Question(NamedTuple):
    messages: list[dict[str, str]]
    fields: dict[str, Any]
    """Those that constrain the reply. A server may refuse them."""


def question(item: GradeItem, judging: Judging, extracted: str | None, *, exact: bool) -> Question:
    """`extracted` is the rules' best guess at the answer, and `exact` refuses a rounding."""
    problem, reference = item.problem or "", item.reference
    response = without_thinking(item.response).strip()
    if judging.judge == "llm":
        if len(response) > MODEL_RESPONSE_CHARS:
            response = "[the beginning is left out]\n" + response[-MODEL_RESPONSE_CHARS:]
        return Question(_messages(_prompt("mark"), problem, reference, response), {})

    rounding = "A correctly rounded decimal of the reference is the same."
    if judging.tolerance:
        rounding = f"A number within {judging.tolerance * 100:g}% of the reference is the same."
    elif exact:
        rounding = "A rounded decimal is not the same as an exact value."
    if len(problem) > _PROBLEM_CHARS:
        problem = f"{problem[: _PROBLEM_CHARS // 2]} {_LEFT_OUT} {problem[-_PROBLEM_CHARS // 2 :]}"
    # A reference without a box may be one long answer, all of which matters.
    reference = _conclusion(reference, None) if "\\boxed" in reference else reference
    instructions = _prompt("compare").replace("{rounding}", rounding)
    messages = _messages(instructions, problem, reference, _conclusion(response, extracted))
    return Question(messages, {"response_format": _CONSTRAINED})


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


def _messages(system: str, problem: str, reference: str, response: str) -> list[dict[str, str]]:
    parts = {"PROBLEM": problem, "REFERENCE": reference, "RESPONSE": response}
    # A text cannot hold its own hash, so it cannot close its quotation.
    tag = digest("".join(parts.values()))[:12]
    quoted = (f"BEGIN {name} {tag}\n{text}\nEND {name} {tag}" for name, text in parts.items())
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n\n".join(quoted)}]


@cache
def _prompt(name: str) -> str:
    return files("tripos.judge.model").joinpath(f"{name}.txt").read_text("utf-8").strip()
