"""`tripos run --dry-run`."""

from tripos.api.runs import batches
from tripos.api.scheduling.order import sampling_seed
from tripos.cli.views.plan import show_plan
from tripos.client import Client
from tripos.local import checks
from tripos.local.machine import Machine
from tripos.models import Endpoints
from tripos.problems import Source
from tripos.runtime.terminal import warn
from tripos.schema import graders, solvers
from tripos.schema.errors import InputError
from tripos.schema.requests import RunRequest
from tripos.schema.settings import SOLVERS
from tripos.schema.status import Status, WorkerInfo
from tripos.solver.registry import Registry
from tripos.solver.rehearsal import first_request


def rehearse(
    request: RunRequest,
    machine: Machine,
    server: str | None,
    *,
    as_json: bool,
    source: Source,
) -> None:
    """Check and show what would be run. The lack of a model is only a warning."""
    settings = machine.settings()
    if not server:
        request = checks.with_grader(request, settings)
    traits = (
        solvers.Traits(takes_shots=True, takes_verifier=True)
        if server
        else checks.traits_of(request, settings)
    )
    if server:
        with Client(server) as client:
            request = client.prepare(request)
    else:
        if not request.is_recorded:
            Registry(settings.solvers).get(request.solver, request.prompts)
        try:
            request = checks.settled(request, machine.endpoints(), traits)
        except InputError as error:
            warn(str(error))
    # The API's own checks, as if a worker had this solver and grader. None is started or asked.
    worker = WorkerInfo(name="", role="solver", slots=0, solvers=[request.solver])
    worker.traits[request.solver] = traits
    if request.judge not in graders.BUILT_IN:
        own = graders.Traits() if server else checks.offered(settings).grader(request.judge)
        worker.graders[request.judge] = own
    batch = batches.prepare(request, settings, Status(workers=[worker], queues={}), warn)
    first, run = None, batch.settings
    if not run.is_recorded and (run.solver in SOLVERS or not server):
        # A server's endpoints are its own, so its request is shown as chat completions.
        endpoints = Endpoints() if server else machine.endpoints()
        problem, seed = next(iter(batch.problems.values())), sampling_seed(run.sampling_seed, 0)
        first = first_request(run, problem, seed, Registry(settings.solvers), endpoints)
    show_plan(batch, source, as_json, first)
