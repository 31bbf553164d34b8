"""The `local` and `none` backends: each sandbox is a process of this machine."""

import asyncio
import contextlib
import os
import site
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tripos.runtime.settings import Settings
from tripos.sandbox.base import SandboxError
from tripos.sandbox.guest import folder as folders
from tripos.sandbox.guest.landlock import holds_packages
from tripos.sandbox.instance import ENVIRONMENT, GUEST, Channel, Launcher, guest_config
from tripos.sandbox.packages import install_packages
from tripos.sandbox.pool import Pool

_EXIT_SECONDS = 3


async def process_pool(backend: str, settings: Settings, toolchain: Sequence[str] = ()) -> Pool:
    if backend == "local" and sys.platform != "linux":
        raise SandboxError("The local sandbox needs Linux.")
    if not hasattr(os, "fork"):
        raise SandboxError("Code cannot run directly on Windows: run Tripos under WSL 2.")
    try:
        parent = tempfile.gettempdir()
    except OSError as error:
        raise SandboxError("The sandbox needs a folder to write in: set TMPDIR.") from error
    requirements = settings.sandbox_requirements
    packages = [str(await install_packages(requirements))] if requirements else []
    config = guest_config(backend, parent, settings, os.cpu_count() or 1, toolchain)
    config["cores"] = _usable_cores()
    launch = launcher(backend, [sys.executable], packages)
    return Pool(launch, config, settings.sandbox_pool, config["cores"])


def launcher(backend: str, python: list[str], packages: list[str]) -> Launcher:
    paths = [str(GUEST / "site"), *packages] if backend == "local" else list(packages)
    # Nix hands packages over this way. The variable's other entries may be the user's projects.
    paths += filter(holds_packages, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if site.ENABLE_USER_SITE:  # Python finds it through HOME, which a snippet does not inherit.
        paths.append(site.getusersitepackages())
    environment = {
        **ENVIRONMENT,
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTHONNOUSERSITE": "1",
    }
    if libraries := os.environ.get("LD_LIBRARY_PATH"):
        environment["LD_LIBRARY_PATH"] = libraries

    async def launch() -> Channel:
        pipe = asyncio.subprocess.PIPE
        try:
            # In a session of its own, so that Ctrl-C lets the snippets in flight finish.
            process = await asyncio.create_subprocess_exec(
                *(*python, "-P", str(GUEST / "boot.py")),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment,
                cwd="/",
                start_new_session=True,
            )
        except OSError as error:
            raise SandboxError(f"The sandbox could not start: {error}") from error
        return _Pipes(process)

    return launch


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # A pod sees all of its node's cores.
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, -(-int(quota) // int(period)))
    return cores


class _Pipes:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._input, self._output, self._errors = process.stdin, process.stdout, process.stderr

    def write(self, data: bytes) -> None:
        if self._input.is_closing():
            raise EOFError
        self._input.write(data)

    async def drain(self) -> None:
        await self._input.drain()

    async def receive(self, size: int) -> bytes:
        return await self._output.readexactly(size)

    async def close(self, folder: str | None) -> str:
        errors = b""
        for stop in (self._input.close, self._process.terminate, self._process.kill):
            with contextlib.suppress(ProcessLookupError):
                stop()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS):
                    errors = await self._errors.read()
                    await self._process.wait()
                    break
        if folder and os.path.isdir(folder):  # The supervisor was killed before it could tidy up.
            with contextlib.suppress(OSError):
                await asyncio.to_thread(folders.remove, folder)
        return errors.decode(errors="replace")
