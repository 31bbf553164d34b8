"""Keeps the folder that a local suite has left in step with what is later done to its runs."""

from pathlib import Path

from pydantic import ValidationError

from tripos.api.db import suites
from tripos.api.pages.suite_report import render_suite_report
from tripos.api.runs.reader import Store
from tripos.api.suites.tables import views
from tripos.suites import folders
from tripos.suites.tables import Table


def renew(store: Store, home: Path, run: str) -> None:
    """Write again the reports of each suite that shows this run, by the metric that they have."""
    with store.read() as db:
        names = [suite.name for suite in suites.showing(db, run)]
    for name in names:
        folder = folders.place_of(home, name)
        try:
            metric = Table.model_validate_json((folder / folders.TABLE).read_bytes()).metric
        except (FileNotFoundError, ValidationError):
            continue
        suite = views.of_suite(store, name, metric)
        resolved = views.resolved(store, name)
        folders.write_errata(folder, resolved.get("errata"))
        report = render_suite_report(suite, resolved)
        folders.write_results(folder, suite, [report.encode()])
