"""Scores and their uncertainty, in pure Python. docs/statistics.md gives the methods."""

from tripos.api.scoring.statistics.auditing import audit
from tripos.api.scoring.statistics.intervals import Clusters, interval, rerun
from tripos.api.scoring.statistics.repeats import ks, majority, pass_at_k

__all__ = ["Clusters", "audit", "interval", "ks", "majority", "pass_at_k", "rerun"]
