"""Conformance: a session keeps its variables, within all the limits and apart from the others."""

import asyncio
from textwrap import dedent

import psutil
import pytest

from tests.sandbox.support import (
    MEMORY_MB,
    Instances,
    command_of,
    daemon,
    eventually,
    marked,
    marker,
    refusal,
    settings_for,
)
from tripos.sandbox import open_sandbox

pytestmark = pytest.mark.anyio

LOST = "variables, functions and imports are lost"


def naming():
    """A name, and code that gives it to its process, so that a test can find that."""
    name = marker()[:15]
    return name, f"import ctypes; _ = ctypes.CDLL(None).prctl(15, b'{name}')\n"


def named(name):
    found = psutil.process_iter(["name", "status"])
    return [p for p in found if p.info["name"] == name and p.info["status"] != "zombie"]


@pytest.fixture
async def say(sandbox):
    """Runs snippets in one session, and gives their output."""
    async with sandbox.workspace(60, session=True) as session:

        async def say(code, language="python"):
            return (await session.run(dedent(code), language)).output

        yield say


async def test_variables_imports_and_open_files_last(say):
    await say("import sympy\nx = sympy.sqrt(8)\nlog = open('log', 'w')\ndef f(): return x")
    await say("x += 1\n_ = log.write('kept')")
    assert await say("echo 'y = 5' > helper.py", "sh") == ""
    assert await say("log.close()\nimport helper\nf(), helper.y") == "(1 + 2*sqrt(2), 5)\n"
    assert await say("cat log", "sh") == "kept"


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [
        ("1 / 0", 1),
        ("x = (", 1),
        ("exit(3)", 3),
        ("bytearray(10**9)", 1),
        ("import os; os.closerange(3, 1024); os.mkdir('snippet.sh')", 0),
        ("import os\nif os.fork(): os.wait()", 0),
        ("import signal; signal.setitimer(signal.ITIMER_REAL, 0.2)", 0),
    ],
)
async def test_a_mishap_leaves_the_session_as_it_was(sandbox, code, exit_code):
    async with sandbox.workspace(60, session=True) as session:
        await session.run("import os, time; x = os.urandom(8).hex()")
        before = (await session.run("x")).output
        assert (await session.run(code)).exit_code == exit_code
        assert (await session.run("time.sleep(0.3); x")).output == before


async def test_a_traceback_shows_the_lines_of_earlier_snippets(say):
    await say("def f():\n    return 1 / 0")
    lines = (await say("x = 1\ny = 2\nf()")).splitlines()
    assert [line.strip() for line in lines if "~" not in line and "^" not in line] == [
        "Traceback (most recent call last):",
        'File "<snippet 2>", line 3, in <module>',
        "f()",
        'File "<snippet 1>", line 2, in f',
        "return 1 / 0",
        "ZeroDivisionError: division by zero",
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import time; time.sleep(60)", "time limit"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("import os; os.kill(os.getpid(), 9)", "Killed"),
        ("import os; os._exit(0)", ""),
    ],
)
async def test_a_session_that_is_lost_says_so_and_keeps_its_files(sandbox, code, cause):
    async with sandbox.workspace(1, session=True) as session:
        await session.run("x = 1; open('a', 'a').write('once')")
        lost = await session.run(code)
        assert cause in lost.output and LOST in lost.output
        assert lost.timed_out == (cause == "time limit")
        assert (await session.run("'x' in dir(), open('a').read()")).output == "(False, 'once')\n"


async def test_memory_and_disk_add_up_over_snippets(say):
    assert await say("hoard = [b'x' * 200_000_000]") == ""
    assert f"limited to {MEMORY_MB} MB" in await say("hoard.append(b'y' * 200_000_000)")
    assert "Deleted: 'large'" in await say("_ = open('large', 'wb').write(bytes(20_000_000))")
    assert await say("import os, tempfile; os.path.exists('large')") == "False\n"
    hold = "hoard.append(tempfile.TemporaryFile()); _ = hoard[-1].write(bytes(40_000_000))"
    assert await say(hold) == ""
    assert "64 MB" in await say(hold)


