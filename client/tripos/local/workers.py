"""This process's solver and judge, each started when a request first needs it."""

import threading
from collections.abc import Iterable, Sequence

from tripos.local import checks
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.local.models import with_judge_model
from tripos.runtime import open_files
from tripos.runtime.terminal import say
from tripos.schema import graders
from tripos.schema.requests import RunRequest
from tripos.schema.settings import SOLVERS, Judging, RunSettings
from tripos.solver.registry import Registry
from tripos.suites.cells import SuiteRequest


class Workers:
    def __init__(self, host: Host, machine: Machine) -> None:
        self._host, self._settings, self._endpoints = host, host.settings, machine.endpoints()
        self._starting = threading.Lock()
        self._judges = self._solves = False

    def check(self, request: RunRequest) -> RunRequest:
        request = checks.with_grader(request, self._settings)
        return checks.settled(request, self._endpoints, checks.traits_of(request, self._settings))

    def check_suite(self, request: SuiteRequest) -> SuiteRequest:
        return checks.settled_suite(request, self._settings, self._endpoints, lenient=True)[0]

    def must_load_model(self, run: RunSettings) -> bool:
        """False if the API needs a worker to accept the run: one that has the user's own code, or
        one that checks the problems."""
        if run.solver not in SOLVERS or run.judge not in graders.BUILT_IN or run.grader.has_check:
            return False
        return any(map(self._endpoints.must_be_started, _models([run])))

    def resume(self, runs: Sequence[RunSettings]) -> None:
        for run in runs:
            checks.check_reachable(run, self._settings, self._endpoints)
        self.start(runs)

    def start_for_suite(self, request: SuiteRequest) -> SuiteRequest:
        """Gives the request with its models settled. One whose cells are finished is not loaded."""
        request, runs = checks.settled_suite(request, self._settings, self._endpoints)
        cells = checks.suite_plan(request, self._settings).cells
        to_do = [run for run, cell in zip(runs, cells, strict=True) if cell.action != "keep"]
        solving = {run.model for run in to_do if not run.is_recorded}
        open_files.make_room(self._settings, say, models=len(solving) or 1)
        self.start(runs, _models(to_do))
        return request

    def start_judge(self, judging: Judging, model: str | None) -> Judging:
        """For a run of `model`. Gives the judging with its own model settled."""
        judging = with_judge_model(judging, lambda: self._endpoints, model)
        self.start([], judging.judge_models)
        return judging

    def start(self, runs: Sequence[RunSettings], models: list[str] | None = None) -> None:
        """The `models` to serve, if they are local, default to all that the runs name."""
        host, endpoints = self._host, self._endpoints
        registry = Registry(self._settings.solvers)
        solving = [run for run in runs if not run.is_recorded]
        for run in solving:
            registry.get(run.solver, run.prompts)
        with self._starting:
            wanted = _models(runs) if models is None else models
            host.start_models(endpoints, *(m for m in wanted if not endpoints.is_served(m)))
            if not self._judges:
                host.start_judge(endpoints)
                self._judges = True
            # Last, so that nothing has been paid for if any of this fails. It opens a sandbox now
            # if one of these runs needs it, and otherwise when a later one does.
            if solving and not self._solves:
                first = max(solving, key=lambda run: registry.traits(run.solver).runs_code)
                host.start_solver(endpoints, first)
                self._solves = True

    def stop(self) -> None:
        with self._starting:
            self._host.stop_workers()
            self._judges = self._solves = False


def _models(runs: Iterable[RunSettings]) -> list[str]:
    names = []
    for run in runs:
        names += [run.model] if run.model and not run.is_recorded else []
        names += [run.verifier_model] if run.verifier_model else []
        names += run.judge_models
    return names
