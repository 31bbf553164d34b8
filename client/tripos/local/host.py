"""The one place where the services are wired together."""

import asyncio
import logging
import secrets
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
from pydantic import SecretStr

from tripos.broker import open_broker
from tripos.broker.base import Handler
from tripos.client import Client
from tripos.local.models import start_local_models
from tripos.runtime import logs
from tripos.runtime.settings import Settings
from tripos.schema.settings import Solving
from tripos.schema.status import WorkerInfo

if TYPE_CHECKING:
    from tripos.models import Endpoints

T = TypeVar("T")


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

    @classmethod
    def private(cls, settings: Settings) -> Self:
        """For one command's own use: no other user of this machine knows the key."""
        quiet = {"log_level": "warning", "log_format": "text"}
        changes = {name: v for name, v in quiet.items() if name not in settings.model_fields_set}
        key = SecretStr(secrets.token_urlsafe())
        settings = settings.model_copy(update={**changes, "api_key": key, "redis_url": None})
        logs.configure(settings)
        if "log_level" in changes:
            # It warns of each pause and each failed attempt, which the command sums up itself.
            logging.getLogger("tripos.api.scheduling.results").setLevel(logging.ERROR)
        return cls(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def bind(self, host: str, port: int) -> None:
        """Take the port. Callers wait from now on, and are answered after `serve`."""
        from tripos.local.http import Api

        self._api = self._stack.enter_context(closing(Api(self.settings, self._broker, host, port)))

    def serve(self) -> str:
        """Start the API, and give its address."""
        self._hold(self._api.serving())
        self._serving = True
        return self._api.url

    def connect(self) -> Client:
        """Start the API on a port of its own, and give a client of it."""
        key = self.settings.api_key and self.settings.api_key.get_secret_value()
        self.bind("127.0.0.1", 0)
        return self._stack.enter_context(Client(self.serve(), key or None, patience=10))

    def start_models(self, endpoints: "Endpoints", *names: str | None) -> None:
        self._stack.enter_context(start_local_models(endpoints, *names))

    def start_solver(self, endpoints: "Endpoints", run: Solving | None = None) -> None:
        """For one `run`, it fails at once if it could not solve that run's problems."""
        from tripos.solver.worker import open_solver

        solver, prompts, model = (run.solver, run.prompts, run.model) if run else (None, None, None)
        role = open_solver(
            self.settings, self._broker, endpoints, solver=solver, prompts=prompts, model=model
        )
        self._hold(self._working(role))

    def start_judge(self, endpoints: "Endpoints") -> None:
        from tripos.judge.worker import open_judge

        self._hold(self._working(open_judge(self.settings, self._broker, endpoints)))

    def drain(self) -> None:
        """Send no more work, and wait for what is in flight."""
        draining = self._portal.start_task_soon(self._api.dispatcher.drain)
        try:
            draining.result()
        finally:
            draining.cancel()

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
