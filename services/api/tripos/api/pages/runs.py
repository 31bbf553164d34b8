"""The pages that list, start, show and compare runs."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Request
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool

from tripos.api.db import suites
from tripos.api.errors import NotFound
from tripos.api.pages import forms
from tripos.api.pages.responses import PageRoute, Position, chosen_in, page, store_of
from tripos.api.pages.reviewing import full_marks, queue_length
from tripos.api.pages.run_list import RunFilter, choices
from tripos.api.runs import listing, search
from tripos.api.suites.tables import views
from tripos.broker.base import BrokerDown
from tripos.problems import datasets
from tripos.schema.attempts import AttemptFilter
from tripos.schema.comparison import Comparing, PairBy
from tripos.schema.errors import TriposError
from tripos.schema.offers import offered
from tripos.schema.settings import SOLVERS
from tripos.schema.status import Status

router = APIRouter(route_class=PageRoute, include_in_schema=False)

ROWS = 25
_SIBLINGS = 128


async def _status(request: Request) -> Status | None:
    """Past runs can be read while the queue is down."""
    try:
        status: Status = await request.app.state.broker.status()
    except BrokerDown:
        return None
    return status


@router.get("/")
async def runs(request: Request) -> HTMLResponse:
    status = await _status(request)
    chosen = chosen_in(request, RunFilter)
    wanted = RunFilter.model_validate(chosen)
    every = await run_in_threadpool(store_of(request).summaries)
    context = {"runs": wanted.apply(every), "count": len(every), "choices": choices(every)}
    return await run_in_threadpool(
        lambda: page(request, "runs.html", 200, status=status, chosen=chosen, **context)
    )


@router.get("/new")
async def new_run(request: Request) -> HTMLResponse:
    status = await _status(request)
    workers = [w for w in status.workers if w.role == "solver"] if status else []
    models = [request.app.state.settings.model, *(worker.model for worker in workers)]
    solvers = [*SOLVERS, *(name for worker in workers for name in worker.solvers)]
    runs = await run_in_threadpool(store_of(request).summaries)
    baselines = {run.id: run.name for run in runs if run.accuracy is not None}
    offers = {
        "solver": {s: s for s in solvers},
        "judge": forms.graders(status.workers if status else []),
        "against": {"": "No other run"} | baselines,
    }
    return await run_in_threadpool(
        page,
        request,
        "new.html",
        datasets=datasets(),
        offers=offers,
        model=next(filter(None, models), None),
        offer=offered(status.workers if status else []),
    )


@router.get("/runs/{run}")
def one_run(request: Request, run: str, offset: Position = 0) -> HTMLResponse:
    store = store_of(request)
    chosen = chosen_in(request, AttemptFilter)
    wanted = AttemptFilter.model_validate(chosen)
    summary = store.summary(run)
    table = store.attempts(summary.id, wanted, offset, ROWS, transcripts=bool(wanted.search))
    matches = {a.id: search.match(a, wanted.search) for a in table.attempts if wanted.search}
    if summary.status != "running":
        store.indexer.request(summary.id)
    context = {"table": table, "matches": matches, "chosen": chosen, "query": urlencode(chosen)}
    queued = queue_length(store, summary)
    with store.read() as db:
        showing = suites.showing(db, summary.id)
    return page(request, "run.html", 200, run=summary, queued=queued, suites=showing, **context)


@router.get("/runs/{run}/attempts/{attempt_id}")
def one_attempt(
    request: Request, run: str, attempt_id: Annotated[int, Path(ge=0, lt=2**31)]
) -> HTMLResponse:
    store = store_of(request)
    summary = store.summary(run)
    attempt = store.attempt(summary.id, attempt_id)
    same = AttemptFilter(problem_id=attempt.problem_id)
    first = attempt.repeat // _SIBLINGS * _SIBLINGS
    siblings = store.attempts(summary.id, same, first, _SIBLINGS, False)
    chosen = chosen_in(request, AttemptFilter)
    with store.read() as db:
        around = listing.neighbours(
            db, summary.id, AttemptFilter.model_validate(chosen), attempt.id
        )
    context: dict[str, object] = {
        "attempt": attempt,
        "siblings": siblings,
        "around": around,
        "chosen": chosen,
    }
    context["points"] = full_marks(summary, attempt)
    return page(request, "attempt.html", 200, run=summary, **context)


@router.get("/compare")
def compare(
    request: Request, a: str = "", b: str = "", suite: str = "", pair_by: PairBy = "text"
) -> HTMLResponse:
    """With a `suite`, `a` and `b` are two of its rows."""
    store, how = store_of(request), Comparing(pair_by=pair_by)
    if suite:
        choices = {cell.row: cell.row for cell in views.state(store, suite).cells}
    else:
        choices = {run.id: run.name for run in store.summaries()}
    comparison, obstacle, code = None, None, 200
    if a and b:
        try:
            comparison = (
                views.compare_rows(store, suite, a, b, how) if suite else store.compare(a, b, how)
            )
        except TriposError as error:
            # Shown beside the two pickers, where it can be put right.
            obstacle, code = str(error), 404 if isinstance(error, NotFound) else 422
    context = {"a": a, "b": b, "comparison": comparison, "obstacle": obstacle}
    return page(
        request, "compare.html", code, choices=choices, suite=suite, pair_by=pair_by, **context
    )
