import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from tests.models.calling import KEY
from tests.solver.solving import FakeSandbox, Steps, fenced, job, solve, worker
from tests.support.scripted_model import adds_up, error, in_order, turns
from tripos.broker.memory import MemoryBroker
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.sandbox import SandboxError
from tripos.schema.errors import InputError
from tripos.schema.solvers import BUILT_IN
from tripos.solver.worker import open_solver

pytestmark = pytest.mark.anyio
WITH_CODE = ["two-agents", "tools", "mathchat"]


class MissingSandbox(FakeSandbox):
    is_installed = False
    tries = 0

    @asynccontextmanager
    async def open(self, settings):
        self.tries += 1
        if not self.is_installed:
            raise SandboxError("Install Docker.")
        yield self


async def test_a_worker_says_what_it_offers(server):
    async with worker(server) as (info, _):
        assert (info.role, info.model, info.sandbox) == ("solver", "m", "local")
        assert info.solvers == [name for name in BUILT_IN if name != "recorded"]


async def test_many_chats_at_once_keep_to_themselves(server):
    server.delay = 0.2
    async with worker(server) as (_, handle):
        outcomes = await asyncio.gather(*(handle(job(problem=f"{n} + 1?")) for n in range(40)))
    assert all(f"\\boxed{{{n + 1}}}" in solved.response for n, solved in enumerate(outcomes))
    assert server.peak == Settings().concurrency


@pytest.mark.parametrize("solver", [*WITH_CODE, "cumulative"])
async def test_a_blocked_chat_goes_on_from_the_same_turn(server, solver):
    whole = await solve(server, solver)
    calls, server.calls = server.calls, 0
    server.script = lambda call: error(401, KEY) if call.number in (2, 3, 5) else adds_up(call)
    steps = Steps()
    tries = [await solve(server, solver, steps=steps)]
    for _ in range(3):
        assert tries[-1].kind == "blocked" and KEY not in tries[-1].model_dump_json()
        tries.append(await solve(server, solver, steps=steps))
    assert server.calls == calls + 3
    assert [m.content for m in tries[-1].messages] == [m.content for m in whole.messages]
    assert sum(each.usage.prompt_tokens for each in tries) == whole.usage.prompt_tokens
    assert sum(each.usage.executions for each in tries) == whole.usage.executions


async def test_a_resumed_chat_has_its_files_and_the_output_that_the_model_saw(server):
    first = fenced("import random\nopen('f', 'w').write('kept')\nprint(random.random())")
    server.script = in_order(first, error(402), fenced("print(open('f').read())"), "5")
    await solve(server, steps=(steps := Steps()))
    solved = await solve(server, steps=steps)
    assert server.log[1].messages == server.log[2].messages
    assert solved.messages[5].content.endswith("kept")


async def test_steps_that_format_2_stored_are_not_paid_for_again(server):
    steps = [
        {"key": ["0eb5e16d6d4988581d48e79a", 0], "reply": {"content": fenced("print(5)")}},
        {
            "key": ["74d4db59fc6c82da1780c37d", 0],
            "execution": {"exit_code": 0, "output": "5", "seconds": 1},
        },
    ]
    server.script, sandbox = turns("\\boxed{5}"), FakeSandbox()
    await solve(server, sandbox=sandbox, prompts={"system": "Be brief."}, steps=Steps(steps))
    assert ([call.last for call in server.log], sandbox.ran) == (["Exit code: 0\nOutput:\n5"], [])


async def test_an_unreadable_step_is_paid_for_again(server):
    solved = await solve(server, sandbox=FakeSandbox(), steps=Steps([{"key": 7}]))
    assert (solved.ending, server.calls) == ("answered", 3)


async def test_a_retry_pays_only_for_its_own_turn(server):
    server.script, sandbox = lambda c: error(503) if c.number == 2 else adds_up(c), FakeSandbox()
    solved = await solve(server, sandbox=sandbox)
    assert ([c.turn for c in server.log], len(sandbox.ran)) == ([0, 1, 1, 2], 2)
    assert solved.usage.calls == 3


async def test_a_rejected_request_fails_the_attempt_and_keeps_its_transcript(server):
    server.script = turns(fenced("1"), error(400, "Not like that.", code="content_filter"))
    failed = await solve(server, sandbox=FakeSandbox())
    assert failed.kind == "failed" and "HTTP 400: Not like that." in failed.error
    assert (len(failed.messages), failed.usage.calls) == (4, 1)


@pytest.mark.parametrize("solver", WITH_CODE)
async def test_a_broken_sandbox_fails_the_attempt_and_the_model_is_not_told(server, solver):
    failed = await solve(server, solver, FakeSandbox(lambda code: SandboxError("It broke.")))
    assert (failed.kind, failed.error) == ("failed", "The sandbox failed: It broke.")
    assert server.calls == 1


async def test_with_no_sandbox_only_code_is_blocked_and_only_until_there_is_one(server):
    sandbox = MissingSandbox()
    async with worker(server, sandbox) as (info, handle):
        blocked = await handle(job())
        assert blocked.reason == "Install Docker."
        assert (server.calls, info.sandbox) == (0, None)
        assert (await handle(job("direct"))).kind == "solved"
        sandbox.is_installed = True
        assert ((await handle(job())).kind, info.sandbox) == ("solved", "fake")


@pytest.mark.parametrize("options", [{"solver": "tools"}, {"broker": SimpleNamespace(shared=True)}])
async def test_a_worker_that_must_run_code_does_not_start_without_a_sandbox(server, options):
    with pytest.raises(SandboxError, match="Install Docker"):
        async with worker(server, MissingSandbox(), **options):
            pass


@pytest.mark.parametrize("solver", ["direct", "cumulative", "recorded"])
async def test_a_run_with_no_code_opens_no_sandbox(server, solver):
    sandbox = MissingSandbox()
    async with worker(server, sandbox, solver=solver):
        await asyncio.sleep(0)
    assert sandbox.tries == 0


@pytest.mark.parametrize(
    ("solver", "prompts", "words"),
    [
        ("three-agents", {}, "no solver named 'three-agents'; there are two-agents"),
        ("mine-solve", {}, "or set TRIPOS_SOLVERS=mine-solve=MODULE:NAME"),
        ("tools", {"sytem": "x"}, "no prompt named 'sytem'; it has system, tool"),
    ],
)
async def test_an_unknown_solver_or_prompt_is_a_clear_error(server, solver, prompts, words):
    assert words in (await solve(server, solver, FakeSandbox(), prompts=prompts)).reason
    with pytest.raises(InputError, match=words):
        async with worker(server, FakeSandbox(), solver=solver, prompts=prompts):
            pass
    assert server.calls == 0


async def test_with_no_endpoint_the_run_is_blocked():
    role = open_solver(Settings(), MemoryBroker(), Endpoints(), open_sandbox=FakeSandbox().open)
    async with role as (info, handle):
        blocked = await handle(job())
    assert (info.model, blocked.kind) == (None, "blocked")
    assert "No endpoint is set for the model 'm'" in blocked.reason


def test_importing_the_worker_loads_nothing_heavy():
    code = "import sys, tripos.solver.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"autogen_core", b"aiohttp", b"sympy", b"torch"} & set(loaded.split())
