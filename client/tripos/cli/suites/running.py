"""Handing a suite to a server, or to workers in this process, and seeing it to its end."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import typer

from tripos.api.db.database import Database
from tripos.api.suites import batches as suite_batches
from tripos.api.suites import plan as suite_plan
from tripos.cli import follow, lookup, starting
from tripos.cli.signals import two_stage
from tripos.cli.suites.showing import Look, progress
from tripos.cli.views.text import count, say, warn
from tripos.client import Budget, Client, InputError, TriposError
from tripos.local import folder
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.models import Endpoints
from tripos.runtime import open_files
from tripos.runtime.settings import Settings
from tripos.schema.folders import replace
from tripos.schema.requests import RunRequest
from tripos.schema.status import Status, WorkerInfo
from tripos.schema.summary import SETTLED
from tripos.solver.registry import Registry
from tripos.suites import folders as suite_folders
from tripos.suites.cells import Suite, SuiteCell, SuitePlan, SuiteRequest, refuse, run_request
from tripos.suites.file import SuiteFile, read_suite


def read(file: str, budget: Budget) -> SuiteFile:
    loaded = read_suite(file, warn=warn)
    flags = budget.model_dump(exclude_unset=True)
    return loaded._replace(request=loaded.request.model_copy(update=flags))


def rehearse(request: SuiteRequest, machine: Machine, server: str | None, look: Look) -> None:
    """No worker is started, and the lack of a model's endpoint is only a warning."""
    if server:
        with Client(server) as client:
            look.show_plan(client.plan_suite(request))
        return
    settings = machine.settings()
    request, _ = for_this_machine(request, settings, machine.endpoints(), lenient=True)
    look.show_plan(_plan(request, settings))


def on_server(file: SuiteFile, machine: Machine, server: str, look: Look, *, detach: bool) -> None:
    home = machine.settings().home
    with Client(server) as client:
        suite = _submit(client, file, home)
        if detach:
            look.show(client.suite(suite.id, metric=look.metric), tuple(suite.warnings))
            say(f"It goes on at the server. `tripos table {suite.name}` shows how far it has come.")
        else:
            _conclude(_follow(client, suite, look, home))


def on_this_machine(file: SuiteFile, machine: Machine, look: Look) -> None:
    settings, endpoints = machine.settings(), machine.endpoints()
    request, runs = for_this_machine(file.request, settings, endpoints)
    plan = _plan(request, settings)
    to_do = [run for run, cell in zip(runs, plan.cells, strict=True) if cell.action != "keep"]
    solving = [run for run in runs if not run.is_recorded]
    models = [run.model for run in to_do if not run.is_recorded]
    registry = Registry(settings.solvers)
    open_files.make_room(settings, say, models=len(set(models)) or 1)
    with Host.private(settings) as host:
        host.start_models(endpoints, *models, *(run.judge_model for run in to_do))
        host.start_judge(endpoints)
        if solving:
            # One worker serves all cells. It opens a sandbox at once if any of them needs one.
            first = max(solving, key=lambda run: registry.traits(run.solver).runs_code)
            host.start_solver(endpoints, first)
        client = host.connect()
        started = _submit(client, file._replace(request=request), settings.home)
        suite = _follow(client, started, look, settings.home)
        for cell in started.cells:
            written = cell.status == "finished" and (settings.home / str(cell.name)).exists()
            if cell.run and not written:
                folder.write_reports(settings.home, client, client.summary(cell.run))
    _conclude(suite)


def for_this_machine(
    request: SuiteRequest, settings: Settings, endpoints: Endpoints, *, lenient: bool = False
) -> tuple[SuiteRequest, list[RunRequest]]:
    """With each cell's models settled. If `lenient`, one with no endpoint gets only a warning."""
    registry = Registry(settings.solvers)
    faults: list[str] = []
    lacks: list[str] = []
    runs, settled = [], []
    for cell in request.expand():
        run = run_request(cell)
        key, lack = cell.key("solver"), False
        try:
            traits = registry.traits(run.solver)
            key = cell.key("prompts")
            if run.prompts and not run.is_recorded:
                registry.get(run.solver, run.prompts)
            key, lack = cell.key("model"), True
            budget, run.cost_budget = run.cost_budget or request.cost_budget, None
            run = starting.for_this_machine(run, endpoints, traits)
            key, lack = cell.key("prices"), False
            if budget and traits.needs_model and not starting.has_prices(run, run.model, endpoints):
                raise InputError("a `cost_budget` needs `prices`, or a `price` in the config list")
        except InputError as error:
            (lacks if lack and lenient else faults).append(f"{key}: {error}")
        runs.append(run)
        models = {name: value for name in ("model", "judge_model") if (value := getattr(run, name))}
        settled.append(SuiteCell(row=cell.row, column=cell.column, **models))
    refuse(faults)
    for text in dict.fromkeys(lacks):
        warn(text)
    return request.model_copy(update={"cells": [*request.cells, *settled]}), runs


