"""For what the rules leave undecided, a judge model compares the two final answers."""

from tripos.judge.graders import rules
from tripos.judge.model import answers
from tripos.judge.model.controls import answer_controls
from tripos.judge.model.question import comparing
from tripos.judge.submission import Grade, Submission

controls = answer_controls(comparing)


async def grade(submission: Submission) -> Grade:
    if (by_rules := rules.grade(submission)).score is not None:
        return by_rules
    return await answers.grade(submission, comparing, rechecked=True)
