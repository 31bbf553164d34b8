"""Steering runs."""

import asyncio
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.routes import served
from tripos.api.routes.context import Api, RunRef
from tripos.api.runs import control, pictures, regrading
from tripos.api.runs.judging import settle, stored_problems
from tripos.schema import graders
from tripos.schema.settings import Budget, Judging, Prices
from tripos.schema.status import Status
from tripos.schema.summary import Summary

router = APIRouter(prefix="/v1/runs/{run}", tags=["control"])


class Resumption(Budget):
    prices: Prices | None = None
    judge_prices: Prices | None = None


_OnlyFailed = Annotated[
    bool,
    Query(
        description="If the run is paused or cancelled, retry only its failed attempts, and then "
        "stop it again."
    ),
]


@router.post("/pause")
async def pause_run(run: RunRef, api: Api) -> Summary:
    """Start no more attempts. The chats in flight finish and are kept."""
    return await api.change(run, control.pause)


@router.post("/cancel")
async def cancel_run(run: RunRef, api: Api) -> Summary:
    """Stop the run as pausing does, and mark it as cancelled. Nothing stored is lost. Its
    batches at a provider are cancelled too, and `in_flight` counts their calls until that is
    done."""
    return await api.change(run, lambda db, found: control.cancel(db, found, api.store.owner))


@router.post("/resume")
async def resume_run(run: RunRef, api: Api, budget: Resumption | None = None) -> Summary:
    """Go on with a paused or cancelled run. A budget or prices in the body replace the run's
    own. Send null to remove them."""

    moved = await served.vouched_for(api, run)

    def resume(db: sa.Connection, found: Run) -> None:
        found.provenance += [moved] if moved else []
        if budget:
            found.change(**{name: getattr(budget, name) for name in budget.model_fields_set})
        api.store.owner.start(db, found)

    return await api.change(run, resume)


@router.post("/retry")
async def retry_run(run: RunRef, api: Api, only_failed: _OnlyFailed = False) -> Summary:
    """Try the failed attempts again, and resume. A stored response is only judged again."""

    def retry(db: sa.Connection, found: Run) -> None:
        if only_failed:
            return control.retry_only_failed(db, found, api.store.owner)
        control.retry(db, found)
        api.store.owner.start(db, found)

    return await api.change(run, retry)


@router.post("/rejudge")
async def rejudge_run(run: RunRef, api: Api, judging: Judging | None = None) -> Summary:
    """Grade the stored responses again. With no body, the run keeps its settings for judging.
    Earlier verdicts and reviews are kept, and nothing is solved again."""
    status = await api.status() or Status(workers=[], queues={})

    def rejudge(db: sa.Connection, found: Run) -> None:
        owner = api.store.owner
        stopped = found.status != "running" or found.judging_only or owner.abandoned(found)
        problems = list(stored_problems(db, found))
        asked = judging or found.judging
        chosen = settle(asked, problems, api.settings, status, found.settings.model)
        chosen.check_model()
        graders.check_problems(chosen.judge, status.grader(chosen.judge), problems)
        pictures.check_judge_sees(found.settings, chosen, problems)
        if chosen.judge_models not in ([], found.settings.judge_models):
            found.change(judge_prices=None)  # They were the prices of the earlier judge model.
        regrading.rejudge(db, found, chosen)
        owner.start(db, found, judging_only=stopped)

    return await api.change(run, rejudge)


@router.delete("", status_code=204)
async def delete_run(run: RunRef, api: Api) -> None:
    """Remove the run and all that is stored of it, for good. Its calls are ended."""
    ids = await asyncio.to_thread(
        api.store.change, lambda db: control.delete(db, runs.find(db, run))
    )
    api.dispatcher.abort(ids)
