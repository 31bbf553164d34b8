"""The function of a solving job, as a stock `rq worker --serializer json` imports it."""

from tripos.broker.base import Broker
from tripos.broker.redis.stock import perform
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.runtime.worker import Opened
from tripos.schema.jobs import Job, SolveJob
from tripos.solver.worker import open_solver


def solve(job: object) -> None:
    perform(_open)


def _open(settings: Settings, broker: Broker, endpoints: Endpoints, job: Job) -> Opened:
    if not isinstance(job, SolveJob):
        return open_solver(settings, broker, endpoints, solver="direct")
    return open_solver(
        settings, broker, endpoints, solver=job.solver, prompts=job.prompts, model=job.model
    )
