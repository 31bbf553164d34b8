"""Starting, following and steering suites."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Body, Request, Response
from fastapi.openapi.models import Example
from fastapi.responses import HTMLResponse

from tripos.api.db import suites
from tripos.api.db.suites import StoredSuite
from tripos.api.pages.report import report_policy
from tripos.api.pages.suite_report import render_suite_report
from tripos.api.review import errata
from tripos.api.routes import checks, served
from tripos.api.routes.bodies import BatchRoute
from tripos.api.routes.context import Api, Services
from tripos.api.routes.tables import MetricName, SuiteRef
from tripos.api.suites import batches, control
from tripos.api.suites.batches import SuiteBatch
from tripos.api.suites.plan import Plan, plan
from tripos.api.suites.tables import views
from tripos.schema.served import Served
from tripos.schema.settings import Budget
from tripos.schema.status import Status
from tripos.suites import folders
from tripos.suites.cells import Suite, SuitePlan, SuiteRequest, SuiteState
from tripos.suites.resolved import as_file

router = APIRouter(prefix="/v1/suites", tags=["suites"], route_class=BatchRoute)

_PROBLEM = {"problem": "What is the sum of the first 20 odd numbers?", "answer": "400"}
_EXAMPLE = Example(
    summary="Two models, on a built-in data set and on your own problems",
    value={
        "name": "release",
        "defaults": {"solver": "direct", "temperature": 0.6},
        "models": [{"model": "base"}, {"model": "policy", "tags": {"step": 200}}],
        "benchmarks": [{"source": "demo"}, {"label": "ours", "problems": [_PROBLEM], "repeat": 4}],
    },
)
_Request = Annotated[SuiteRequest, Body(openapi_examples={"suite": _EXAMPLE})]


@router.post("", status_code=202)
async def submit_suite(request: _Request, api: Api, http: Request, response: Response) -> Suite:
    """Run every model on every benchmark. A cell that already has a run continues that run. So
    the same request resumes the suite, and a request with more cells pays only for what is new.
    If any part of the suite is invalid, none of it is run."""
    batch, serving = await _prepare(api, request)
    await checks.check(api, (cell.batch for cell in batch.cells))

    def start(db: sa.Connection) -> tuple[StoredSuite, list[str], list[str]]:
        planned = plan(db, batch, serving)
        started = control.start(db, planned, api.store.owner, api.settings.home)
        errata.take_up(db, request.errata, api.store.owner)
        return *started, planned.warnings

    stored, changes, warnings = await asyncio.to_thread(api.store.change, start)
    suite = await asyncio.to_thread(views.of_suite, api.store, stored.id)
    api.dispatcher.wake()
    await _renew_folders(http, suite)
    suite.warnings[:0], suite.changes = warnings, changes
    response.headers["Location"] = f"/v1/suites/{suite.id}"
    return suite


@router.post("/plan")
async def plan_suite(request: _Request, api: Api) -> SuitePlan:
    """Check a suite, and say what is already stored of each cell. Nothing is changed."""
    batch, serving = await _prepare(api, request)
    return (await asyncio.to_thread(_plan, api, batch, serving)).report()


@router.get("")
def list_suites(api: Api) -> list[SuiteState]:
    """Every suite, newest first."""
    return views.states(api.store)


@router.get("/{suite}")
def get_suite(suite: SuiteRef, api: Api, metric: MetricName = "accuracy") -> Suite:
    """A suite's state and its table."""
    return views.of_suite(api.store, suite, metric)


@router.get("/{suite}/state")
def get_suite_state(suite: SuiteRef, api: Api) -> SuiteState:
    """The state alone, which is cheap enough to ask for every second."""
    return views.state(api.store, suite)


@router.get("/{suite}/resolved")
def get_resolved_suite(suite: SuiteRef, api: Api) -> dict[str, Any]:
    """Every setting of every cell and the hash of its problems, as a suite file that can be run."""
    return as_file(views.resolved(api.store, suite))


@router.get("/{suite}/report", response_class=HTMLResponse)
def get_suite_report(suite: SuiteRef, api: Api, metric: MetricName = "accuracy") -> HTMLResponse:
    """One self-contained page: the table, the curves and the settings."""
    found = views.of_suite(api.store, suite, metric)
    html = render_suite_report(found, views.resolved(api.store, found.id))
    return HTMLResponse(html, headers={"Content-Security-Policy": report_policy()})


@router.post("/{suite}/pause")
async def pause_suite(suite: SuiteRef, api: Api) -> SuiteState:
    """Pause every cell. The chats in flight finish and are kept."""
    return await _change(api, suite, control.pause)


@router.post("/{suite}/resume")
async def resume_suite(
    suite: SuiteRef, api: Api, request: Request, budget: Budget | None = None
) -> SuiteState:
    """Go on with every unfinished cell. A budget in the body replaces the suite's own. Send null
    to remove the budget."""
    owner = api.store.owner
    state = await _change(api, suite, lambda db, s: control.resume(db, s, budget, owner))
    await _renew_folders(request, state)
    return state


@router.delete("/{suite}", status_code=204)
def delete_suite(suite: SuiteRef, api: Api) -> None:
    """Forget the suite, and remove its reports. Its runs stay as they are."""
    with api.store.write() as db:
        suites.delete(db, found := suites.find(db, suite))
    folders.remove(api.settings.home, found.name)


async def _renew_folders(request: Request, suite: SuiteState) -> None:
    """The reports that a local command left of these runs are about to be out of date."""
    for cell in suite.cells:
        if cell.status == "running":
            await asyncio.to_thread(request.app.state.report_folders.renew, cell.run)


async def _prepare(api: Services, request: SuiteRequest) -> tuple[SuiteBatch, dict[str, Served]]:
    status = await api.status() or Status(workers=[], queues={})
    batch = await asyncio.to_thread(batches.prepare, request, api.settings, status)
    planned = await asyncio.to_thread(_plan, api, batch, {})
    return batch, await served.ask(api, planned.known_models(), status)


def _plan(api: Services, batch: SuiteBatch, serving: dict[str, Served]) -> Plan:
    with api.store.read() as db:
        return plan(db, batch, serving)


async def _change(
    api: Services, suite: str, work: Callable[[sa.Connection, StoredSuite], None]
) -> SuiteState:
    await asyncio.to_thread(api.store.change, lambda db: work(db, suites.find(db, suite)))
    api.dispatcher.wake()
    return await asyncio.to_thread(views.state, api.store, suite)
