"""The rule judge as a reward for training, in TRL's calling convention and in verl's.

A policy finds whatever a reward lets through, so this is stricter than `grade`: only an explicit,
single, exact and evaluated answer earns 1. See docs/reward.md.
"""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tripos.judge import echo, formulas, rules
from tripos.judge.evaluated import is_number
from tripos.judge.parse.tree import Relation
from tripos.schema import thinking
from tripos.schema.errors import InputError

log = logging.getLogger(__name__)

_REFERENCES = (
    *("answer", "final_answer", "ground_truth", "expected_answer", "reference_answer", "answers"),
    *("gold_answer", "gold", "gt_answer", "gt", "reward_model", "solution", "reference", "target"),
    "label",
)
_PROBLEMS = ("problem", "question", "raw_problem", "raw_prompt", "prompt")
_PROMPT_END = 40


def reward(
    prompts: Sequence[object] | None = None,
    completions: Sequence[object] | None = None,
    **columns: Any,
) -> list[float]:
    """For TRL: 1.0 or 0.0 for each completion, which is a text or a list of messages.

    The reference is the column `answer`, `solution` or another usual name. The problem is the
    column `problem` or `question`, or else the prompt. Only a wrong set of columns raises.
    """
    if completions is None:
        raise InputError("`reward` needs `completions`.")
    size = len(completions)
    named = {name.lower(): column for name, column in {**columns, "prompt": prompts}.items()}
    references = _columns(named, _REFERENCES, size)
    if not references:
        raise InputError(
            "`reward` found no reference answers. Name their column `answer` or `solution`; "
            f"it was given: {', '.join(columns) or 'no other column'}."
        )
    problems, asked = _columns(named, _PROBLEMS, size), _columns(named, ["prompt"], size)
    return [
        _score(
            _opened_thought(asked[0][row] if asked else None) + _said(completion, "assistant"),
            next(filter(None, (_references(column[row]) for column in references)), []),
            _problem(column[row] for column in problems),
        )
        for row, completion in enumerate(completions)
    ]


def compute_score(
    data_source: object,
    solution_str: object,
    ground_truth: object,
    extra_info: Mapping[str, object] | None = None,
    **_: object,
) -> float:
    """For verl: 1.0 or 0.0. It passes no prompt, so the problem is `question` or `problem` in
    `extra_info`, if it is there."""
    about = extra_info if isinstance(extra_info, Mapping) else {}
    problem = _problem(about.get(name) for name in _PROBLEMS)
    return _score(_said(solution_str, "assistant"), _references(ground_truth), problem)


def _score(response: str, references: Sequence[str], problem: str) -> float:
    try:
        if (answer := rules.explicit_answer(response, problem)) is None:
            return 0.0
        if _equates_rivals(answer) or _goes_on_to_a_rival(response, answer, problem):
            return 0.0
        is_quoted = echo.quotes_equation(answer, problem)
        if is_quoted and not any(_states(reference, answer) for reference in references):
            return 0.0
        judgements = (
            rules.judge(response, reference, problem, strict=True, voting=False, evaluated=True)
            for reference in references
        )
        return float(any(judgement.verdict.verdict == "correct" for judgement in judgements))
    except Exception:
        # One strange completion must not end days of training.
        log.exception("The rules failed on a completion, which earns 0.")
        return 0.0


def _equates_rivals(answer: str) -> bool:
    """`6 = 7` is a list of guesses, though it reads as working that ends in 7."""
    chain = formulas.read(answer) if "=" in answer else None
    if not (isinstance(chain, Relation) and set(chain.signs) == {"="}):
        return False
    numbers = list(filter(is_number, chain.items))
    return not all(formulas.same(numbers[0], number) for number in numbers[1:])


def _goes_on_to_a_rival(response: str, answer: str, problem: str) -> bool:
    """For `grade`, a box outranks the sentences after it. Here they may not name another."""
    _, box, rest = response.rpartition("\\boxed")
    rest = rest.partition(answer)[2] if box else ""
    if not any(map(str.isalpha, rest)) or not (other := rules.explicit_answer(rest, problem)):
        return False
    return rules.judge(f"\\boxed{{{other}}}", answer, voting=False).verdict.verdict != "correct"


def _states(reference: str, answer: str) -> bool:
    """A problem may ask which of its equations holds."""
    reference, answer = "".join(reference.split()), "".join(answer.split())
    return reference.strip("$") == answer or f"boxed{{{answer}" in reference


def _columns(named: Mapping[str, Any], names: Iterable[str], size: int) -> list[Sequence[object]]:
    found: list[Sequence[object]] = []
    for name in names:
        if (column := _plain(named.get(name))) is None:
            continue
        if not isinstance(column, list | tuple) or len(column) != size:
            raise InputError(
                f"`{name}` must be a list with one item for each of {size} completions."
            )
        found.append(column)
    return found


def _plain(value: object) -> object:
    """verl reads Parquet through pandas, which makes NumPy's arrays and numbers of a row's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _references(value: object) -> list[str]:
    """The answers that count. Each of a list does, and so do all of them together."""
    value = _plain(value)
    if isinstance(value, Mapping):
        return next(filter(None, (_references(value.get(name)) for name in _REFERENCES)), [])
    if isinstance(value, str) and value.lstrip().startswith('["'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list | tuple):
        each = [reference for item in value for reference in _references(item)]
        return [*each, ", ".join(each)] if len(each) > 1 else each
    is_missing = value is None or value != value  # NaN is pandas's empty cell.
    return [] if is_missing or not str(value).strip() else [str(value)]


def _problem(candidates: Iterable[object]) -> str:
    return next(filter(None, (_said(candidate, "user") for candidate in candidates)), "")


def _said(value: object, role: str) -> str:
    """A text as it is, or the last message of `role` in a chat."""
    value = _plain(value)
    if isinstance(value, Mapping):
        value = [value]
    if isinstance(value, list | tuple):
        own = [m for m in value if isinstance(m, Mapping) and m.get("role", role) == role]
        value = _plain(own[-1].get("content")) if own else None
    if isinstance(value, list | tuple):
        texts = (part.get("text") if isinstance(part, Mapping) else part for part in value)
        return "".join(text for text in texts if isinstance(text, str))
    return value if isinstance(value, str) else ""


def _opened_thought(prompt: object) -> str:
    """A prompt may end with the mark that opens a thought, which the completion must close."""
    if not isinstance(prompt, str):
        return ""
    words = prompt[-_PROMPT_END:].split()
    end = words[-1] if words else ""
    parts = thinking.split(end)
    return end if parts.unfinished and end.endswith((">", "]", "▷")) else ""
