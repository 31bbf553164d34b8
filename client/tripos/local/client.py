"""A client that hosts its own API, and starts workers before each call that needs them."""

import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from pydantic import SecretStr

from tripos.cli import starting
from tripos.cli.suites import running
from tripos.client import Budget, Client, GradeItem, Judging, Submission, Summary, Verdict
from tripos.client.client import checked
from tripos.client.suites import checked_suite
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.local.models import with_judge_model
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.schema.requests import RunRequest
from tripos.schema.settings import RunSettings
from tripos.solver.registry import Registry
from tripos.suites.cells import Suite, SuitePlan, SuiteRequest, SuiteState

_PATIENCE_SECONDS = 10


class LocalClient(Client):
    """Only looking at results starts no worker, needs no model and spends nothing."""

    def __init__(self, machine: Machine, settings: Settings) -> None:
        self._machine = machine
        self._starting = threading.Lock()
        self._judges = self._solves = False
        key = secrets.token_urlsafe()
        private = settings.model_copy(update={"api_key": SecretStr(key), "redis_url": None})
        with ExitStack() as stack:
            self._host = stack.enter_context(Host(private))
            self._host.bind("127.0.0.1", 0)
            super().__init__(self._host.serve(), key, patience=_PATIENCE_SECONDS)
            stack.callback(super().close)
            self._stack = stack.pop_all()
        # Left open, the API's threads would keep Python from exiting. `atexit` runs only after they
        # have ended, so this is the hook that `concurrent.futures` uses.
        threading._register_atexit(self._stop)  # type: ignore[attr-defined]

    def __exit__(self, *exception: object) -> None:
        if isinstance(exception[1], KeyboardInterrupt):
            self._stop()
        else:
            self.close()

    def close(self) -> None:
        """The chats in flight finish, and unfinished runs are left paused."""
        try:
            if self._judges:
                self._host.drain()
        finally:
            self._stop()

    def _stop(self) -> None:
        self._judges = False
        self._stack.close()

    def submit(
        self, request: RunRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Submission:
        request = checked(RunRequest, request)
        traits = starting.traits_of(request, self._machine)
        request = starting.for_this_machine(request, self._endpoints, traits)
        self._start_workers([request])
        return super().submit(request, idempotency_key=idempotency_key)

    def resume(self, run: str, budget: Budget | None = None) -> Summary:
        if (summary := self.summary(run)).counts.pending:
            self._go_on([summary])
        return super().resume(run, budget)

    def retry(self, run: str, *, only_failed: bool = False) -> Summary:
        summary = self.summary(run)
        if summary.counts.failed or (summary.counts.pending and not only_failed):
            self._go_on([summary])
        return super().retry(run, only_failed=only_failed)

    def rejudge(self, run: str, judging: Judging | None = None) -> Summary:
        stored = self.summary(run).settings
        settled = self._start_judge(judging or stored, stored.model)
        return super().rejudge(run, settled if judging else None)

    def grade(
        self, items: Iterable[GradeItem | Mapping[str, Any]], judging: Judging | None = None
    ) -> list[Verdict]:
        return super().grade(items, self._start_judge(judging or Judging(), None))

    def submit_suite(self, request: SuiteRequest | Mapping[str, Any]) -> Suite:
        """`run_suite` comes through here too."""
        request, runs = running.for_this_machine(
            checked_suite(request), self._host.settings, self._endpoints
        )
        self._start_workers(runs)
        return super().submit_suite(request)

    def plan_suite(self, request: SuiteRequest | Mapping[str, Any]) -> SuitePlan:
        request, _ = running.for_this_machine(
            checked_suite(request), self._host.settings, self._endpoints, lenient=True
        )
        return super().plan_suite(request)

    def resume_suite(self, suite: str, budget: Budget | None = None) -> SuiteState:
        cells = self.suite(suite).cells
        self._go_on([self.summary(c.run) for c in cells if c.run and c.status != "finished"])
        return super().resume_suite(suite, budget)

    @cached_property
    def _endpoints(self) -> Endpoints:
        return self._machine.endpoints()

    def _go_on(self, runs: list[Summary]) -> None:
        for run in runs:
            starting.check_reachable(run.settings, self._machine, self._endpoints)
        self._start_workers([run.settings for run in runs])

    def _start_judge(self, judging: Judging, model: str | None) -> Judging:
        """Gives the judging with its model settled."""
        judging = with_judge_model(judging, lambda: self._endpoints, model)
        self._start_workers([], judging.judge_model)
        return judging

    def _start_workers(self, runs: Iterable[RunSettings], judge_model: str | None = None) -> None:
        host, endpoints = self._host, self._endpoints
        registry = Registry(host.settings.solvers)
        models, solving = [judge_model], []
        for run in runs:
            models.append(run.judge_model)
            if not run.is_recorded:
                registry.get(run.solver, run.prompts)
                models.append(run.model)
                solving.append(run)
        with self._starting:
            host.start_models(endpoints, *(m for m in models if m and not endpoints.is_served(m)))
            if not self._judges:
                host.start_judge(endpoints)
                self._judges = True
            if solving and not self._solves:
                # It opens a sandbox now if this run needs one, and otherwise when a later one does.
                host.start_solver(endpoints, solving[0])
                self._solves = True
