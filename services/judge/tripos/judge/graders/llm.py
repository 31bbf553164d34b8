"""A judge model reads every response and decides on its final answer, as in AutoGenBench."""

from tripos.judge.model import answers
from tripos.judge.model.controls import answer_controls
from tripos.judge.model.question import marking
from tripos.judge.submission import Grade, Submission

controls = answer_controls(marking)


async def grade(submission: Submission) -> Grade:
    return await answers.grade(submission, marking, rechecked=False)
