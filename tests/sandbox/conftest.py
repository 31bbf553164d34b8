import os
import sys
import tempfile
from textwrap import dedent

import pytest

from tests.sandbox.support import need_landlock, settings_for
from tests.support.needs import need
from tripos.sandbox import open_sandbox
from tripos.sandbox.container import container_pool
from tripos.sandbox.instance import guest_config
from tripos.sandbox.pool import Pool
from tripos.sandbox.process import launcher


@pytest.fixture(params=["local", pytest.param("docker", marks=pytest.mark.docker)])
def backend(request):
    if request.param == "local":
        need_landlock()
    return request.param


async def humblest_pool(backend):
    """With the least that the backend runs on: no privilege, and an old kernel's Landlock."""
    settings = settings_for(backend, sandbox_pool=1)
    if backend == "docker":
        pool = await container_pool(settings)
        pool.config["landlock"] = 0
        return pool
    python = [sys.executable]
    if os.geteuid() == 0:
        python[:0] = [need("unshare", "apt install util-linux"), "--map-user=1", "--map-group=1"]
    config = guest_config("local", tempfile.gettempdir(), settings, os.cpu_count())
    return Pool(launcher("local", python, []), {**config, "landlock": 1}, 1, 1)


@pytest.fixture(
    scope="module",
    params=[
        "local",
        "local-humblest",
        pytest.param("docker", marks=pytest.mark.docker),
        pytest.param("docker-humblest", marks=pytest.mark.docker),
    ],
)
async def sandbox(request):
    """One instance, so that each snippet runs where the last one did."""
    backend, _, humblest = request.param.partition("-")
    if backend == "local":
        need_landlock()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SANDBOX_TEST_KEY", "sk-not-for-snippets")
        if humblest:
            pool = await humblest_pool(backend)
            await pool.start()
            yield pool
            await pool.close()
        else:
            async with open_sandbox(settings_for(backend, sandbox_pool=1)) as opened:
                yield opened


@pytest.fixture
def run(sandbox):
    """Runs a snippet as an attempt of its own."""

    async def run(code, language="python", timeout=60):
        async with sandbox.workspace(timeout) as workspace:
            return await workspace.run(dedent(code), language)

    return run
