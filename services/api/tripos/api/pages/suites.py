"""The pages that list and show suites."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from tripos.api.pages import suite_report
from tripos.api.pages.responses import PageRoute, page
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
    return page(
        request, "suite.html", metrics=dict.fromkeys(["accuracy", *metrics, found.metric]), **shown
    )
