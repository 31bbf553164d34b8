"""Correcting a benchmark once, for every run."""

import asyncio
from collections.abc import Callable
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Request

from tripos.api.db import errata as stored
from tripos.api.db import runs
from tripos.api.review import errata
from tripos.api.routes.context import Api, RunRef, Services
from tripos.schema.errata import Correction, Errata, ErrataChange

router = APIRouter(prefix="/v1", tags=["errata"])


@router.get("/errata")
def list_errata(
    api: Api,
    run: Annotated[str | None, Query(description="Only the errata that apply to this run.")] = None,
) -> Errata:
    """The errata, in the form that `POST /v1/errata` takes. With `run`, each `problem_id` is the
    problem's id in that run."""
    with api.store.read() as db:
        if run is None:
            return Errata(errata=stored.every(db))
        return Errata(errata=list(stored.of_run(db, runs.find(db, run).id).values()))


@router.post("/runs/{run}/errata")
async def add_erratum(run: RunRef, correction: Correction, api: Api, http: Request) -> ErrataChange:
    """Correct the reference of one of this run's problems, or drop the problem, in every run that
    has it, now or later. Stored responses are graded again, and nothing is solved."""
    owner = api.store.owner
    return await _change(
        api, http, lambda db: errata.add(db, runs.find(db, run), correction, owner)
    )


@router.post("/errata")
async def import_errata(given: Errata, api: Api, http: Request) -> ErrataChange:
    """Import errata that another server listed. If one of them contradicts an erratum on this
    server, the answer is 409."""
    return await _change(api, http, lambda db: errata.take_up(db, given.errata, api.store.owner))


@router.delete("/errata/{id}")
async def remove_erratum(
    id: Annotated[str, Path(description="The erratum's id.")], api: Api, http: Request
) -> ErrataChange:
    """Undo an erratum. Every run goes back to the benchmark's own problem."""
    return await _change(api, http, lambda db: errata.remove(db, id, api.store.owner))


async def _change(
    api: Services, http: Request, work: Callable[[sa.Connection], ErrataChange]
) -> ErrataChange:
    change = await asyncio.to_thread(api.store.change, work)
    api.dispatcher.wake()
    for run in change.runs:
        await asyncio.to_thread(http.app.state.report_folders.renew, run)
    return change
