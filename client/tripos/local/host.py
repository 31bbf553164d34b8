"""The one place where the services are wired together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    closing,
    suppress,
)
from typing import TYPE_CHECKING, Self, TypeVar

from anyio.from_thread import start_blocking_portal

from tripos.broker import open_broker
from tripos.broker.base import Handler
from tripos.local.models import start_local_models
from tripos.runtime.settings import Settings
from tripos.schema.folders import DATABASE
from tripos.schema.settings import Solving
from tripos.schema.status import WorkerInfo

if TYPE_CHECKING:
    from tripos.models import Endpoints

T = TypeVar("T")
_FIRST_CALLS_SECONDS = 1.5


def has_runs(settings: Settings) -> bool:
    """Asked before the API starts, which would make a database where there is none."""
    return settings.database_url is not None or (settings.home / DATABASE).is_file()


class Host:
    """The API, and the workers that are asked for. With none, it starts nothing and spends nothing.

    They run on one event loop, on a thread of its own, so that commands stay plain, blocking code.
    What was started last stops first. Each service is imported when it is started, since a command
    needs only some of them.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._serving = False
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        # This cancels a service that Ctrl-C caught while it was starting.
        self._stack.callback(self._portal.call, self._portal.stop, True)
        self._broker = self._hold(open_broker(settings))
        self._workers: list[ExitStack] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._serving = False
        self._stack.close()

    @property
    def is_working(self) -> bool:
        """Whether anything can be in flight."""
        return self._serving and bool(self._workers)

    def bind(self, host: str, port: int, *, dashboard: bool = False) -> None:
        """Take the port. Callers wait from now on, and are answered after `serve`."""
        from tripos.local.http import Api

        api = Api(self.settings, self._broker, host, port, dashboard=dashboard)
        self._api = self._stack.enter_context(closing(api))

    def serve(self) -> str:
        """Start the API, and give its address."""
        self._hold(self._api.serving())
        self._serving = True
        return self._api.url

    def prepare_reports(self) -> None:
        """While the model is at work, do the half second's work that every report begins with."""
        from tripos.api.pages import report

        async def soon() -> None:
            await asyncio.sleep(_FIRST_CALLS_SECONDS)
            await asyncio.to_thread(report.prepare)

        self._portal.start_task_soon(soon)

    def start_models(self, endpoints: "Endpoints", *names: str | None) -> None:
        self._stack.enter_context(start_local_models(endpoints, *names))

    def start_solver(self, endpoints: "Endpoints", run: Solving | None = None) -> None:
        """For one `run`, it fails at once if it could not solve that run's problems."""
        from tripos.solver.worker import open_solver

        solver, prompts, model = (run.solver, run.prompts, run.model) if run else (None, None, None)
        role = open_solver(
            self.settings, self._broker, endpoints, solver=solver, prompts=prompts, model=model
        )
        self._start_worker(role)

    def start_judge(self, endpoints: "Endpoints") -> None:
        from tripos.judge.worker import open_judge

        self._start_worker(open_judge(self.settings, self._broker, endpoints))

    def stop_workers(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def drain(self) -> None:
        """Send no more work, and wait for what is in flight."""
        draining = self._portal.start_task_soon(self._api.dispatcher.drain)
        try:
            draining.result()
        finally:
            draining.cancel()

    def _start_worker(self, role: AbstractAsyncContextManager[tuple[WorkerInfo, Handler]]) -> None:
        held = self._stack.enter_context(ExitStack())
        held.enter_context(self._portal.wrap_async_context_manager(self._working(role)))
        self._workers.append(held)

    def _hold(self, resource: AbstractAsyncContextManager[T]) -> T:
        return self._stack.enter_context(self._portal.wrap_async_context_manager(resource))

    @asynccontextmanager
    async def _working(
        self, role: AbstractAsyncContextManager[tuple[WorkerInfo, Handler]]
    ) -> AsyncIterator[None]:
        async with role as (worker, handler):
            task = asyncio.create_task(self._broker.work(worker, handler, asyncio.Event()))
            try:
                await self._introduce_workers()
                yield
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

    async def _introduce_workers(self) -> None:
        """Until its next look at the broker, a running API would idle and say that it waits."""
        await asyncio.sleep(0)
        if self._serving:
            await self._api.dispatcher.notice_workers()
