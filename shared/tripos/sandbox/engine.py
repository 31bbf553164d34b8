"""Reach the Docker engine that the `docker` command would."""

import asyncio
import concurrent.futures
import contextlib
import os
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from tripos.sandbox.base import SandboxError

T = TypeVar("T")

_DEFAULT_SOCKET = "/var/run/docker.sock"
_GREETING_SECONDS = 5
_CALL_SECONDS = 120


class NoEngine(SandboxError):
    pass


async def in_thread(work: Callable[[], T]) -> T:
    """For the SDK, which blocks. A daemon thread, so that Ctrl-C need not wait for a build."""
    result: concurrent.futures.Future[T] = concurrent.futures.Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


def explain(error: BaseException) -> str:
    """The SDK wraps the cause in several layers of its own and of its HTTP libraries."""
    if said := getattr(error, "explanation", None):
        return str(said)
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


class Engine:
    def __init__(self) -> None:
        """Blocks."""
        if not _may_exist():  # Importing the SDK takes longer than starting the local sandbox.
            raise NoEngine(f"No Docker engine answers: there is no {_DEFAULT_SOCKET}.")
        import docker

        self.errors: tuple[type[Exception], ...] = (docker.errors.DockerException, OSError)
        try:
            self.api: Any = docker.from_env(timeout=_GREETING_SECONDS).api
            self.api.timeout = _CALL_SECONDS
            info = self.api.info()
        except self.errors as error:
            where = os.environ.get("DOCKER_HOST")
            at = f" at {where}" if where else ""
            raise NoEngine(f"No Docker engine answers{at}: {explain(error)}.") from error
        if self.api.base_url.endswith(("://ssh", "://localnpipe")):
            raise NoEngine("The Docker engine must be reached by a Unix socket or by TCP.")
        self.cores: int = info["NCPU"]
        self.limits_cpu: bool = info.get("CpuCfsQuota", True)

    async def attach(self, container: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """A container's standard streams. The SDK's own would need a thread for each snippet."""
        reader, writer = await self._connect()
        writer.write(
            f"POST /v{self.api.api_version}/containers/{container}/attach"
            "?stream=1&stdin=1&stdout=1&stderr=1 HTTP/1.1\r\n"
            "Host: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n".encode()
        )
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(writer.close)
            status = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").splitlines()[0]
            if status.split()[1:2] not in (["101"], ["200"]):
                raise OSError(f"the engine refused to attach: {status}")
            on_failure.pop_all()
        return reader, writer

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        url = urlsplit(self.api.base_url)
        if url.scheme == "http+docker":
            path = self.api.get_adapter(self.api.base_url).socket_path
            return await asyncio.open_unix_connection(path)
        context = None
        if url.scheme == "https":
            authority = self.api.verify if isinstance(self.api.verify, str) else None
            context = ssl.create_default_context(cafile=authority)
            if not self.api.verify:
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            if self.api.cert:
                context.load_cert_chain(*self.api.cert)
        return await asyncio.open_connection(url.hostname, url.port, ssl=context)


def _may_exist() -> bool:
    config = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"))
    named = os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT")
    return bool(named) or os.path.exists(_DEFAULT_SOCKET) or os.path.exists(config / "contexts")
