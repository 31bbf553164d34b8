"""The judge: decides whether a response's answer is the reference answer."""

from tripos.judge.modes import grade
from tripos.judge.rewards import compute_score, reward
from tripos.schema.grade import Verdict

__all__ = ["Verdict", "compute_score", "grade", "reward"]