async def test_nothing_runs_between_snippets_or_after_the_last(sandbox):
    (name, code), mark = naming(), marker()
    spin = """
import threading, time
def spin(end=time.time() + 60):
    while time.time() < end: pass
threading.Thread(target=spin).start()
"""
    async with sandbox.workspace(60, session=True) as session:
        assert "Processes left running" in (await session.run(daemon(mark) + code + spin)).output
        assert not marked(mark)
        assert [process.status() for process in named(name)] == ["stopped"]
        assert (await session.run("1")).output == "1\n"
    await eventually(lambda: not named(name))


async def test_a_session_that_is_woken_between_snippets_is_ended(say):
    name, code = naming()
    await say(code + "x = 7")
    (process,) = named(name)
    process.resume()
    await eventually(lambda: not command_of(process))
    assert await say("x") == "7\n"


async def test_sessions_cannot_reach_each_other(sandbox, say):
    await say("import os; secret = open('secret', 'w').write('42')")
    pid, folder, host = eval(await say("os.getpid(), os.getcwd(), os.uname().nodename"))
    async with sandbox.workspace(60, session=True) as other:
        assert (await other.run("import os; 'secret' in dir(), os.listdir()")).output == (
            "(False, ['snippet.py'])\n"
        )
        deeds = [
            f"open('{folder}/secret')",
            f"open('{folder}/new', 'w')",
            f"os.listdir('{folder}')",
        ]
        # In a container of its own, the same number and the same folders are its own.
        if (await other.run("print(os.uname().nodename)")).output == f"{host}\n":
            deeds += [f"os.kill({pid}, 18)", f"open('/proc/{pid}/mem')", "os.listdir('..')"]
            deeds += [f"os.chmod('{folder}/secret', 0)", "open('/dev/shm/note', 'w')"]
        for deed in deeds:
            assert (await other.run(refusal(deed))).output == "refused\n", deed
    assert await say("secret") == "2\n"


async def test_a_session_killed_while_idle_is_rebuilt_with_the_same_draws(say):
    name, code = naming()
    await say(code + "import random; x = random.random(); open('a', 'a').write('once')")
    await say("echo , twice >> a", "sh")
    before = await say("x, open('a').read()")
    named(name)[0].kill()
    assert await say("x, open('a').read()") == before


async def test_a_rebuild_that_differs_is_told(say):
    name, code = naming()
    await say(code + "import os; x = os.urandom(8); x")
    named(name)[0].kill()
    assert "may have changed" in await say("len(x)")
    assert await say("len(x)") == "8\n"


async def test_sessions_share_a_sandbox_and_outlive_it(backend):
    async def converse(number):
        async with sandbox.workspace(60, session=True) as session:
            await session.run(f"x = {number}")
            if await together.wait() == 0:
                assert len(instances()) == 2
                instances.kill()
            await together.wait()
            return (await session.run("x")).output

    instances, together = Instances(backend), asyncio.Barrier(20)
    async with open_sandbox(settings_for(backend)) as sandbox:
        assert await asyncio.gather(*map(converse, range(20))) == [f"{n}\n" for n in range(20)]
    assert not instances()


async def test_a_slow_session_holds_up_no_other_and_can_be_cancelled(backend):
    mark = marker()
    async with (
        open_sandbox(settings_for(backend)) as sandbox,
        sandbox.workspace(90, session=True) as slow,
        sandbox.workspace(90, session=True) as quick,
    ):
        await slow.run("x = 1")
        running = asyncio.create_task(slow.run(daemon(mark) + "import time; time.sleep(60)"))
        await eventually(lambda: marked(mark))
        assert (await quick.run("2")).output == "2\n" and not running.done()
        running.cancel()
        await eventually(lambda: not marked(mark))
        assert (await slow.run("x")).output == "1\n"


async def test_idle_sessions_that_hold_too_much_are_put_away_unseen(backend):
    name, code = naming()
    async with (
        open_sandbox(settings_for(backend)) as sandbox,
        sandbox.workspace(60, session=True) as one,
        sandbox.workspace(60, session=True) as other,
    ):
        for session in (one, other):
            await session.run(code + "hoard = b'x' * 200_000_000")
        assert len(named(name)) == 1
        for session in (one, other):
            assert (await session.run("len(hoard)")).output == "200000000\n"
