"""Handing a suite to a server, or to workers in this process, and seeing it to its end."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from tripos.cli import lookup
from tripos.cli.suites.showing import Look, progress
from tripos.client import Budget, Client, reports
from tripos.client.following import pausing
from tripos.local import checks
from tripos.local.machine import Machine
from tripos.runtime.signals import Stopped
from tripos.runtime.terminal import count, say, warn
from tripos.schema.folders import replace
from tripos.schema.summary import SETTLED, exit_code
from tripos.suites import folders
from tripos.suites.cells import Suite, SuiteRequest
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
    request, _ = checks.settled_suite(request, settings, machine.endpoints(), lenient=True)
    look.show_plan(checks.suite_plan(request, settings))


def run(file: SuiteFile, machine: Machine, server: str | None, look: Look, *, detach: bool) -> None:
    settings = machine.settings()
    try:
        with lookup.connect(server, machine, settings) as client:
            file = file._replace(request=client.prepare_suite(file.request))
            if detach:
                suite = client.submit_suite(file.request, prepared=True)
                _announce(client, suite, file, settings.home)
                look.show(client.suite(suite.id, metric=look.metric), tuple(suite.warnings))
                say(
                    f"The suite goes on at the server. `tripos table {suite.name}` shows its "
                    "progress."
                )
                return
            suite = _report(client, _follow(client, file, settings.home), look, settings.home)
    except Stopped:
        say("Stopped. All that was finished is kept, and the same command goes on from here.")
        raise typer.Exit(1) from None
    _conclude(suite)


def _follow(client: Client, file: SuiteFile, home: Path) -> Suite:
    """Submit the suite, and show progress until it is at rest. Gives it as it was at the start."""
    with pausing(client.pause_suite) as (started, _):
        suite = client.submit_suite(file.request, prepared=True)
        started.set_result(None if suite.at_rest else suite.id)
        _announce(client, suite, file, home)
        if not suite.at_rest:
            with progress() as update:
                for state in client.suite_events(suite.id):
                    update(state)
    return suite


def _announce(client: Client, suite: Suite, file: SuiteFile, home: Path) -> None:
    size = f"{count(len(suite.rows), 'model')} on {count(len(suite.benchmarks), 'benchmark')}"
    counts = suite.counts
    size += f", {count(counts.total, 'attempt')}"
    if suite.status == "finished":
        say(f"Suite {suite.name} is already finished: {size}.")
    else:
        to_go = f", {counts.pending:,} to go" if counts.pending < counts.total else ""
        say(f"Running suite {suite.name}: {size}{to_go}.")
    for change in suite.changes:
        say(change)
    # Reading the sources has already given their doubts.
    parts = (*file.request.benchmarks, *file.request.cells)
    told = tuple(doubt for part in parts for doubt in part.doubts)
    for warning in suite.warnings:
        if not warning.endswith(told):
            warn(warning)
    with _or_warn(home):
        place = folders.claim(home, suite.name)
        text = file.resolved(client.resolved_suite(suite.id), place.absolute())
        replace(place / folders.RESOLVED, [text.encode()])


@contextmanager
def _or_warn(home: Path) -> Iterator[None]:
    """The database has the results, so a full disk is no reason to withhold the table."""
    try:
        yield
    except OSError as error:
        warn(f"The suite's reports could not be written to {home}: {error.strerror}.")


def _report(client: Client, started: Suite, look: Look, home: Path) -> Suite:
    """Print the table, and write the reports of the suite and of the cells that were worked on."""
    suite = client.suite(started.id, metric=look.metric)
    look.show(suite, tuple(started.warnings))
    with _or_warn(home):
        place = folders.claim(home, suite.name)
        folders.write_results(place, suite, client.suite_report(suite.id, metric=look.metric))
        say(f"The report, and the file that runs this suite again, are in {place}")
    for cell in started.cells if client.home else ():
        written = cell.status == "finished" and (home / str(cell.name)).exists()
        if cell.run and not written:
            reports.write(home, client, client.summary(cell.run))
    return suite


def _conclude(suite: Suite) -> None:
    """Exit with 3 on a regression, and with 1 unless every cell ended well."""
    troubles = defaultdict(list)
    for cell in suite.cells:
        if cell.gate:
            say(f"{cell.row} on {cell.column}: {cell.gate.conclusion}")
        if cell.status != "finished" and cell.message != SETTLED:
            troubles[cell.row, cell.message or f"The run is {cell.status}."].append(cell.column)
        elif cell.counts.failed:
            why = f"Some attempts failed. `tripos export {cell.name} --status failed` says why."
            troubles[cell.row, why].append(cell.column)
    for (row, why), columns in troubles.items():
        say(f"{row} on {', '.join(columns)}: {why}")
    if troubles:
        say(
            "To go on, give the same `tripos suite` command again. It also retries failed attempts."
        )
    codes = (exit_code(g.outcome, g.incomplete, g.unsettled) for c in suite.cells if (g := c.gate))
    if code := max([*codes, 1 if troubles else 0]):
        raise typer.Exit(code)
