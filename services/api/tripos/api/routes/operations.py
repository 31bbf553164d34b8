"""Health, workers and metrics."""

import asyncio

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.errors import Unavailable
from tripos.api.routes.context import Api
from tripos.schema.offers import OfferedModels, offered
from tripos.schema.status import Status

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive. Needs no key."""
    return {"status": "ok"}


@router.get("/readyz")
async def readiness(api: Api) -> dict[str, str]:
    """The database and the queue answer, and results are being stored. Needs no key."""
    # The dispatcher touches the database several times a second. Its words are not for strangers.
    if await api.status() is None or api.store.waits.trouble:
        raise Unavailable("The database or the queue cannot be used; see the API's log.")
    return {"status": "ready"}


@router.get("/v1/status")
async def get_status(api: Api) -> Status:
    """The workers, their slots and the depths of the queues."""
    return await api.broker.status()


@router.get("/v1/models")
async def list_models(api: Api) -> OfferedModels:
    """The models that the live workers offer. Their addresses and keys stay with the workers."""
    return offered((await api.broker.status()).workers)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request, api: Api) -> PlainTextResponse:
    """In Prometheus's text format."""

    def all_runs() -> list[Run]:
        with api.store.read() as db:
            return runs.where(db)

    text = request.app.state.metrics.render(await asyncio.to_thread(all_runs), await api.status())
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)
