"""Conformance: sandboxes come on demand, are replaced when they break, and end with the worker."""

import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from tests.sandbox.support import (
    Instances,
    command_of,
    containers,
    daemon,
    eventually,
    marked,
    marker,
    settings_for,
)
from tests.support.servers import until
from tripos.sandbox import open_sandbox

pytestmark = pytest.mark.anyio

SLEEP = "import time; time.sleep(60)"
WORKER = """
import asyncio, sys
from tripos.runtime.settings import Settings
from tripos.sandbox import open_sandbox
async def main():
    async with open_sandbox(Settings(sandbox=sys.argv[1])) as sandbox, sandbox.workspace(90) as w:
        await w.run(sys.argv[2])
asyncio.run(main())
"""


async def test_200_conversations_share_two_sandboxes(backend):
    instances = Instances(backend)

    async def converse(number):
        async with sandbox.workspace(60) as workspace:
            await workspace.run(f"open('mine', 'x').write('{number}')")
            return (await workspace.run("open('mine').read()")).output

    async with open_sandbox(settings_for(backend, sandbox_pool=2)) as sandbox:
        assert len(instances()) == 1
        assert await asyncio.gather(*map(converse, range(200))) == [f"{n}\n" for n in range(200)]
        assert len(instances()) == 2
    assert not instances()


async def test_a_sandbox_that_dies_mid_snippet_is_replaced_unseen(backend):
    instances, mark = Instances(backend), marker()
    async with open_sandbox(settings_for(backend)) as sandbox, sandbox.workspace(60) as workspace:
        home = (await workspace.run("echo kept > a; pwd", "sh")).output.strip()
        code = f"python -c 'import time; time.sleep(3)' {mark}; cat a"
        running = asyncio.create_task(workspace.run(code, "sh"))
        first = await eventually(lambda: marked(mark))
        instances.kill()
        execution = await running
    assert (execution.exit_code, execution.output) == (0, "kept\n")
    assert not any(map(command_of, first))
    assert not os.path.exists(home)


async def test_a_sandbox_that_dies_while_idle_is_replaced_unseen(backend):
    instances = Instances(backend)
    async with open_sandbox(settings_for(backend)) as sandbox, sandbox.workspace(60) as workspace:
        instances.kill()
        await eventually(lambda: not instances())
        assert (await workspace.run("1 + 1")).output == "2\n"


async def test_cancelling_stops_the_snippet_and_frees_its_place(backend):
    mark = marker()
    settings = settings_for(backend, sandbox_pool=1)
    async with open_sandbox(settings) as sandbox, sandbox.workspace(90) as workspace:
        running = asyncio.create_task(workspace.run(daemon(mark) + SLEEP))
        await eventually(lambda: marked(mark))
        running.cancel()
        assert (await workspace.run("1 + 1")).output == "2\n"
        await asyncio.to_thread(until, lambda: not marked(mark), 30)


def test_nothing_outlives_a_worker_that_is_killed(backend, tmp_path):
    mark = marker()
    command = [sys.executable, "-c", WORKER, backend, daemon(mark) + SLEEP]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as worker:
        try:
            until(lambda: marked(mark), 170)
            family = psutil.Process(worker.pid).children(recursive=True)
            assert containers(worker.pid) if backend == "docker" else os.listdir(tmp_path)
        finally:
            worker.kill()
    until(lambda: not marked(mark) and not any(map(command_of, family)), 30)
    if backend == "docker":
        until(lambda: not containers(worker.pid))
    assert not os.listdir(tmp_path)
