"""Choose a backend and start it."""

import contextlib
import logging
from collections.abc import AsyncIterator, Sequence

from tripos.runtime.settings import Settings
from tripos.sandbox.base import SandboxError
from tripos.sandbox.container import container_pool
from tripos.sandbox.engine import NoEngine
from tripos.sandbox.pool import Pool
from tripos.sandbox.probe import check_confinement
from tripos.sandbox.process import process_pool

log = logging.getLogger(__name__)

_FOR_DOCKER = "Install and start Docker, and make sure that `docker ps` works for this user."
_FOR_LOCAL = "The local sandbox needs Linux 5.13 or later with Landlock on."
_UNCONFINED = "To run model-written code with no confinement at all, pass --sandbox none."


@contextlib.asynccontextmanager
async def open_sandbox(settings: Settings, toolchain: Sequence[str] = ()) -> AsyncIterator[Pool]:
    """Raises SandboxError, saying what to install, if the backend cannot work here.

    Snippets may read the folders of the `toolchain`, at the paths in `Pool.config["toolchain"]`."""
    pool = await _choose(settings, toolchain)
    try:
        yield pool
    finally:
        await pool.close()


async def _choose(settings: Settings, toolchain: Sequence[str]) -> Pool:
    needs_docker = settings.sandbox_image or settings.sandbox_runtime
    if settings.sandbox == "docker" or (settings.sandbox == "auto" and needs_docker):
        try:
            return await _start("docker", settings, toolchain)
        except NoEngine as error:
            raise SandboxError(f"{error} {_FOR_DOCKER}") from error
    if settings.sandbox == "auto":
        return await _first_that_works(settings, toolchain)
    if needs_docker:
        log.warning("The %s sandbox uses no Docker image or runtime.", settings.sandbox)
    if settings.sandbox == "none":
        log.warning("Model-written code will run unconfined, with your files and your network.")
    return await _start(settings.sandbox, settings, toolchain)


async def _first_that_works(settings: Settings, toolchain: Sequence[str]) -> Pool:
    try:
        return await _start("docker", settings, toolchain)
    except SandboxError as error:
        no_docker = error
    try:
        pool = await _start("local", settings, toolchain)
    except SandboxError as no_local:
        raise SandboxError(
            f"No sandbox works here.\ndocker: {no_docker}\nlocal: {no_local}\n"
            f"{_FOR_DOCKER} {_FOR_LOCAL} {_UNCONFINED}"
        ) from no_local
    if not isinstance(no_docker, NoEngine):
        log.warning("Using the local sandbox, because Docker failed. %s", no_docker)
    return pool


async def _start(backend: str, settings: Settings, toolchain: Sequence[str]) -> Pool:
    pool = await (
        container_pool(settings, toolchain)
        if backend == "docker"
        else process_pool(backend, settings, toolchain)
    )
    try:
        await pool.start()
        if backend == "local":
            await check_confinement(pool)
    except BaseException:
        await pool.close()
        raise
    return pool
