"""Looking at runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from tripos.api.routes.context import Api, RunRef
from tripos.api.routes.failures import BESIDE_A_STREAM
from tripos.api.routes.tables import TagFilter
from tripos.api.suites.tables import views
from tripos.schema.comparison import Comparing, Comparison
from tripos.schema.errors import TriposError
from tripos.schema.summary import Summary
from tripos.suites.tables.tags import has_tags

router = APIRouter(tags=["runs"])

_EVENT_SECONDS = 0.5
_EVENT_SHARE = 0.02
"""The share of the API's time that one stream may take; it slows down to keep within it."""


@router.get("/v1/runs")
def list_runs(
    api: Api, tag: TagFilter, model: str | None = None, source: str | None = None
) -> list[Summary]:
    """Every run that passes the filters, newest first."""
    return [
        summary
        for summary in api.store.summaries()
        if has_tags(summary.settings.tags, tag)
        and model in (None, summary.settings.model)
        and source in (None, summary.source)
    ]


@router.get("/v1/runs/{run}")
def get_run(run: RunRef, api: Api) -> Summary:
    """A run's state and score."""
    return api.store.summary(run)


@router.get("/v1/runs/{run}/events", response_class=EventSourceResponse, responses=BESIDE_A_STREAM)
async def follow_run(
    summary: Annotated[Summary, Depends(get_run)], api: Api
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent `summary` events, until the run has stopped and has nothing in flight. Each
    event is a whole summary, so if the connection breaks, just connect again."""

    def read() -> tuple[Summary, float]:
        started = time.thread_time()
        return api.store.summary(summary.id), time.thread_time() - started

    last, cost = "", 0.0
    # If the run is deleted or the database fails, the client learns it on connecting again.
    with suppress(TriposError):
        while True:
            if (data := summary.model_dump_json()) != last:
                yield ServerSentEvent(event="summary", raw_data=data)
                last = data
            if summary.status != "running" and not summary.in_flight:
                return
            await api.dispatcher.rest(min(max(_EVENT_SECONDS, cost / _EVENT_SHARE), 3))
            summary, cost = await asyncio.to_thread(read)


class _Compared(Comparing):
    a: str = Field(description="A run's id or name, or with `suite` a row's label.")
    b: str = Field(description="Likewise.")
    suite: str | None = Field(None, description="A suite's id or name.")


@router.get("/v1/compare")
def compare_runs(asked: Annotated[_Compared, Query()], api: Api) -> Comparison:
    """The paired difference, B minus A, on the problems that both runs have scored.

    For example, `curl 'http://127.0.0.1:8000/v1/compare?a=first&b=second'`."""
    if asked.suite is not None:
        return views.compare_rows(api.store, asked.suite, asked.a, asked.b, asked)
    return api.store.compare(asked.a, asked.b, asked)
