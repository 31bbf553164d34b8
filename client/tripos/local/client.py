"""A client that hosts its own API, and starts workers before each call that needs them."""

import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from tripos.client import Budget, Client, GradeItem, Judging, Submission, Summary, Verdict
from tripos.client.runs import checked
from tripos.client.suites import checked_suite
from tripos.client.transport import Transport
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.runtime.settings import Settings
from tripos.runtime.signals import Stopped
from tripos.runtime.terminal import say
from tripos.schema.errors import InputError, TriposError
from tripos.schema.requests import RunRequest
from tripos.suites.cells import SuitePlan, SuiteRequest, SuiteState

if TYPE_CHECKING:
    from tripos.local.workers import Workers

_TIMEOUT_SECONDS, _PATIENCE_SECONDS = 300, 10


class LocalClient(Client):
    """Only looking at results starts no worker, needs no model and spends nothing.

    The API starts with the first request. So a request that is refused here leaves no database
    behind, and the sandbox warms up while the API is imported.
    """

    def __init__(self, machine: Machine, settings: Settings) -> None:
        self.home = settings.home
        self._machine = machine
        # No other user of this machine knows the key.
        self._key = secrets.token_urlsafe()
        private = settings.model_copy(update={"api_key": SecretStr(self._key), "redis_url": None})
        self._stack = ExitStack()
        self._host = self._stack.enter_context(Host(private))

    @cached_property
    def _transport(self) -> Transport:  # type: ignore[override]
        self._host.bind("127.0.0.1", 0)
        transport = Transport(self._host.serve(), self._key, _TIMEOUT_SECONDS, _PATIENCE_SECONDS)
        self._stack.callback(transport.close)
        return transport

    @cached_property
    def _workers(self) -> "Workers":
        from tripos.local.workers import Workers

        return Workers(self._host, self._machine)

    def open(self) -> None:
        """Start the API now, for a program that may share this client or never close it."""
        try:
            _ = self._transport
        except BaseException:
            self._stack.close()
            raise
        # Left open, the API's threads would keep Python from exiting. `atexit` runs only after they
        # have ended, so this is the hook that `concurrent.futures` uses.
        threading._register_atexit(self.close)  # type: ignore[attr-defined]

    def __exit__(self, *exception: object) -> None:
        if isinstance(exception[1], Stopped):
            self._stack.close()
            return
        if isinstance(exception[1], KeyboardInterrupt) and self._host.is_working:
            say("Stopping: the chats in flight will finish. Press Ctrl-C again to stop at once.")
        self.close()

    def close(self) -> None:
        """The chats in flight finish, and unfinished runs are left paused."""
        with self._stack:
            if self._host.is_working:
                self._host.drain()

    def prepare(self, request: RunRequest) -> RunRequest:
        request = self._workers.check(request)
        # A model takes long to load, so that waits until it is known that there is work to do.
        if not self._workers.must_load_model(request):
            self._workers.start([request])
        return request

    def prepare_to_resume(self, *runs: Summary) -> None:
        self._workers.resume([run.settings for run in runs])

    def prepare_suite(self, request: SuiteRequest) -> SuiteRequest:
        return self._workers.start_for_suite(request)

    def submit(
        self, request: RunRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Submission:
        request = self.prepare(checked(RunRequest, request))
        submission = super().submit(request, idempotency_key=idempotency_key)
        try:
            if submission.summary.status == "running":
                self._workers.start([request])
                self._host.prepare_reports()
        except BaseException:
            # An empty run would take the name, and the corrected request would make `name-2`.
            if submission.outcome == "created":
                with suppress(TriposError):
                    self.delete(submission.summary.id)
            raise
        return submission

    def resume(self, run: str, budget: Budget | None = None) -> Summary:
        if (summary := self.summary(run)).counts.pending:
            self.prepare_to_resume(summary)
        elif any(way.served and way.served.address for way in summary.provenance):
            # There is nothing to solve, but a worker can tell the run where its model is now.
            with suppress(InputError):
                self.prepare_to_resume(summary)
        return super().resume(run, budget)

    def cancel(self, run: str) -> Summary:
        summary = self.summary(run)
        # Only a worker can cancel batches. A run that is going on has its own process's.
        if summary.calls_in_batches and summary.status != "running":
            self.prepare_to_resume(summary)
        return super().cancel(run)

    def retry(self, run: str, *, only_failed: bool = False) -> Summary:
        summary = self.summary(run)
        if summary.counts.failed or (summary.counts.pending and not only_failed):
            self.prepare_to_resume(summary)
        return super().retry(run, only_failed=only_failed)

    def rejudge(self, run: str, judging: Judging | None = None) -> Summary:
        stored = self.summary(run).settings
        settled = self._workers.start_judge(judging or stored, stored.model)
        return super().rejudge(run, settled if judging else None)

    def grade(
        self, items: Iterable[GradeItem | Mapping[str, Any]], judging: Judging | None = None
    ) -> list[Verdict]:
        return super().grade(items, self._workers.start_judge(judging or Judging(), None))

    def plan_suite(self, request: SuiteRequest | Mapping[str, Any]) -> SuitePlan:
        return super().plan_suite(self._workers.check_suite(checked_suite(request)))

    def resume_suite(self, suite: str, budget: Budget | None = None) -> SuiteState:
        cells = self.suite(suite).cells
        self.prepare_to_resume(
            *(self.summary(c.run) for c in cells if c.run and c.status != "finished")
        )
        return super().resume_suite(suite, budget)

    def _prepare_to_grade(self) -> None:
        self._workers.start([])

    def _register(self, own_code: Mapping[str, str]) -> None:
        settings = self._host.settings
        new = {
            registry: entry
            for registry, entry in own_code.items()
            if entry not in getattr(settings, registry).split(",")
        }
        if new and self._host.is_working:
            if any(run.status == "running" or run.in_flight for run in self.runs()):
                raise InputError(
                    f"The workers cannot load {', '.join(new.values())} while a run is going on. "
                    "Wait for the run to end, or name your code in "
                    f"connect({next(iter(new))}=...)."
                )
            self._workers.stop()
        for registry, entry in new.items():
            setattr(settings, registry, f"{getattr(settings, registry)},{entry}".lstrip(","))

    def _defaults(self, source: object, model: str | None) -> dict[str, Any]:
        return self._machine.defaults_for(source, model)
