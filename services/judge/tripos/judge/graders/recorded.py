"""The grades that came with the responses, in a log that Tripos exported."""

from dataclasses import replace

from tripos.judge.graders import rules
from tripos.judge.submission import Grade, Submission
from tripos.schema.grade import Verdict
from tripos.schema.metadata import GRADE

_BY_FINAL_ANSWER = ("rules", "exact", "llm")


def grade(submission: Submission) -> Grade:
    if not isinstance(noted := submission.metadata.get(GRADE), dict):
        return Grade(None, "No grade came with this response.")
    verdict = Verdict.model_validate(noted)
    by_rules = verdict.decided_by in _BY_FINAL_ANSWER
    if str(noted.get("reference")).strip() != submission.key.reference.strip():
        why = "The recorded grade was for another reference."
        return rules.grade(submission) if by_rules else Grade(None, why)
    # Only the rules know which answers are equal, which maj@k needs.
    afresh = rules.grade(submission) if by_rules and submission.voting else Grade(None)
    return replace(
        afresh,
        score=verdict.score,
        reason=verdict.reason,
        answer=verdict.extracted,
        approximate=verdict.approximate,
        fault=verdict.fault,
        details=verdict.details,
        by=None,
    )
