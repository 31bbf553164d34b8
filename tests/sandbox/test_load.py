"""Conformance: waiting for a core is not on a snippet's clock."""

import asyncio
import os

import pytest

from tests.sandbox.support import settings_for
from tripos.sandbox import open_sandbox

pytestmark = pytest.mark.anyio

# All of a test's snippets crowd onto one core, which leaves the others to the machine.
WORK = """
import os, time
os.sched_setaffinity(0, {{{core}}})
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""
FITS = {
    "work(0.5)",
    "time.sleep(0.2); work(0.3)",
    "for _ in range(10):\n    os.fork() or (work(0.04), os._exit(0))\n    os.wait()",
}
TOO_LONG = {"work(60)", "time.sleep(60)", "os.read(os.pipe()[0], 1)"}


@pytest.mark.parametrize("session", [False, True])
async def test_a_crowd_times_out_only_those_that_would_alone(backend, session):
    async def run(code):
        async with sandbox.workspace(1.2, session) as workspace:
            await workspace.run("pass")
            await together.wait()
            return await workspace.run(WORK.format(core=min(os.sched_getaffinity(0))) + code)

    codes = [*FITS, *FITS, *TOO_LONG]
    together = asyncio.Barrier(len(codes))
    async with open_sandbox(settings_for(backend, sandbox_pool=len(codes))) as sandbox:
        executions = await asyncio.gather(*map(run, codes))
    assert [(e.timed_out, e.exit_code) for e in executions] == [
        (True, 124) if code in TOO_LONG else (False, 0) for code in codes
    ]
    assert max(e.seconds for e in executions if not e.timed_out) > 1.2


async def test_a_program_that_exits_with_124_has_not_timed_out(run):
    execution = await run("exit 124", "sh")
    assert (execution.exit_code, execution.timed_out) == (124, False)
