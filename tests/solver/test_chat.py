"""What a `Chat` records, hands over and replays."""

import ast
from pathlib import Path

import pytest

from tests.models.calling import KEY
from tests.solver.solving import FakeSandbox, Steps, fenced, solve
from tests.support.scripted_model import adds_up, error, in_order, says, turns
from tests.support.terminal import Process, write_rows
from tripos.sandbox import Execution
from tripos.schema.settings import Prices, Shot
from tripos.schema.solvers import BUILT_IN
from tripos.solver import strategies

pytestmark = pytest.mark.anyio
OWN = "tests.solver.own_strategies:"
SHOT = Shot(problem="One?", solution="1")


def own(server, name, **fields):
    return solve(server, "mine", FakeSandbox(), solvers=f"mine={OWN}{name}", **fields)


def said(outcome):
    return [(message.role, message.name, message.content) for message in outcome.messages]


def test_the_built_in_strategies_use_nothing_private():
    files = list(Path(strategies.__file__).parent.glob("[a-z]*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    assert len(files) == 8
    assert not [n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr.startswith("_")]
    assert not [
        n.module for n in nodes if isinstance(n, ast.ImportFrom) and "solver." in (n.module or "")
    ]


async def test_equal_words_are_recorded_each_time_that_they_are_said(server):
    server.script = turns("Go on.")
    solved = await own(server, "says_the_same_twice")
    assert [(role, name) for role, name, _ in said(solved)] == [
        *[("user", None), ("assistant", "assistant")] * 2,
        *[("user", None), ("assistant", "critic")],
    ]


async def test_agents_that_say_the_same_are_told_apart(server):
    server.script = in_order("Agreed.", "Agreed.", "Agreed.", "TERMINATE")
    solved = await own(server, "reviewed")
    speakers = [name for role, name, _ in said(solved) if role != "system"]
    assert speakers == [None, "author", "critic", "author", "critic"]


async def test_a_conversation_with_an_edited_reply_is_not_recorded_twice(server):
    server.script = turns("It is 5.")
    solved = await own(server, "edits_replies")
    assert [m.content for m in solved.messages[1:]] == ["It is 5.", "It", "Sure?", "It is 5."]


async def test_an_agent_elsewhere_is_recorded_and_counted(server):
    solved = await own(server, "elsewhere", model="", prices=Prices(input=1e5, output=2e5))
    assert said(solved) == [
        ("user", None, "What is 2 + 3?"),
        ("assistant", "scout", "Looking it up with [redacted]."),
        ("tool", "search", "5"),
        ("assistant", "writer", "\\boxed{5}"),
    ]
    assert (solved.response, solved.messages[-1].reasoning) == ("\\boxed{5}", "\\boxed{4}?")
    usage = solved.usage
    assert (usage.calls, usage.prompt_tokens, usage.completion_tokens, usage.cost) == (2, 30, 5, 3)
    assert server.calls == 0 and KEY not in solved.model_dump_json()


@pytest.mark.parametrize("name", ["elsewhere", "undeclared"])
def test_an_agent_elsewhere_needs_no_model(tmp_path, name):
    file = write_rows(tmp_path / "one.jsonl", [{"problem": "2 + 3?", "answer": "5"}])
    env = {"PYTHONPATH": str(Path(__file__).parents[2]), "TRIPOS_SANDBOX": "local"}
    with Process(tmp_path, "run", file, "--solver", OWN + name, "--json", env=env) as process:
        summary = process.result().json
    assert (summary["accuracy"], summary["settings"]["model"]) == (1, None)
    assert summary["usage"]["prompt_tokens"] == 30


async def test_a_strategy_that_asks_with_no_model_pauses_the_run(server):
    assert "No model is set" in (await own(server, "samples_twice", model="")).reason


@pytest.mark.parametrize("solver", ["two-agents", "tools", "mathchat"])
async def test_every_step_is_stored_before_the_next_call_is_paid_for(server, solver):
    steps, stored = Steps(), []
    server.script = lambda call: stored.append(steps.stored) or adds_up(call)
    whole = await solve(server, solver, FakeSandbox(), steps=steps)
    assert (stored, len(steps)) == ([0, 2, 4], 5)
    for kept in range(6):
        # Two tries that overlapped may both have stored a step.
        again = await solve(server, solver, FakeSandbox(), steps=Steps(steps[:kept] * 2))
        assert (again.usage.calls, again.usage.executions) == (3 - (kept + 1) // 2, 2 - kept // 2)
        assert said(again) == said(whole)


async def test_the_same_question_twice_is_two_samples_with_two_seeds(server):
    server.script, steps = in_order("a", error(402), "b"), Steps()
    await own(server, "samples_twice", seed=7, steps=steps)
    solved = await own(server, "samples_twice", seed=7, steps=Steps(steps * 2))
    assert (solved.response, [call.body["seed"] for call in server.log]) == (
        "a b",
        [7, 1000010, 1000010],
    )


async def test_only_a_fault_of_ours_may_be_resumed(server):
    server.script = turns(error(400, code="content_filter"))
    assert (await own(server, "samples_twice")).resumable
    assert not (await own(server, "crashes")).resumable


async def test_timeouts_are_counted(server):
    server.script = turns(fenced("slow"), fenced("bad"), "5")
    sandbox = FakeSandbox(lambda code: Execution(124, "", 1, timed_out=code == "slow"))
    usage = (await solve(server, sandbox=sandbox)).usage
    assert (usage.code_errors, usage.code_timeouts) == (2, 1)


async def test_a_resumed_session_has_its_variables_again(server):
    script = [fenced("x = [2]"), fenced("x.append(3)\n1 / 0"), error(402), fenced("print(sum(x))")]
    server.script, steps = in_order(*script, "5"), Steps()
    await solve(server, session=True, steps=steps)
    solved = await solve(server, session=True, steps=steps)
    assert (solved.messages[-2].content, solved.usage.executions) == ("Exit code: 0\nOutput:\n5", 1)


async def test_a_session_that_cannot_be_rebuilt_says_so(server):
    server.script, steps = in_order(fenced("x = 1"), error(402), fenced("y = x"), "5"), Steps()
    await solve(server, sandbox=FakeSandbox(), session=True, steps=steps)
    sandbox = FakeSandbox(lambda code: Execution(1, "Error", 0))
    await solve(server, sandbox=sandbox, session=True, steps=steps)
    assert "variables may be missing" in server.log[-1].last


@pytest.mark.parametrize("name", ["two-agents", "tools", "mathchat", "with_a_tool", "by_hand"])
async def test_what_the_provider_signed_goes_back_with_its_own_reply(server, name):
    """Both replies have the same words and the same call, and the chat is paused between them."""

    def script(call):
        if call.number == 2:
            return error(402)
        if call.turn == 2:
            return "\\boxed{5}"
        signed = {"signature": f"signed {call.turn}"}
        if not (tools := call.body.get("tools")):
            return says(fenced("print(5)"), **signed)
        function = {"name": tools[0]["function"]["name"], "arguments": '{"code": "print(5)"}'}
        return says(
            None, tool_calls=[{"id": "c", "type": "function", "function": function}], **signed
        )

    server.script, steps = script, Steps()
    for _ in range(2):
        if name in BUILT_IN:
            solved = await solve(server, name, FakeSandbox(), steps=steps)
        else:
            solved = await own(server, name, steps=steps)
    sent = [m.get("signature") for m in server.log[-1].messages if m["role"] == "assistant"]
    assert (sent, solved.response, server.calls) == (["signed 0", "signed 1"], "\\boxed{5}", 4)


@pytest.mark.parametrize("solver", ["two-agents", "direct", "tools", "mathchat", "cumulative"])
@pytest.mark.parametrize(
    "reply",
    [error(400, code="context_length_exceeded"), says("So", finish_reason="content_filter")],
    ids=["overflow", "filter"],
)
async def test_what_is_not_the_models_doing_is_not_scored(server, solver, reply):
    server.script = lambda call: reply
    assert (await solve(server, solver, FakeSandbox(), shots=[SHOT])).kind == "failed"
