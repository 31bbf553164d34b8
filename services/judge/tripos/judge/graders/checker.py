"""The problem's own Python function tests the answer. It runs in the sandbox, since a data set is
as untrusted as a model."""

import json
import secrets
from importlib.resources import files
from typing import NamedTuple

from tripos.judge.graders import rules
from tripos.judge.rules import has_one_answer
from tripos.judge.submission import Grade, Submission
from tripos.judge.verdicts import digest, shorten
from tripos.schema.errors import TriposError

SECONDS = 60
_PROGRAM = files("tripos.judge.graders").joinpath("checker_program.txt").read_text("utf-8")


class _Outcome(NamedTuple):
    score: float | None = None
    error: str | None = None
    is_broken: bool = False
    """The error is the checker's fault, whatever the answer was."""


async def grade(submission: Submission) -> Grade:
    if fault := await check(submission):
        raise TriposError(f"The problem {fault}")
    if (answer := submission.answer) is None:
        return _without_answer(submission)
    outcome = await _run(submission, answer)
    if outcome.is_broken:
        raise TriposError(f"The problem's checker {outcome.error}")
    said = {None: "could not decide on", 1.0: "accepts", 0.0: "rejects"}.get(outcome.score)
    reason = f"The checker {said or f'gives {outcome.score:g} for'} {shorten(answer)}."
    if outcome.error:
        reason = f"On {shorten(answer)}, the checker {outcome.error}"
    score = outcome.score
    if score not in (None, 1) and not has_one_answer(submission.response, submission.problem):
        score, reason = (
            None,
            f"{reason} But that is only the likeliest answer in the response, so the verdict is "
            "undecided.",
        )
    return Grade(score, reason, answer=answer, vote=digest("".join(answer.split())))


async def check(submission: Submission) -> str | None:
    """The checker must load, and must give full marks to each reference answer."""
    key = submission.key
    has_answer = submission.reference and submission.reference != key.solution
    references = [text.strip(" \n$") for text in key.any_of or [key.reference]]
    for reference in references if has_answer else [None]:
        outcome = await _run(submission, reference)
        if outcome.is_broken or (outcome.error and reference is None):
            return f"has a checker that {outcome.error}"
        if reference is not None and outcome.score != 1:
            what = outcome.error or "does not give it full marks."
            return f"has the reference {shorten(reference)!r}, and its checker {what}"
    return None


def _without_answer(submission: Submission) -> Grade:
    """The rules say whether it gives none, or only none that they can read."""
    item = submission.item.model_copy(update={"answer": "0", "all_of": None, "any_of": None})
    found = rules.grade(Submission(item, submission.settings, voting=False))
    if found.fault == "no_answer":
        return Grade(0, found.reason, fault="no_answer")
    return Grade(None, "The response has no final answer that could be given to the checker.")


async def _run(submission: Submission, answer: str | None) -> _Outcome:
    """With no answer, the checker is only loaded."""
    # A checker may evaluate the answer, which could then print a result. It cannot guess the tag.
    tag = secrets.token_hex(16)
    program = f"{_PROGRAM}\nmain({submission.key.checker!r}, {answer!r}, {tag!r})\n"
    execution = await submission.run(program, timeout=SECONDS)
    lines = [line for line in execution.output.splitlines() if line.startswith(f"{tag} ")]
    if lines and execution.exit_code == 0:
        return _Outcome(**json.loads(lines[-1].removeprefix(tag)))
    if execution.timed_out:
        return _Outcome(error=f"did not finish in {SECONDS} seconds.")
    return _Outcome(error=f"ended with exit code {execution.exit_code} and no result.")
