"""What is checked and settled on this machine, before any worker or database is started."""

from contextlib import closing

from tripos.judge.registry import Registry as Graders
from tripos.local.host import has_runs
from tripos.local.models import resolve, with_judge_model
from tripos.models import Endpoints, is_local
from tripos.runtime.settings import Settings
from tripos.runtime.terminal import warn
from tripos.schema import graders, solvers
from tripos.schema.errors import InputError
from tripos.schema.requests import RunRequest
from tripos.schema.settings import RunSettings
from tripos.schema.status import Status, WorkerInfo
from tripos.solver.registry import Registry
from tripos.suites.cells import SuiteCell, SuitePlan, SuiteRequest, refuse, run_request


def check_reachable(run: RunSettings, settings: Settings, endpoints: Endpoints) -> None:
    if _calls_model(run, traits_of(run, settings), endpoints):
        resolve(endpoints, run.model)
    if run.may_call_model:
        with_judge_model(run, lambda: endpoints, run.model)
    if run.judge not in graders.BUILT_IN:
        Graders(settings.graders).for_judging(run)


def with_grader(request: RunRequest, settings: Settings) -> RunRequest:
    """With what its problems imply. Raises if the grader cannot be loaded."""
    request = request.model_copy(update=graders.implied(request, request.problems or []))
    if request.judge not in graders.BUILT_IN:
        Graders(settings.graders).get(request.judge)
    return request


def traits_of(run: RunSettings, settings: Settings) -> solvers.Traits:
    """What the run's solver needs. Raises if the run has a setting that it cannot use."""
    if not (traits := solvers.BUILT_IN.get(run.solver)):
        traits = Registry(settings.solvers).traits(run.solver)
    solvers.check(run.solver, traits, dict(run))
    return traits


def _calls_model(run: RunSettings, traits: solvers.Traits, endpoints: Endpoints) -> bool:
    if traits.needs_model is None:
        return bool(run.model or endpoints.default_model)
    return traits.needs_model


def settled(request: RunRequest, endpoints: Endpoints, traits: solvers.Traits) -> RunRequest:
    """With its models settled, so that a missing one is found before anything is made."""
    calls_model = _calls_model(request, traits, endpoints)
    model = resolve(endpoints, request.model) if calls_model else request.model
    if model:
        solvers.check_api(request.solver, endpoints.api(model))
    if request.cost_budget and calls_model and not has_prices(request, model, endpoints):
        raise InputError("--cost-budget needs --prices, or a `price` in the config list.")
    verifier = request.verifier_model and resolve(endpoints, request.verifier_model)
    request = request.model_copy(update={"model": model, "verifier_model": verifier})
    return with_judge_model(request, lambda: endpoints, model)


def has_prices(run: RunSettings, model: str | None, endpoints: Endpoints) -> bool:
    return bool(run.prices or (model and not is_local(model) and endpoints.find(model).prices))


def settled_suite(
    request: SuiteRequest, settings: Settings, endpoints: Endpoints, *, lenient: bool = False
) -> tuple[SuiteRequest, list[RunRequest]]:
    """With each cell's models settled. If `lenient`, one with no endpoint gets only a warning."""
    registry = Registry(settings.solvers)
    faults: list[str] = []
    lacks: list[str] = []
    runs, cells = [], []
    for cell in request.expand():
        run = run_request(cell)
        key, lack = cell.key("judge"), False
        try:
            run = with_grader(run, settings)
            key = cell.key("solver")
            traits = registry.traits(run.solver)
            key = cell.key("prompts")
            if run.prompts and not run.is_recorded:
                registry.get(run.solver, run.prompts)
            key, lack = cell.key("model"), True
            budget, run.cost_budget = run.cost_budget or request.cost_budget, None
            run = settled(run, endpoints, traits)
            key, lack = cell.key("prices"), False
            if budget and traits.needs_model and not has_prices(run, run.model, endpoints):
                raise InputError("a `cost_budget` needs `prices`, or a `price` in the config list")
        except InputError as error:
            (lacks if lack and lenient else faults).append(f"{key}: {error}")
        runs.append(run)
        models = {
            name: value
            for name in ("model", "judge_model", "verifier_model")
            if (value := getattr(run, name))
        }
        cells.append(SuiteCell(row=cell.row, column=cell.column, **models))
    refuse(faults)
    for text in dict.fromkeys(lacks):
        warn(text)
    return request.model_copy(update={"cells": [*request.cells, *cells]}), runs


def offered(settings: Settings) -> Status:
    """What this machine's workers would say of their solvers and graders."""
    solving, grading = Registry(settings.solvers), Graders(settings.graders)
    solver = WorkerInfo(
        name="", role="solver", slots=0, solvers=solving.names, traits=solving.own_traits()
    )
    judge = WorkerInfo(name="", role="judge", slots=0, graders=grading.own_traits())
    return Status(workers=[solver, judge], queues={})


def suite_plan(request: SuiteRequest, settings: Settings) -> SuitePlan:
    """The API's own checks, as if this machine's workers were up. It starts nothing."""
    from tripos.api.db.database import Database
    from tripos.api.suites import batches
    from tripos.api.suites.plan import plan

    batch = batches.prepare(request, settings, offered(settings))
    if not has_runs(settings):
        return plan(None, batch, {}).report()
    with closing(Database(settings)) as database, database.read() as db:
        return plan(db, batch, {}).report()
