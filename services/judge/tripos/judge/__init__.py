"""The judge: grades a response, by its own rules or by a grader of yours."""

from tripos.judge.direct import grade
from tripos.judge.rewards import compute_score, reward
from tripos.judge.submission import Grade, Grader, NoReply, Submission
from tripos.schema.grade import Verdict

__all__ = [
    "Grade",
    "Grader",
    "NoReply",
    "Submission",
    "Verdict",
    "compute_score",
    "grade",
    "reward",
]
