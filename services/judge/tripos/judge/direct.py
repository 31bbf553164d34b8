"""`grade`, for a program that has one response and its reference in hand."""

from typing import Literal, get_args

from tripos.judge import grading
from tripos.judge.registry import built_in
from tripos.judge.submission import Submission
from tripos.schema.answer_key import AnswerKind
from tripos.schema.errors import InputError
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging


def grade(
    response: str | None,
    answer: str | float,
    problem: str | None = None,
    *,
    strict: bool = False,
    judge: Literal["rules", "exact"] = "rules",
    tolerance: float | None = None,
    answer_kind: AnswerKind | None = None,
) -> Verdict:
    """Judge a response against a bare answer or a worked solution. Safe in any thread.

    `problem` lets its wording decide on form, order, base and rounding. `strict` refuses a
    rounded decimal for an exact value. `tolerance` accepts a number within that share of the
    reference. `answer_kind` says what kind of answer to expect. No model is ever called.
    """
    if judge not in ("rules", "exact"):
        raise InputError(f"`judge` must be 'rules' or 'exact', not {judge!r}.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise InputError(f"`tolerance` is a share from 0 to under 1, not {tolerance!r}.")
    if answer_kind not in (None, *get_args(AnswerKind)):
        kinds = ", ".join(get_args(AnswerKind))
        raise InputError(f"`answer_kind` must be one of {kinds}, not {answer_kind!r}.")
    # Copies are not validated, so a text of any length is graded.
    item = GradeItem().model_copy(
        update={
            "response": _text("response", response),
            "answer": _text("answer", answer),
            "problem": _text("problem", problem),
        }
    )
    settings = Judging(strict=bool(strict), tolerance=tolerance or None, answer_kind=answer_kind)
    return grading.judge(built_in(judge), Submission(item, settings, voting=False)).verdict


def _text(name: str, value: object) -> str:
    if isinstance(value, bytes | list | tuple | dict | set):
        raise InputError(f"`{name}` must be one text, not a {type(value).__name__}.")
    return "" if value is None else str(value)
