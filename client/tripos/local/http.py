"""The API under uvicorn, as a guest in a process whose signals and logs belong to a command."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from tripos.api.app import create_app
from tripos.api.scheduling.dispatcher import Dispatcher
from tripos.broker.base import Broker
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.leave = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.leave.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn's own naps for a tenth of a second, then waits for event streams to end."""
        for listener in self.servers:
            listener.close()
        for connection in list(self.server_state.connections):
            connection.transport.close()
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=2)


class Api:
    """It takes its port at once."""

    def __init__(
        self, settings: Settings, broker: Broker, host: str, port: int, *, dashboard: bool
    ) -> None:
        self._app = create_app(settings, broker, host=host, dashboard=dashboard)
        self._listener = _listen(host, port)

    @property
    def url(self) -> str:
        host, port = self._listener.getsockname()[:2]
        return f"http://{f'[{host}]' if ':' in host else host}:{port}"

    @property
    def dispatcher(self) -> Dispatcher:
        return Dispatcher.of(self._app)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = self._app
        config = uvicorn.Config(
            app, lifespan="off", ws="none", log_config=None, access_log=False, date_header=False
        )
        server = _Server(config)
        # Under uvicorn, an error in the lifespan would be a logged traceback and an exit.
        async with app.router.lifespan_context(app):
            task = asyncio.create_task(server.serve([self._listener]))
            try:
                yield
            finally:
                server.leave.set()
                await task

    def close(self) -> None:
        self._listener.close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. asyncio leaves it off on a socket that it did not make itself,
    # and each reply's body would wait 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
