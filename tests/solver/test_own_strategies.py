import asyncio
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.solver.solving import FakeSandbox, Steps, fenced, job, solve, worker
from tests.support.scripted_model import HANG, Reply, error, in_order, says, turns
from tripos.sandbox import SandboxError
from tripos.schema.errors import InputError
from tripos.solver.registry import Registry

pytestmark = pytest.mark.anyio
OWN = "mine=tests.solver.own_strategies:"


def own(server, name, sandbox=None, **fields):
    return solve(server, "mine", sandbox or FakeSandbox(), solvers=OWN + name, **fields)


@pytest.fixture
def documented(tmp_path, monkeypatch):
    """The examples of docs/solvers.md, saved in the working folder as that page says."""
    page = (Path(__file__).parents[2] / "docs/solvers.md").read_text()
    examples = {
        name: code for code, name in re.findall(r"(?s)```python\n(# (\w+)\.py.*?)```", page)
    }
    for name, code in examples.items():
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    yield tmp_path
    for name in examples:
        sys.modules.pop(name, None)


async def test_the_documented_function(server, documented):
    server.script = turns("It is \\boxed{6}.", fenced("print(2 + 3)"), "Then \\boxed{5}.")
    solved = await solve(server, "checked", solvers="checked=checked:strategy")
    assert (solved.response, solved.usage.executions) == ("Then \\boxed{5}.", 1)
    assert solved.provenance.prompts.keys() == {"system", "check"}
    assert [m.content for m in solved.messages[:-1]] == [
        m["content"] for m in server.log[-1].messages
    ]


async def test_the_documented_second_model(server, documented):
    server.script = lambda call: "2" if call.body["model"] == "v" else f"r{call.number}"
    solved = await solve(server, "vote", solvers="vote=vote:strategy", verifier_model="v")
    assert f"Solution 2: {solved.response}" in server.log[3].last


async def test_the_documented_team(server, documented):
    solved = await solve(server, "pair", solvers=f"pair={documented}/pair.py:team")
    assert (solved.ending, "\\boxed{5}" in solved.response) == ("answered", True)
    assert [m.name for m in solved.messages if m.name] == [*["author", "executor"] * 2, "author"]


async def test_the_documented_agent_elsewhere(server, documented, monkeypatch):
    async def answer(problem):
        return [SimpleNamespace(text="\\boxed{5}", agent="writer", tokens=9)]

    monkeypatch.setitem(sys.modules, "my_agent", SimpleNamespace(answer=answer))
    solved = await solve(server, "remote", solvers="remote=remote:strategy", model="")
    assert (solved.response, solved.usage.completion_tokens) == ("\\boxed{5}", 9)


async def test_an_installed_strategy_is_found_and_a_broken_one_harms_no_other(server, documented):
    (metadata := documented / "mine-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[tripos.solvers]\npair = pair:team\nbad = gone:x\n")
    sys.path.append(str(documented))
    async with worker(server, FakeSandbox()) as (info, handle):
        assert {"pair", "bad"} <= set(info.solvers)
        assert "No module named 'gone'" in (await handle(job("bad"))).reason
        assert (await handle(job("pair"))).ending == "answered"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("mine", "takes name=module:attribute"),
        ("direct=os:getcwd", "already is a solver"),
        (f"{OWN}missing", "cannot be loaded: AttributeError"),
        (f"{OWN}not_a_strategy", "must be a Strategy"),
    ],
)
def test_the_operators_slip_shows_at_the_start(setting, words):
    with pytest.raises(InputError, match=words):
        Registry(setting)


async def test_a_team_ignores_terminate_in_reasoning_and_a_critics_last_word(server):
    server.script = in_order(
        "<think>TERMINATE</think>Is it 4?", says("No.", reasoning_content="TERMINATE"),
        "\\boxed{5}", "Approved. TERMINATE",
    )  # fmt: skip
    solved = await own(server, "reviewed")
    assert (server.calls, solved.response) == (4, "\\boxed{5}")


async def test_a_team_that_never_stops_meets_the_turn_cap(server):
    server.script = in_order("\\boxed{5}", "More.")
    solved = await own(server, "reviewed", max_turns=3)
    assert (solved.ending, solved.response, server.calls) == ("turn_cap", "\\boxed{5}", 4)
    assert (await own(server, "modelless")).ending == "turn_cap"


async def test_a_team_does_not_hide_why_it_stopped_and_resumes(server):
    server.script = in_order("\\boxed{5}", error(401), "TERMINATE")
    blocked = await own(server, "reviewed", steps=(steps := Steps()))
    assert "refused the key" in blocked.reason
    solved = await own(server, "reviewed", steps=steps)
    assert (solved.response, server.calls) == ("\\boxed{5}", 3)


async def test_a_team_can_be_cancelled_at_once_and_leaves_nothing_running(server):
    server.script = turns(HANG)
    async with worker(server, FakeSandbox(), solvers=f"{OWN}reviewed") as (_, handle):
        before = asyncio.all_tasks()
        chat = asyncio.create_task(handle(job("mine")))
        while not server.in_flight:
            await asyncio.sleep(0.01)
        chat.cancel()
        async with asyncio.timeout(30):
            while server.in_flight or asyncio.all_tasks() - before:
                await asyncio.sleep(0.01)
    assert (chat.cancelled(), server.calls) == (True, 1)


async def test_a_tool_cannot_show_the_model_a_broken_sandbox(server):
    failed = await own(server, "with_a_tool", FakeSandbox(lambda code: SandboxError("It broke.")))
    assert (failed.error, server.calls) == ("The sandbox failed: It broke.", 1)


async def test_a_call_beside_the_one_that_blocked_is_not_paid_for_twice(server):
    slow = Reply(says("b").body, delay=0.3)
    server.script = lambda call: error(401) if call.problem == "first" else slow
    await own(server, "side_by_side", steps=(steps := Steps()))
    server.script = turns("a")
    solved = await own(server, "side_by_side", steps=steps)
    assert (solved.response, server.calls) == ("a b", 3)


@pytest.mark.parametrize(("status", "kind"), [(401, "blocked"), (400, "failed")])
async def test_our_failure_is_no_wrong_answer_even_if_the_strategy_hides_it(server, status, kind):
    server.script = turns(error(status, code="content_filter"))
    assert (await own(server, "swallows_errors")).kind == kind


@pytest.mark.parametrize(
    ("name", "words"),
    [("crashes", "ValueError: oops [redacted] (own_strategies.py"), ("gives_a_number", "not text")],
)
async def test_a_strategys_own_error_fails_the_attempt(server, name, words):
    assert words in (await own(server, name)).error
