"""Handing a run to a server, or to workers in this process."""

import os
from contextlib import suppress

from tripos.cli.follow import follow
from tripos.cli.views.text import count, say, warn
from tripos.client import Client, InputError, Submission, TriposError
from tripos.local import folder
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.local.models import resolve, with_judge_model
from tripos.models import Endpoints, is_local
from tripos.schema import solvers
from tripos.schema.requests import RunRequest
from tripos.schema.settings import SOLVERS, Judging, RunSettings
from tripos.schema.summary import Summary
from tripos.solver.registry import Registry

_VERBS = {"created": "Starting", "extended": "Extending", "rejudged": "Re-judging"}


def on_server(request: RunRequest, server: str, *, detach: bool) -> Summary:
    with Client(server) as client:
        submission = client.submit(for_server(request))
        _announce(submission)
        return submission.summary if detach else follow(client, submission.summary)


def on_this_machine(request: RunRequest, machine: Machine) -> Summary:
    settings = machine.settings()
    endpoints = machine.endpoints()
    request = for_this_machine(request, endpoints, traits_of(request, machine))

    # With the workers first, the sandbox warms up while the API is imported. But a model takes
    # long to load, so that waits to see if there is work, unless only a worker knows the solver.
    loads_model = any(
        endpoints.must_be_started(m or "") for m in (request.model, request.judge_model)
    )
    workers_first = not loads_model or request.solver not in SOLVERS
    with Host.private(settings) as host:
        if workers_first:
            _start_workers(host, endpoints, request)
        client = host.connect()
        submission = client.submit(request)
        summary = submission.summary
        _announce(submission)
        try:
            if summary.status == "running" and not workers_first:
                _start_workers(host, endpoints, request)
        except BaseException:
            # An empty run would take the name, and the corrected command would make `name-2`.
            if submission.outcome == "created":
                with suppress(TriposError):
                    client.delete(summary.id)
            raise
        folder.claim(settings.home, summary)
        return follow(client, summary, settings.home)


def prepare(host: Host, machine: Machine, run: RunSettings) -> None:
    """Start the workers for a run that exists, once it is clear that they can reach its models."""
    endpoints = machine.endpoints()
    check_reachable(run, machine, endpoints)
    _start_workers(host, endpoints, run)


def check_reachable(run: RunSettings, machine: Machine, endpoints: Endpoints) -> None:
    if _calls_model(run, traits_of(run, machine), endpoints):
        resolve(endpoints, run.model)
    if run.may_call_model:
        resolve(endpoints, run.judge_model or run.model)


def prepare_judge(host: Host, machine: Machine, judging: Judging, model: str | None) -> Judging:
    """Start a judge alone for a run of `model`, and give the judging with its model settled."""
    endpoints = machine.endpoints()
    judging = with_judge_model(judging, lambda: endpoints, model)
    host.start_models(endpoints, judging.judge_model)
    host.start_judge(endpoints)
    return judging


def for_server(request: RunRequest) -> RunRequest:
    if request.is_recorded:
        return request
    return request.model_copy(update={"model": request.model or os.getenv("TRIPOS_MODEL") or None})


def traits_of(run: RunSettings, machine: Machine) -> solvers.Traits:
    """What the run's solver needs. Raises if the run has a setting that it cannot use."""
    if not (traits := solvers.BUILT_IN.get(run.solver)):
        traits = Registry(machine.settings().solvers).traits(run.solver)
    solvers.check(run.solver, traits, dict(run))
    return traits


def _calls_model(run: RunSettings, traits: solvers.Traits, endpoints: Endpoints) -> bool:
    if traits.needs_model is None:
        return bool(run.model or endpoints.default_model)
    return traits.needs_model


def for_this_machine(
    request: RunRequest, endpoints: Endpoints, traits: solvers.Traits
) -> RunRequest:
    """With its models settled, so that a missing one is found before anything is made."""
    calls_model = _calls_model(request, traits, endpoints)
    model = resolve(endpoints, request.model) if calls_model else request.model
    if model:
        solvers.check_api(request.solver, endpoints.api(model))
    if request.cost_budget and calls_model and not has_prices(request, model, endpoints):
        raise InputError("--cost-budget needs --prices, or a `price` in the config list.")
    return with_judge_model(request.model_copy(update={"model": model}), lambda: endpoints, model)


def has_prices(run: RunSettings, model: str | None, endpoints: Endpoints) -> bool:
    return bool(run.prices or (model and not is_local(model) and endpoints.find(model).prices))


def _start_workers(host: Host, endpoints: Endpoints, run: RunSettings) -> None:
    solves = not run.is_recorded
    host.start_models(endpoints, run.model if solves else None, run.judge_model)
    host.start_judge(endpoints)
    # Last, so that nothing has been paid for if any of this fails.
    if solves:
        host.start_solver(endpoints, run)


def _announce(submission: Submission) -> None:
    summary = submission.summary
    for text in summary.warnings:
        warn(text)
    counts = summary.counts
    size = f"{count(summary.problems, 'problem')}, {count(counts.total, 'attempt')}"
    if submission.outcome == "resumed" and summary.status == "finished":
        say(f"Run {summary.name} is already finished: {size}. Give a new --name to run it afresh.")
    else:
        to_go = f", {counts.pending:,} to go" if counts.pending < counts.total else ""
        say(f"{_VERBS.get(submission.outcome, 'Resuming')} run {summary.name}: {size}{to_go}.")
