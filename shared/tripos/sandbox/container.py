"""The `docker` backend: each sandbox is a container, spoken to through its standard streams."""

import asyncio
import contextlib
import os
import socket
import struct
import time
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from tripos.runtime.settings import Settings
from tripos.sandbox.base import SandboxError
from tripos.sandbox.engine import Engine, explain, in_thread
from tripos.sandbox.guest import protocol
from tripos.sandbox.images import prepare_image
from tripos.sandbox.instance import ENVIRONMENT, GUEST, Channel, guest_config
from tripos.sandbox.mounts import read_only_mounts
from tripos.sandbox.pool import Pool, most_at_once

LABEL = "tripos.sandbox"
"""Its value is the worker's host name and process id."""

_FOLDER = "/sandbox"
_NOBODY = 65534
_OVERHEAD_MB = 384
"""For the warm processes and the folder, which is in memory."""
_IDLE_SESSION_MB = protocol.SMALL_SESSION_MB + 40
"""For the files that a session keeps, and its copies of the warm process's pages."""
_CORES_EACH = 2
_STALE_SECONDS = 600
_FRAME = struct.Struct("!BxxxI")
_STANDARD_OUTPUT = 1


async def container_pool(settings: Settings, toolchain: Sequence[str] = ()) -> Pool:
    engine = await in_thread(Engine)
    image, identity = await in_thread(lambda: prepare_image(engine, settings))
    await in_thread(lambda: _remove_unstarted(engine))
    mounts = await in_thread(lambda: read_only_mounts(engine, toolchain))
    inside = [mount["Target"] for mount in mounts]
    config = guest_config("docker", _FOLDER, settings, engine.cores, inside)
    config["cores"] = min(engine.cores, _CORES_EACH)
    size = settings.sandbox_pool
    single = _specification(engine, image, settings, _limits_of_one(config))
    single["host_config"]["Mounts"] = mounts
    shared = _specification(
        engine, image, settings, _limits_of_many(config, most_at_once(size, engine.cores))
    )
    pool = Pool(
        lambda: _launch(engine, single), config, size, engine.cores, lambda: _launch(engine, shared)
    )
    pool.versions["image"] = f"{image} {identity[:19]}"
    return pool


class _Limits(NamedTuple):
    memory_mb: int
    cores: int
    tasks: int
    folders: int


def _limits_of_one(config: protocol.Config) -> _Limits:
    tasks = config["tasks"] + 1 + len(protocol.FLAVOURS)
    return _Limits(config["memory_mb"] + _OVERHEAD_MB, _CORES_EACH, tasks, 1)


def _limits_of_many(config: protocol.Config, at_once: int) -> _Limits:
    """Room for every session to reach its own limits, to which the supervisor holds it."""
    running = min(at_once, protocol.MOST_SESSIONS)
    idle_mb = config["memory_mb"] + protocol.MOST_SESSIONS * _IDLE_SESSION_MB
    one = _limits_of_one(config)
    return _Limits(
        running * one.memory_mb + idle_mb,
        running * one.cores,
        protocol.MOST_SESSIONS * one.tasks,
        protocol.MOST_SESSIONS,
    )


def _specification(
    engine: Engine, image: str, settings: Settings, limits: _Limits
) -> dict[str, Any]:
    memory = f"{limits.memory_mb}m"
    size, entries = protocol.DISK_BYTES + 2**20, protocol.DISK_ENTRIES
    disk = f"size={limits.folders * size},nr_inodes={limits.folders * entries}"
    host = engine.api.create_host_config(
        auto_remove=True,
        network_mode="none",
        read_only=True,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        mem_limit=memory,
        memswap_limit=memory,
        nano_cpus=min(engine.cores, limits.cores) * 10**9 if engine.limits_cpu else None,
        pids_limit=limits.tasks,
        tmpfs={_FOLDER: f"exec,mode=700,uid={_NOBODY},gid={_NOBODY},{disk}"},
        ipc_mode="private",
        shm_size=protocol.DISK_BYTES,
        # The supervisor must be the first process, which no snippet can signal.
        init=False,
        log_config={"type": "none"},
        runtime=settings.sandbox_runtime,
    )
    # With standard input open and no `detach`, the input ends when our connection does, however
    # this process dies. The supervisor then exits, and the engine removes the container.
    return {
        "image": image,
        "entrypoint": ["python3", "-c"],
        "command": [(GUEST / "boot.py").read_text("utf-8")],
        "stdin_open": True,
        "user": f"{_NOBODY}:{_NOBODY}",
        "working_dir": "/",
        "environment": ENVIRONMENT,
        "use_config_proxy": False,
        "healthcheck": {"test": ["NONE"]},
        "labels": {LABEL: f"{socket.gethostname()}:{os.getpid()}"},
        "host_config": host,
    }


def _remove_unstarted(engine: Engine) -> None:
    """What a worker leaves if it is killed between creating a container and starting it."""
    with contextlib.suppress(*engine.errors):
        for found in engine.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if found["Created"] < time.time() - _STALE_SECONDS:
                engine.api.remove_container(found["Id"], v=True)


async def _launch(engine: Engine, specification: dict[str, Any]) -> Channel:
    container = _Container(engine)
    starting = asyncio.create_task(container.start(specification))
    try:
        await asyncio.shield(starting)
    except BaseException as error:
        # The engine carries on when we are cancelled, so wait until there is something to remove.
        await asyncio.gather(starting, return_exceptions=True)
        await container.close(None)
        if isinstance(error, (*engine.errors, EOFError)):
            raise SandboxError(f"A sandbox container could not start: {explain(error)}") from error
        raise
    return container


class _Container:
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter | None = None

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._name = f"tripos-sandbox-{uuid.uuid4().hex[:12]}"
        self._output = bytearray()
        self._errors = b""

    async def start(self, specification: dict[str, Any]) -> None:
        api = self._engine.api
        await in_thread(lambda: api.create_container(name=self._name, **specification))
        async with asyncio.timeout(api.timeout):
            self._reader, self._writer = await self._engine.attach(self._name)
        await in_thread(lambda: api.start(self._name))

    def write(self, data: bytes) -> None:
        if not self._writer or self._writer.is_closing():
            raise EOFError
        self._writer.write(data)

    async def drain(self) -> None:
        assert self._writer
        await self._writer.drain()

    async def receive(self, size: int) -> bytes:
        while len(self._output) < size:
            stream, length = _FRAME.unpack(await self._reader.readexactly(_FRAME.size))
            frame = await self._reader.readexactly(length)
            if stream == _STANDARD_OUTPUT:
                self._output += frame
            else:
                self._errors = (self._errors + frame)[-2000:]
        data = bytes(self._output[:size])
        del self._output[:size]
        return data

    async def close(self, folder: str | None) -> str:
        await in_thread(self._remove)
        if self._writer:
            self._writer.close()
        return self._errors.decode(errors="replace")

    def _remove(self) -> None:
        api = self._engine.api
        with contextlib.suppress(*self._engine.errors):
            try:
                api.remove_container(self._name, force=True, v=True)
            except self._engine.errors as error:
                if getattr(error, "status_code", None) == 409:  # The engine is already at it.
                    api.wait(self._name, condition="removed", timeout=10)
