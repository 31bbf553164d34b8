"""Calls a grader on one response, and turns what it gives into the verdict that is stored."""

import inspect
import logging
from dataclasses import replace
from typing import NamedTuple, SupportsFloat, cast

from tripos.judge.submission import Grade, Grader, NoReply, Submission
from tripos.judge.verdicts import digest, shorten
from tripos.schema import graders, thinking
from tripos.schema.errors import TriposError
from tripos.schema.grade import Judgement, Verdict, decision_of
from tripos.schema.graders import Traits
from tripos.schema.metadata import ERROR

log = logging.getLogger(__name__)

_REASON_CHARS = 8000
_MAYBE_A_DRAFT = Grade(
    0,
    "The response was cut off at the token limit, and is not known to be past its thinking.",
    fault="no_answer",
)
_CUT_OFF = Grade(
    0,
    "The reply was cut off at the token limit, and such replies count as wrong.",
    fault="no_answer",
    by="rules",
)


class Loaded(NamedTuple):
    """A grader as a worker holds it."""

    name: str
    grader: Grader
    traits: Traits


def is_async(function: object) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def judge(loaded: Loaded, submission: Submission) -> Judgement:
    """For a grader that is a plain function."""
    try:
        given = _without_grader(loaded, submission) or loaded.grader.grade(submission)
        return judgement(loaded, submission, given)
    except (Exception, SystemExit) as error:
        return _failure(loaded, submission, error)


async def judge_async(loaded: Loaded, submission: Submission) -> Judgement:
    try:
        given = _without_grader(loaded, submission) or loaded.grader.grade(submission)
        return judgement(loaded, submission, await given if inspect.isawaitable(given) else given)
    except NoReply as error:
        return judgement(loaded, submission, Grade(None, str(error)))
    except (Exception, SystemExit) as error:
        return _failure(loaded, submission, error)


def judgement(loaded: Loaded, submission: Submission, given: object) -> Judgement:
    score = _score(given.score if isinstance(given, Grade) else given)
    grade = given if isinstance(given, Grade) else Grade(score)
    if loaded.traits.code and grade.answer is None and (answer := submission.answer):
        grade = replace(grade, answer=answer, vote=grade.vote or digest(answer))
    said = "could not decide" if score is None else f"gave a score of {score:g}"
    verdict = Verdict(
        id=submission.item.id,
        verdict=decision_of(score),
        score=score,
        extracted=grade.answer,
        reason=shorten(str(grade.reason or f"The grader {loaded.name!r} {said}."), _REASON_CHARS),
        approximate=grade.approximate,
        decided_by=grade.by or loaded.name,
        fault=None if score in (None, 1) else grade.fault or "wrong_answer",
        details=cast("dict[str, None]", grade.details),
    )
    return Judgement(verdict=verdict, vote=grade.vote, disputed=grade.disputed)


def _without_grader(loaded: Loaded, submission: Submission) -> Grade | None:
    """A run is refused for a problem that does not suit its grader. `grade` goes row by row."""
    if error := submission.item.error:
        return Grade(None, f"This cannot be graded: {error}.")
    if cause := submission.metadata.get(ERROR):
        return Grade(None, f"There is no response to grade: {cause}.")
    about = loaded.name, loaded.traits, submission.key
    if fault := graders.misfit(*about) or graders.lack(*about):
        return Grade(None, f"The problem {fault}")
    if loaded.traits.final_answers and graders.is_proof(submission.item):
        return Grade(None, "The problem asks for a proof, which only --judge rubric can mark.")
    if not (item := submission.item).cut_off:
        return None
    if submission.settings.cut_off == "wrong":
        return _CUT_OFF
    is_past = item.past_thinking or not thinking.split(item.response, cut_off=True).unfinished
    return None if is_past else _MAYBE_A_DRAFT


def _score(value: object) -> float | None:
    """NumPy's and SymPy's numbers and truth values count too."""
    if value is None:
        return None
    if value in (True, False):
        return float(value == True)  # noqa: E712
    if isinstance(value, SupportsFloat) and 0 <= float(value) <= 1:
        return float(value)
    raise TriposError(
        f"It gave {shorten(repr(value))}, and must give a bool, a score from 0 to 1, a Grade "
        "or None."
    )


def _failure(loaded: Loaded, submission: Submission, error: BaseException) -> Judgement:
    cause = str(error)
    if not isinstance(error, TriposError):
        log.info("The grader %r raised an error.", loaded.name, exc_info=error)
        cause = f"{type(error).__name__}: {error}"
    text = shorten(f"The grader {loaded.name!r} failed: {cause}", _REASON_CHARS)
    failed = judgement(loaded._replace(traits=Traits()), submission, Grade(None, text))
    failed.error = failed.verdict.reason
    return failed
