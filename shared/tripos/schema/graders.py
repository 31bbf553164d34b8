"""What each grader needs and takes, declared once for the API, workers and command line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, TypeVar

from pydantic import BaseModel

from tripos.schema.answer_key import AnswerKey
from tripos.schema.errors import InputError
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.solvers import RECORDED

K = TypeVar("K", bound=AnswerKey)

DEFAULT = "cascade"
CONTROL_PROBLEMS = 3


@dataclass(frozen=True)
class Traits:
    needs: tuple[str, ...] = ()
    """Fields of the answer key, of which every problem must have at least one."""
    model: Literal["never", "optional", "required"] = "optional"
    """Whether it asks the judge model."""
    first: str | None = None
    """A grader that goes first and calls no model. This one gets what that leaves undecided."""
    controls: Literal["answers", "proofs"] | None = None
    """What its judge models are tried on before they count. Only such a grader takes a jury."""
    final_answers: bool = False
    """It compares a final answer with the reference, so it cannot grade a proof."""
    has_check: bool = False
    """A judge worker tries it on a run's problems before any call is paid for."""
    instruction: str | None = None
    """The file in `instructions/` that is the solver's template, unless the run has its own."""
    solver: str | None = None
    """The solver of a run that names none."""
    code: str | None = None
    """The hash of a user's grader's code."""


_REFERENCE = ("reference",)
BUILT_IN = {
    DEFAULT: Traits(_REFERENCE, first="rules", controls="answers", final_answers=True),
    "rules": Traits(_REFERENCE, "never", final_answers=True),
    "llm": Traits(_REFERENCE, "required", controls="answers", final_answers=True),
    "exact": Traits(_REFERENCE, "never", final_answers=True),
    "rubric": Traits(
        ("solution", "rubric"), "required", controls="proofs", instruction="proof", solver="direct"
    ),
    RECORDED: Traits(model="never"),
    "lean": Traits(
        ("formal_statement",), "never", has_check=True, instruction="lean", solver="lean"
    ),
    "checker": Traits(("checker",), "never", has_check=True),
}
BY_FIELD = {"formal_statement": "lean", "checker": "checker", "rubric": "rubric"}
"""A problem that has one of these fields needs that grader. The first takes precedence."""

_MARKS_ANSWER = re.compile(r"\\boxed|\\fbox|####")
_ASKS_FOR_PROOF = re.compile(r"\b(?:[Pp]rove|Show that)\b")


def unknown(name: str, known: Iterable[str]) -> str:
    return (
        f"There is no grader named {name!r}; there are {', '.join(known)}. For one of your own, "
        f"use `tripos run --judge MODULE:NAME`, or set TRIPOS_GRADERS={name}=MODULE:NAME."
    )


def needed_by(problems: Sequence[Problem] | Sequence[GradeItem]) -> str | None:
    """The grader that these problems call for, if comparing final answers will not do."""
    for field, name in BY_FIELD.items():
        if any(_has(problem, field) for problem in problems):
            return name
    return "rubric" if 2 * sum(map(is_proof, problems)) > len(problems) else None


def chosen(name: str, problems: Sequence[Problem] | Sequence[GradeItem]) -> str:
    """The grader to use when `name` was asked for. The default gives way to the problems' own."""
    return (needed_by(problems) or name) if name == DEFAULT else name


def of_row(usual: str, item: GradeItem, *, has_model: bool) -> str:
    """The grader of one row in a stream whose first rows have chosen the `usual` one."""
    needed = needed_by([item])
    if needed == "rubric" and not _has(item, "rubric") and usual != "rubric" and not has_model:
        return "rules"  # They leave a proof undecided, and say what to give.
    return needed or usual


def implied(settings: BaseModel, problems: Sequence[Problem]) -> dict[str, object]:
    """The settings of a run that follow from its problems: its grader, and how the solver is asked.

    Problems that call for a grader decide the asking whichever grader is used, so that another
    grader finds the same responses."""
    given = dict(settings)
    name = chosen(given["judge"], problems)
    found: dict[str, object] = {"judge": name} if name != given["judge"] else {}
    traits = BUILT_IN.get(needed_by(problems) or name, Traits())
    if given["solver"] != RECORDED:
        if name == RECORDED:
            raise InputError("--judge recorded keeps a log's grades, so it needs its responses.")
        if traits.solver and "solver" not in settings.model_fields_set:
            found["solver"] = traits.solver
        if traits.instruction and given["template"] is None:
            file = files("tripos.schema") / "instructions" / f"{traits.instruction}.txt"
            found["template"] = file.read_text("utf-8").strip()
    return found


def check_settings(name: str, traits: Traits, settings: BaseModel) -> None:
    """Refuse a setting that would do nothing, though the run's record would say that it had."""
    given = dict(settings)
    for field, usual in {"judge_samples": 1, "jury": "median"}.items():
        if given[field] != usual and not traits.controls:
            flag = field.replace("_", "-")
            raise InputError(f"The grader {name!r} has no jury, so --{flag} has no effect.")


def check_problems(name: str, traits: Traits, problems: Iterable[Problem | GradeItem]) -> None:
    proofs = others = 0
    for problem in problems:
        if fault := misfit(name, traits, problem) or lack(name, traits, problem):
            raise InputError(f"Problem {problem.id!r} {fault}")
        proofs, others = (proofs + 1, others) if is_proof(problem) else (proofs, others + 1)
    if traits.final_answers and proofs > others:
        raise InputError(
            f"Most of the problems ask for a proof, and the grader {name!r} only compares final "
            "answers. Use --judge rubric."
        )


def lack(name: str, traits: Traits, key: AnswerKey) -> str | None:
    """What the problem lacks for this grader, as the end of a sentence."""
    if not traits.needs or any(_has(key, field) for field in traits.needs):
        return None
    fields = ("answer", "solution") if traits.needs == _REFERENCE else traits.needs
    return (
        f"has no {' or '.join(f'`{field}`' for field in fields)}, which the grader {name!r} "
        f"needs. If a column holds it, name the column with --field {fields[0]}=COLUMN."
    )


def misfit(name: str, traits: Traits, key: AnswerKey) -> str | None:
    """Why this grader would give the problem a wrong score, as the end of a sentence."""
    for field, needed in BY_FIELD.items() if traits.final_answers else ():
        if _has(key, field):
            return (
                f"has a `{field}`, and the grader {name!r} only compares final answers. "
                f"Use --judge {needed}."
            )
    return None


def control_problems(keys: Iterable[K]) -> list[K]:
    """Those that a judge of proofs is tried on. Their solutions are of middling length: a data
    set's shortest are often sketches, which a good judge rightly marks down."""
    distinct = {key.solution or key.rubric: key for key in keys if key.solution or key.rubric}
    solved = [key for key in distinct.values() if key.solution] or distinct.values()
    ranked = sorted(solved, key=lambda key: len(key.solution or ""))
    start = max(0, (len(ranked) - CONTROL_PROBLEMS) // 2)
    return ranked[start : start + CONTROL_PROBLEMS]


def _has(key: AnswerKey, field: str) -> bool:
    value = getattr(key, field)
    return bool(value.strip() if isinstance(value, str) else value)


def is_proof(problem: Problem | GradeItem) -> bool:
    """It asks for a proof, and its only reference is a solution that marks no final answer."""
    solution = problem.solution
    if not solution or problem.reference != solution or _MARKS_ANSWER.search(solution):
        return False
    return bool(_ASKS_FOR_PROOF.search(problem.problem or ""))
