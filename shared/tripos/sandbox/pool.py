"""A few warm sandboxes, shared by all of a worker's attempts."""

import asyncio
import contextlib
import logging
import re
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator

from tripos.sandbox.base import Execution, Language, SandboxError, Workspace
from tripos.sandbox.guest.protocol import Config
from tripos.sandbox.instance import RETRY_DELAYS, Instance, Launcher, Snippet, Starved
from tripos.sandbox.sessions import Session, SharedSandboxes

log = logging.getLogger(__name__)

_SLOW_SECONDS = 1
_SPARE_INSTANCES = 2
_MOST_CORES = 32
_FOLDER_BYTES_IN_MEMORY = 128 * 1024


def flavour_of(code: str, language: Language) -> str:
    """A wrong guess costs only the time of an ordinary import."""
    if language == "python":
        if re.search(r"\b(numpy|scipy)\b", code):
            return "numeric"
        if re.search(r"\b(sympy|mpmath)\b", code):
            return "symbolic"
    return "plain"


def most_at_once(size: int | None, cores: int) -> int:
    return size or min(cores, _MOST_CORES) + _SPARE_INSTANCES


class Pool:
    """Grows on demand to one for each core, and two more while slow snippets hold those."""

    def __init__(
        self,
        launch: Launcher,
        config: Config,
        size: int | None,
        cores: int,
        launch_shared: Launcher | None = None,
    ) -> None:
        """`launch_shared` starts a sandbox for many sessions, where that has other limits."""
        self.name = config["backend"]
        self.versions: dict[str, str] = {}
        self._launch = launch
        self.config = config
        self._launch_shared = launch_shared or launch
        self._turns = asyncio.Semaphore(size or min(cores, _MOST_CORES))
        self._room = asyncio.Semaphore(most_at_once(size, cores))
        self._hosts = SharedSandboxes(self._new_host)
        self._instances: set[Instance] = set()
        self._idle: list[Instance] = []
        self._closed = False

    async def start(self) -> None:
        """Start one instance, so that a backend which cannot work says so at once."""
        instance = await self._new_instance(self._launch, self.config)
        self.versions.update(instance.versions)
        self._hosts.capacity = instance.room_for_sessions
        await instance.warm_up("plain")
        if not self.config["toolchain"]:
            await instance.warm_up("symbolic", wait=False)
        self._idle.append(instance)

    async def close(self) -> None:
        self._closed = True
        await self._hosts.close()
        await asyncio.gather(*(instance.close() for instance in self._instances))

    @contextlib.asynccontextmanager
    async def workspace(self, timeout: float, session: bool = False) -> AsyncIterator[Workspace]:
        if session:
            with contextlib.closing(Session(self._hosts, self._turn, timeout)) as live:
                yield live
        else:
            with tempfile.SpooledTemporaryFile(_FOLDER_BYTES_IN_MEMORY) as store:
                yield _Workspace(self, timeout, store)

    async def convert(self, code: str, timeout: float, data: bytes) -> tuple[Execution, bytes]:
        """Run Python in a folder that holds `data` as `input`. Of all that it does, only its file
        `output` comes back, so it can leave nothing for a later step to stumble on."""
        return await self.run(Snippet(code, "python", timeout, bare=True), data)

    async def run(self, snippet: Snippet, folder: bytes) -> tuple[Execution, bytes]:
        """Safe to retry, because all that a snippet changes is the folder that comes back."""
        fresh = False
        for delay in RETRY_DELAYS:
            try:
                return await self._run_once(snippet, folder, fresh)
            except SandboxError as error:
                if self._closed or isinstance(error, Starved):
                    raise
                log.warning("%s (trying another)", error)
            fresh = True
            await asyncio.sleep(delay)
        return await self._run_once(snippet, folder, fresh)

    async def _run_once(
        self, snippet: Snippet, folder: bytes, fresh: bool
    ) -> tuple[Execution, bytes]:
        flavour = flavour_of(snippet.code, snippet.language)
        async with self._turn() as starting:
            instance = self._take_idle(flavour)
            if instance and fresh:  # What broke one, such as an engine's restart, breaks all.
                instance.close()
                instance = None
            instance = instance or await self._new_instance(self._launch, self.config)
            with self._discarding_on_failure(instance):
                await instance.warm_up(flavour)
                starting()
                result = await instance.run(snippet, flavour, folder)
            self._idle.append(instance)
            return result

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[Callable[[], None]]:
        """Leave to run a snippet. Call what it gives as that starts, so a slow one can give way."""
        with contextlib.ExitStack() as turn:

            def starting() -> None:
                give_way = asyncio.get_running_loop().call_later(_SLOW_SECONDS, turn.close)
                turn.callback(give_way.cancel)

            await self._turns.acquire()
            turn.callback(self._turns.release)
            async with self._room:
                yield starting

    def _take_idle(self, flavour: str) -> Instance | None:
        instance = max(self._idle, key=lambda instance: flavour in instance.warm, default=None)
        if instance:
            self._idle.remove(instance)
        return instance

    async def _new_host(self) -> Instance:
        capacity = self._hosts.capacity
        launch = self._launch_shared if capacity > 1 else self._launch
        return await self._new_instance(launch, {**self.config, "sessions": capacity})

    async def _new_instance(self, launch: Launcher, config: Config) -> Instance:
        if self._closed:
            raise SandboxError("The sandbox has been closed.")
        instance = Instance(await launch(), on_close=self._instances.discard)
        self._instances.add(instance)
        with self._discarding_on_failure(instance):
            await instance.start(config)
        return instance

    @contextlib.contextmanager
    def _discarding_on_failure(self, instance: Instance) -> Iterator[None]:
        try:
            yield
        except BaseException:
            instance.close()
            raise


class _Workspace:
    """Holds the folder between snippets, packed. Only a sandbox ever unpacks it."""

    def __init__(
        self, pool: Pool, timeout: float, store: "tempfile.SpooledTemporaryFile[bytes]"
    ) -> None:
        self._pool = pool
        self._timeout = timeout
        self._store = store
        self._lock = asyncio.Lock()

    async def run(self, code: str, language: Language = "python") -> Execution:
        async with self._lock:
            self._store.seek(0)
            before = self._store.read()
            execution, after = await self._pool.run(Snippet(code, language, self._timeout), before)
            if after != before:
                try:
                    self._store.seek(0)
                    self._store.truncate()
                    self._store.write(after)
                except OSError as error:
                    raise SandboxError(f"The attempt's files could not be kept: {error}") from error
            return execution
