"""The Python client of a Tripos server."""

from tripos.client.client import Client
from tripos.client.runs import Submission
from tripos.client.transport import ApiError, Unreachable
from tripos.schema.analysis import ProblemFilter, ProblemRow
from tripos.schema.attempts import Attempt, AttemptFilter
from tripos.schema.comparison import Comparison
from tripos.schema.errors import InputError, TriposError
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.requests import RunRequest
from tripos.schema.settings import Budget, Judging
from tripos.schema.status import Dataset, Status
from tripos.schema.summary import Summary
from tripos.suites.cells import Suite, SuiteRequest
from tripos.suites.tables import Table

__all__ = [
    "ApiError",
    "Attempt",
    "AttemptFilter",
    "Budget",
    "Client",
    "Comparison",
    "Dataset",
    "GradeItem",
    "InputError",
    "Judging",
    "Problem",
    "ProblemFilter",
    "ProblemRow",
    "RunRequest",
    "Status",
    "Submission",
    "Suite",
    "SuiteRequest",
    "Summary",
    "Table",
    "TriposError",
    "Unreachable",
    "Verdict",
]
