"""The client's methods for suites and tables."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from tripos.client.calls import BaseClient
from tripos.schema.errors import InputError
from tripos.schema.settings import Budget
from tripos.suites.cells import Suite, SuitePlan, SuiteRequest, SuiteState, faults, refuse
from tripos.suites.tables import Table

_FIRST_WAIT_SECONDS, _LAST_WAIT_SECONDS = 0.1, 1.0


class SuiteCalls(BaseClient):
    """`suite` is always a suite's id or name. `tripos.problems.load_suite` reads a suite file."""

    def run_suite(self, request: SuiteRequest | Mapping[str, Any]) -> Suite:
        """Start or carry on a suite, and give its state and table once it is at rest."""
        started = self.submit_suite(request)
        suite = self.wait_for_suite(started.id)
        suite.warnings = list(dict.fromkeys([*started.warnings, *suite.warnings]))
        return suite

    def prepare_suite(self, request: SuiteRequest) -> SuiteRequest:
        """Do the slow part of starting a suite, which spends nothing. Gives what to submit."""
        return request

    def submit_suite(
        self, request: SuiteRequest | Mapping[str, Any], *, prepared: bool = False
    ) -> Suite:
        """Start or carry on a suite, and return at once."""
        suite = checked_suite(request)
        return self._post(Suite, "/v1/suites", suite if prepared else self.prepare_suite(suite))

    def plan_suite(self, request: SuiteRequest | Mapping[str, Any]) -> SuitePlan:
        """Check a suite, and say what is already stored of each cell."""
        return self._post(SuitePlan, "/v1/suites/plan", checked_suite(request))

    def suites(self) -> list[SuiteState]:
        """Every suite, newest first."""
        return self._get(list[SuiteState], "/v1/suites")

    def suite(self, suite: str, *, metric: str = "accuracy") -> Suite:
        return self._get(Suite, _path(suite), metric=metric)

    def suite_events(self, suite: str) -> Iterator[SuiteState]:
        """The state about once a second, until the suite is at rest."""
        wait = _FIRST_WAIT_SECONDS
        while True:
            yield (state := self._get(SuiteState, _path(suite, "state")))
            if state.at_rest:
                return
            time.sleep(wait)
            wait = min(wait * 1.3, _LAST_WAIT_SECONDS)

    def wait_for_suite(self, suite: str) -> Suite:
        return self.suite(deque(self.suite_events(suite), maxlen=1)[0].id)

    def pause_suite(self, suite: str) -> SuiteState:
        return self._post(SuiteState, _path(suite, "pause"))

    def resume_suite(self, suite: str, budget: Budget | None = None) -> SuiteState:
        return self._post(SuiteState, _path(suite, "resume"), budget)

    def delete_suite(self, suite: str) -> None:
        """Its runs stay."""
        self._transport.send("DELETE", _path(suite), repeatable=False)

    def resolved_suite(self, suite: str) -> dict[str, Any]:
        """Every setting of every cell, and the hash of its problems."""
        return self._get(dict[str, Any], _path(suite, "resolved"))

    def suite_report(self, suite: str, *, metric: str = "accuracy") -> Iterator[bytes]:
        """One self-contained HTML page, in pieces."""
        return self._download(_path(suite, "report"), metric=metric)

    def table(
        self,
        suite: str | None = None,
        *,
        runs: Sequence[str] = (),
        tags: Sequence[str] = (),
        metric: str = "accuracy",
    ) -> Table:
        """The table of a suite, of some `runs`, or of all runs with `tags`, as in `step=200`."""
        if suite is not None and runs:
            raise InputError("A table is made of a suite or of runs. Give only one of the two.")
        if suite is not None:
            return self._get(Table, _path(suite, "table"), tag=tags, metric=metric)
        return self._get(Table, "/v1/table", run=runs, tag=tags, metric=metric)


def _path(suite: str, action: str = "") -> str:
    if not suite or suite.startswith(".") or "/" in suite:
        raise InputError(f"{suite!r} is not a suite's name or id.")
    return f"/v1/suites/{quote(suite, safe='')}/{action}".removesuffix("/")


def checked_suite(given: SuiteRequest | Mapping[str, Any]) -> SuiteRequest:
    if not isinstance(given, SuiteRequest | Mapping):
        raise InputError("To run a suite file, pass `tripos.problems.load_suite(FILE)`.")
    try:
        return SuiteRequest.model_validate(given)
    except ValidationError as error:
        refuse(faults(error))
        raise
