"""The pages that list and show suites."""

from functools import lru_cache

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from tripos.api.db import runs
from tripos.api.db import suites as stored
from tripos.api.pages import suite_report
from tripos.api.pages.responses import PageRoute, page
from tripos.api.review import suspects
from tripos.api.runs.reader import Store
from tripos.api.scoring import statistics
from tripos.api.suites.tables import views

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/suites")
def suites(request: Request) -> HTMLResponse:
    return page(request, "suites.html", suites=views.states(request.app.state.store))


@router.get("/suites/{suite}")
def one_suite(request: Request, suite: str, metric: str = "accuracy") -> HTMLResponse:
    store = request.app.state.store
    found = views.of_suite(store, suite, metric)
    repeats = {cell.repeat for row in found.rows for cell in row.cells.values()}
    ks = sorted({k for repeat in repeats for k in statistics.ks(repeat or 1) if k > 1})
    each = [*map(str, ks), "k"] if ks and len(repeats) > 1 else ks
    metrics = [f"{kind}@{k}" for kind in ("pass", "maj") for k in each]
    shown = suite_report.context(found, views.resolved(store, found.id))
    shown["suspects"] = _suspects(store, found.id) if found.at_rest else []
    return page(
        request, "suite.html", metrics=dict.fromkeys(["accuracy", *metrics, found.metric]), **shown
    )


def _suspects(store: Store, suite: str) -> list[suspects.SuiteSuspect]:
    with store.read() as db:
        members = stored.runs_of(db, stored.find(db, suite)).values()
    return _suspects_in(store, tuple((run.id, run.revision) for run in members))


# The page is drawn again every few seconds, and this reads most of each run.
@lru_cache(maxsize=16)
def _suspects_in(store: Store, members: tuple[tuple[str, int], ...]) -> list[suspects.SuiteSuspect]:
    with store.read() as db:
        return suspects.of_suite(db, [runs.find(db, run) for run, _ in members])
