"""The rule judge."""

import logging

from tripos.judge import rules
from tripos.judge.submission import Grade, Submission
from tripos.schema.grade import FULL_OR_NOTHING


def grade(submission: Submission) -> Grade:
    settings = submission.settings
    try:
        ruling = rules.judge(
            submission.response,
            submission.key,
            submission.problem,
            answer_kind=settings.answer_kind,
            strict=settings.strict,
            voting=submission.voting,
            tolerance=settings.tolerance,
            cut_off=submission.item.cut_off,
            past_thinking=submission.item.past_thinking,
        )
    except Exception as error:
        # One strange response must not stop a batch or a training run, nor count as wrong.
        logging.getLogger(__name__).exception("The rules failed on a response.")
        reason = f"The rules failed on this response ({type(error).__name__})."
        return Grade(None, reason, by="rules")
    return Grade(
        FULL_OR_NOTHING[ruling.verdict],
        ruling.reason,
        answer=ruling.extracted,
        vote=ruling.vote,
        approximate=ruling.approximate,
        fault=ruling.fault,
        by="rules",
    )
