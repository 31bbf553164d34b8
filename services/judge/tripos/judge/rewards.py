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
from tripos.judge.extract.afterwords import goes_on_thinking
from tripos.judge.extract.markers import announcements
from tripos.judge.languages import language_of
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
_THINKING = ("reasoning_content", "reasoning", "thinking")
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
            _opened_thought(asked[0][row] if asked else None) + _reply(completion),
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
    response = _opened_thought(about.get("raw_prompt", about.get("prompt"))) + _reply(solution_str)
    return _score(response, _references(ground_truth), problem)


def _score(response: str, references: Sequence[str], problem: str) -> float:
    try:
        if (explicit := rules.explicit_answer(response, problem)) is None:
            return 0.0
        answer, after = explicit
        if _boxes_the_problem(response, problem):
            return 0.0
        # Nothing tells a reward that a completion was cut off, or began inside a thought. So one
        # that closes no thought must end as a finished reply does.
        if not thinking.is_closed(response) and goes_on_thinking(after, language_of(after)):
            return 0.0
        if _equates_rivals(answer) or _goes_on_to_a_rival(answer, after, problem):
            return 0.0
        is_quoted = echo.quotes_equation(answer, problem)
        if is_quoted and not any(_states(reference, answer) for reference in references):
            return 0.0
        rulings = (
            rules.judge(response, reference, problem, strict=True, voting=False, evaluated=True)
            for reference in references
        )
        return float(any(ruling.verdict == "correct" for ruling in rulings))
    except Exception:
        # One strange completion must not end days of training.
        log.exception("The rules failed on a completion, which earns 0.")
        return 0.0


def _boxes_the_problem(response: str, problem: str) -> bool:
    """A box may hold working that ends in the answer, and so may a problem, by chance."""
    words = problem.split()
    return len(words) > 3 and f"boxed{{{''.join(words)}}}" in "".join(response.split())


def _equates_rivals(answer: str) -> bool:
    """`6 = 7` is a list of guesses, though it reads as working that ends in 7."""
    chain = formulas.read(answer) if "=" in answer else None
    if not (isinstance(chain, Relation) and set(chain.signs) == {"="}):
        return False
    numbers = list(filter(is_number, chain.items))
    return not all(formulas.same(numbers[0], number) for number in numbers[1:])


def _goes_on_to_a_rival(answer: str, after: str, problem: str) -> bool:
    """For `grade`, a box outranks the sentences after it. Here they may not name another."""
    if not (marked := announcements(after, language_of(after))):
        return False
    others = filter(None, (rules.explicit_answer(after[m.start : m.end], problem) for m in marked))
    verdicts = (rules.judge(f"\\boxed{{{o.text}}}", answer, voting=False).verdict for o in others)
    return any(verdict != "correct" for verdict in verdicts)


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


def _reply(completion: object) -> str:
    """Where a trainer has parsed the thinking out of a message, that thought was closed."""
    messages = _plain(completion)
    last = messages[-1] if isinstance(messages, list | tuple) and messages else messages
    apart = isinstance(last, Mapping) and any(
        isinstance(last.get(k), str) and last[k] for k in _THINKING
    )
    return "<think></think>" * apart + _said(completion, "assistant")


def _opened_thought(prompt: object) -> str:
    """A prompt may end with the mark that opens a thought, which the completion must close."""
    if isinstance(prompt := _plain(prompt), list | tuple):
        prompt = _said(prompt[-1:], "assistant")
    words = prompt[-_PROMPT_END:].split() if isinstance(prompt, str) else []
    end = words[-1] if words else ""
    return end if thinking.split(end).unfinished and end.endswith((">", "]", "▷")) else ""
