"""Puts the API together."""

import asyncio
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from importlib.metadata import version

from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer

from tripos.api.routes import (
    analysis,
    attempts,
    control,
    errata,
    exports,
    failures,
    grading,
    images,
    operations,
    reviews,
    runs,
    signing_in,
    submitting,
    suites,
    tables,
)
from tripos.api.routes.access import Access
from tripos.api.routes.metrics import Metrics
from tripos.api.routes.middleware import CheckRequests, too_large
from tripos.api.runs.reader import Store
from tripos.api.runs.report_folders import FOLLOW_CHANGES, ReportFolders
from tripos.api.scheduling.dispatcher import Dispatcher
from tripos.broker.base import Broker
from tripos.runtime.settings import Settings

_DESCRIPTION = """\
Measure how well a model or an agent does mathematics: submit problems, follow the run, and read
its score. If the server has a `TRIPOS_API_KEY`, send it as a bearer token."""


def create_app(
    settings: Settings, broker: Broker, *, host: str = "127.0.0.1", dashboard: bool = True
) -> FastAPI:
    """`host` is the address that the application will be served on. The API that a command starts
    for itself needs no `dashboard`."""
    # FastAPI hides this warning about its own aliases, but not for models that are built lazily.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value", module="pydantic")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(await asyncio.to_thread(Store, settings, shared=broker.shared)) as store:
            app.state.store = store
            app.state.dispatcher = Dispatcher(store, broker, app.state.metrics)
            app.state.report_folders = ReportFolders(store, settings.home)
            dispatching = nullcontext() if store.read_only else app.state.dispatcher.running()
            async with app.state.report_folders.kept(), dispatching:
                yield

    app = FastAPI(
        title="Tripos",
        description=_DESCRIPTION,
        version=version("tripos"),
        lifespan=lifespan,
        # The stock pages load their scripts from other sites; `pages` has our own.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.settings, app.state.broker, app.state.metrics = settings, broker, Metrics()
    app.state.passed_controls = {}
    app.state.access = Access(settings, host)
    app.add_middleware(CheckRequests, access=app.state.access)
    app.add_exception_handler(413, too_large)
    failures.install(app)
    # This only documents the key; the middleware checks it, before any body is read.
    key = Security(HTTPBearer(scheme_name="key", auto_error=False))
    # FastAPI builds each group when a request first gets that far, so a run's own come first.
    for group in (
        submitting,
        runs,
        attempts,
        exports,
        control,
        images,
        analysis,
        suites,
        tables,
        reviews,
        errata,
        grading,
        operations,
        signing_in,
    ):
        needs = [key, FOLLOW_CHANGES] if group in (submitting, control, reviews) else [key]
        app.include_router(group.router, responses=failures.DOCUMENTED, dependencies=needs)
    if dashboard:
        from tripos.api.pages import site

        site.install(app)
    return app