def _plan(request: SuiteRequest, settings: Settings) -> SuitePlan:
    """The API's own checks, as if a worker had this machine's solvers. It starts nothing."""
    registry = Registry(settings.solvers)
    worker = WorkerInfo(
        name="", role="solver", slots=0, solvers=registry.names, traits=registry.own_traits()
    )
    batch = suite_batches.prepare(request, settings, Status(workers=[worker], queues={}))
    if not lookup.has_runs(settings):
        return suite_plan.plan(None, batch, {}).report()
    with closing(Database(settings)) as database, database.read() as db:
        return suite_plan.plan(db, batch, {}).report()


def _submit(client: Client, file: SuiteFile, home: Path) -> Suite:
    suite = client.submit_suite(file.request)
    size = f"{count(len(suite.rows), 'model')} on {count(len(suite.benchmarks), 'benchmark')}"
    counts = suite.counts
    size += f", {count(counts.total, 'attempt')}"
    if suite.status == "finished":
        say(f"Suite {suite.name} is already finished: {size}.")
    else:
        to_go = f", {counts.pending:,} to go" if counts.pending < counts.total else ""
        say(f"Running suite {suite.name}: {size}{to_go}.")
    for warning in suite.warnings:
        warn(warning)
    with _or_warn(home):
        place = suite_folders.claim(home, suite.name)
        text = file.resolved(client.resolved_suite(suite.id), place.absolute())
        replace(place / suite_folders.RESOLVED, [text.encode()])
    return suite


@contextmanager
def _or_warn(home: Path) -> Iterator[None]:
    """The database has the results, so a full disk is no reason to withhold the table."""
    try:
        yield
    except OSError as error:
        warn(f"The suite's reports could not be written to {home}: {error.strerror}.")


def _follow(client: Client, started: Suite, look: Look, home: Path) -> Suite:
    """Show progress until the suite is at rest, and then its table."""

    def pause() -> None:
        say("Pausing: the chats in flight will finish. Press Ctrl-C again to stop at once.")
        with suppress(TriposError):
            client.pause_suite(started.id)

    try:
        if not started.at_rest:
            with two_stage(pause), progress() as update:
                for state in client.suite_events(started.id):
                    update(state)
    except KeyboardInterrupt:
        say("Stopped. All that was finished is kept, and the same command goes on from here.")
        raise typer.Exit(1) from None
    suite = client.suite(started.id, metric=look.metric)
    look.show(suite, tuple(started.warnings))
    with _or_warn(home):
        place = suite_folders.claim(home, suite.name)
        suite_folders.write_results(place, suite, client.suite_report(suite.id, metric=look.metric))
        say(f"The report, and the file that runs this suite again, are in {place}")
    return suite


def _conclude(suite: Suite) -> None:
    """Exit with 3 on a regression, and with 1 unless every cell ended well."""
    troubles = defaultdict(list)
    for cell in suite.cells:
        if cell.gate:
            say(f"{cell.row} on {cell.column}: {cell.gate.conclusion}")
        if cell.status != "finished" and cell.message != SETTLED:
            troubles[cell.row, cell.message or f"It is {cell.status}."].append(cell.column)
        elif cell.counts.failed:
            why = f"Some attempts failed. `tripos export {cell.name} --status failed` says why."
            troubles[cell.row, why].append(cell.column)
    for (row, why), columns in troubles.items():
        say(f"{row} on {', '.join(columns)}: {why}")
    if troubles:
        say("The same `tripos suite` goes on from here, and tries failed attempts again.")
    if any(cell.gate and cell.gate.outcome == "worse" for cell in suite.cells):
        raise typer.Exit(follow.REGRESSION)
    if troubles:
        raise typer.Exit(1)
