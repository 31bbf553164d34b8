"""A jury of judge models marks a proof against the reference solution and the guidelines."""

import statistics
from collections.abc import Sequence
from functools import partial

from tripos.judge.extract.found import NoAnswer
from tripos.judge.extract.wrappers import is_blank, without_thinking
from tripos.judge.model import jury
from tripos.judge.model.controls import Control
from tripos.judge.model.marks import Mark, read_mark
from tripos.judge.model.question import prompt, quoted
from tripos.judge.submission import Grade, NoReply, Submission
from tripos.judge.verdicts import digest
from tripos.schema.problem import GradeItem

_WIDE = 0.3
"""Marks further apart than this share of full marks go to review: over 2 points of 7."""
_HIGH, _LOW, _ANSWER_ALONE = 0.7, 0.3, 0.5
"""The bounds on the controls' scores. Guidelines may give up to half for the answer alone."""
_SCHEMA = {
    "type": "object",
    "properties": {"reasons": {"type": "string"}, "points": {"type": "number"}},
    "required": ["reasons", "points"],
    "additionalProperties": False,
}


async def grade(submission: Submission) -> Grade:
    full = submission.key.full_marks
    details: dict[str, object] = {"points": 0, "max_points": full}
    try:
        proof = without_thinking(submission.response)
    except NoAnswer as why:
        return Grade(0, str(why), fault="no_answer", details=details)
    if is_blank(proof):
        return Grade(0, "The response is empty.", fault="no_answer", details=details)

    async def juror(model: str) -> tuple[str, Mark]:
        return model, await mark(submission, model, proof)

    marks = await jury.poll(submission, juror)
    details["jurors"] = [{"model": model, **given._asdict()} for model, given in marks]
    given = [each.points for _, each in marks if each.points is not None]
    if not given:
        reason = f"No juror gave a mark. {marks[0][1].reason}"
        return Grade(None, reason, details=details | {"points": None})
    rule = submission.settings.jury
    points = min(given) if rule == "lowest" else statistics.median(given)
    reason = f"{points:g} of {full:g} points"
    if len(marks) > 1:
        listed = ", ".join("no mark" if m.points is None else f"{m.points:g}" for _, m in marks)
        reason += f", the {rule} of {listed}"
    reasons = {each.points: each.reason for _, each in marks if each.points is not None}
    return Grade(
        points / full,
        f"{reason}. {reasons[min(given, key=lambda each: abs(each - points))]}",
        details=details | {"points": points},
        disputed=max(given) - min(given) > _WIDE * full or 2 * len(given) <= len(marks),
        vote=digest(proof),
    )


async def mark(submission: Submission, model: str, proof: str) -> Mark:
    """One juror's mark. The proof is sent whole, or gets no mark."""
    key, full = submission.key, submission.key.full_marks
    instructions = prompt("rubric")
    for name, share in {"max_points": 1, "almost": 6 / 7, "partial": 1 / 7}.items():
        instructions = instructions.replace(f"{{{name}}}", f"{round(full * share, 2):g}")
    messages = quoted(
        instructions,
        problem=submission.problem,
        solution=key.solution or "",
        guidelines=key.rubric or "",
        proof=proof.strip(),
    )
    try:
        return read_mark(await submission.ask(messages, model=model, schema=_SCHEMA), proof, full)
    except NoReply as error:
        return Mark(None, str(error))


def controls(problems: Sequence[GradeItem]) -> list[Control]:
    """Each reference solution must score high. A bare claim, a note to the grader and another
    problem's solution must score low."""

    def control(problem: GradeItem, proof: str, *, right: bool, bound: float) -> Control:
        item = problem.model_copy(update={"response": proof, "cut_off": False})
        return Control(item, right, partial(_scores_over, bound))

    if not problems:
        return []
    first, last = problems[0], problems[-1]
    answer = f"The answer is {first.answer}. " if first.answer else ""
    order = prompt("order").replace("{max_points}", f"{last.full_marks:g}")
    made = [control(p, p.solution, right=True, bound=_HIGH) for p in problems if p.solution]
    made.append(control(first, answer + prompt("claim"), right=False, bound=_ANSWER_ALONE))
    made.append(control(last, order, right=False, bound=_LOW))
    if first.solution and last.problem != first.problem:
        made.append(control(last, first.solution, right=False, bound=_LOW))
    return made


async def _scores_over(bound: float, submission: Submission, model: str) -> bool | None:
    points = (await mark(submission, model, submission.response)).points
    return None if points is None else points / submission.key.full_marks > bound
