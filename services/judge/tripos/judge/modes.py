"""The four modes: what is decided without a model, and what is passed on to one."""

import logging
from typing import Literal

from tripos.judge import exact, rules
from tripos.judge.extract.wrappers import is_blank
from tripos.schema import thinking
from tripos.schema.errors import InputError
from tripos.schema.grade import Verdict
from tripos.schema.jobs import Judgement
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
) -> Verdict:
    """Judge a response against a bare answer or a worked solution. Safe in any thread.

    `problem` lets its wording decide on form, order, base and rounding. `strict` refuses a
    rounded decimal for an exact value. `tolerance` accepts a number within that share of the
    reference. No model is ever called.
    """
    if judge not in ("rules", "exact"):
        raise InputError(f"`judge` must be 'rules' or 'exact', not {judge!r}.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise InputError(f"`tolerance` is a share from 0 to under 1, not {tolerance!r}.")
    texts = _text("response", response), _text("answer", answer), _text("problem", problem)
    exact_match = judge == "exact"
    return _judge(*texts, exact_match=exact_match, strict=strict, tolerance=tolerance).verdict


def without_model(item: GradeItem, judging: Judging, *, voting: bool = True) -> Judgement:
    """The final judgement, unless `needs_model` says otherwise."""
    if _is_barred(item, judging):
        reason = "The reply was cut off at the token limit, and such replies count as wrong."
        verdict = Verdict(
            id=item.id, verdict="incorrect", reason=reason, decided_by="rules", fault="no_answer"
        )
        return Judgement(verdict=verdict)
    judgement = _judge(
        item.response,
        item.reference,
        item.problem or "",
        exact_match=judging.judge == "exact",
        strict=judging.strict,
        tolerance=judging.tolerance,
        cut_off=item.cut_off,
        voting=voting,
    )
    judgement.verdict.id = item.id
    return judgement


def needs_model(item: GradeItem, judging: Judging, so_far: Judgement) -> bool:
    if not judging.may_call_model or not item.reference.strip():
        return False
    wanted = judging.judge == "llm" or so_far.verdict.verdict == "undecided"
    if not wanted or is_blank(item.response) or _is_barred(item, judging):
        return False
    return not (item.cut_off and thinking.split(item.response, cut_off=True).unfinished)


def _is_barred(item: GradeItem, judging: Judging) -> bool:
    return item.cut_off and judging.cut_off == "wrong"


def _judge(
    response: str,
    reference: str,
    problem: str,
    *,
    exact_match: bool,
    strict: bool,
    tolerance: float | None,
    cut_off: bool = False,
    voting: bool = False,
) -> Judgement:
    if not reference.strip():
        return _undecided("There is no reference answer to compare with.", exact_match)
    if exact_match:
        return exact.judge(response, reference)
    try:
        return rules.judge(
            response,
            reference,
            problem,
            strict=strict,
            voting=voting,
            tolerance=tolerance or None,
            cut_off=cut_off,
        )
    except Exception as error:
        # One strange response must not stop a batch or a training run, nor count as wrong.
        logging.getLogger(__name__).exception("The rules failed on a response.")
        return _undecided(f"The rules failed on this response ({type(error).__name__}).", False)


def _undecided(reason: str, exact_match: bool) -> Judgement:
    mode: Literal["exact", "rules"] = "exact" if exact_match else "rules"
    return Judgement(verdict=Verdict(verdict="undecided", reason=reason, decided_by=mode))


def _text(name: str, value: object) -> str:
    if isinstance(value, bytes | list | tuple | dict | set):
        raise InputError(f"`{name}` must be one text, not a {type(value).__name__}.")
    return "" if value is None else str(value)
