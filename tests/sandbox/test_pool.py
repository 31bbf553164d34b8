import asyncio
import sys

import pytest

from tests.sandbox.support import settings_for
from tripos.sandbox import SandboxError
from tripos.sandbox.instance import guest_config
from tripos.sandbox.pool import Pool, flavour_of
from tripos.sandbox.process import launcher

pytestmark = pytest.mark.anyio


def pool_of(launch, tmp_path):
    return Pool(launch, guest_config("none", str(tmp_path), settings_for("none"), 1), None, 1)


async def test_a_sandbox_that_stays_broken_is_an_error_and_not_an_output(tmp_path):
    broken = launcher("none", ["sh", "-c", "echo no such Python >&2"], [])
    launches = []

    async def launch():
        launches.append(await broken())
        return launches[-1]

    pool = pool_of(launch, tmp_path)
    with pytest.raises(SandboxError, match="no such Python"):
        async with pool.workspace(60) as workspace:
            await workspace.run("print(1)")
    await pool.close()
    assert len(launches) == 4


async def test_a_slow_snippet_does_not_hold_up_the_rest(tmp_path):
    pool = pool_of(launcher("none", [sys.executable], []), tmp_path)
    async with pool.workspace(90) as one, pool.workspace(90) as other:
        slow = asyncio.create_task(one.run("import time; time.sleep(60)"))
        await asyncio.sleep(0)
        assert (await other.run("1 + 1")).output == "2\n"
        assert not slow.done()
        await pool.close()
        with pytest.raises(SandboxError):
            await slow
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "language", "flavour"),
    [
        ("print(1)", "python", "plain"),
        ("from sympy.abc import x", "python", "symbolic"),
        ("import sympy, numpy as np", "python", "numeric"),
        ("pip install sympy", "sh", "plain"),
    ],
)
def test_a_snippet_forks_from_the_smallest_process_that_serves_it(code, language, flavour):
    assert flavour_of(code, language) == flavour
