import pytest

from tests.solver.solving import FakeSandbox, fenced, solve
from tests.support.scripted_model import calls_tool, in_order, says, turns
from tripos.schema.settings import SOLVERS
from tripos.solver.registry import Registry

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("solver", [name for name in SOLVERS if name not in ("recorded", "lean")])
async def test_each_strategy_solves_and_records_its_prompts(server, solver):
    solved = await solve(server, solver)
    assert (solved.ending, "\\boxed{5}" in solved.response) == ("answered", True)
    assert solved.provenance.prompts == Registry().get(solver).prompts
    assert solved.provenance.prompts["system"] in solved.messages[0].content
    assert (solved.provenance.sandbox == "local") == (solved.usage.executions > 0)


async def test_direct_is_one_call_and_runs_nothing(server):
    server.script, sandbox = turns(fenced("print(5)")), FakeSandbox()
    await solve(server, "direct", sandbox, prompts={"system": ""})
    assert (server.calls, sandbox.ran, len(server.log[0].messages)) == (1, [], 1)


async def test_tools_results_answer_their_calls(server):
    both = [
        {"id": id, "type": "function", "function": {"name": "python", "arguments": arguments}}
        for id, arguments in (
            ("a", "{\"code\": \"open('f', 'w').write('hi')\"}"),
            ("b", '{"code": "print(open(\'f\').read())"}'),
        )
    ]
    server.script = turns(says("Two at once.", tool_calls=both), "\\boxed{5}")
    solved = await solve(server, "tools")
    asked, _, second = server.log[1].messages[2:]
    assert asked == {"role": "assistant", "content": "Two at once.", "tool_calls": both}
    assert second == {"role": "tool", "tool_call_id": "b", "content": "Exit code: 0\nOutput:\nhi"}
    assert [m.role for m in solved.messages[2:]] == ["assistant", "tool", "tool", "assistant"]
    assert server.log[0].body["tools"][0]["function"]["parameters"]["required"] == ["code"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("python", "print(5"), ("python", {"x": 1}), ("python", "[1]"), ("r", {})],
)
async def test_tools_a_bad_call_is_the_models_to_mend(server, name, arguments):
    server.script, sandbox = turns(calls_tool(name, arguments), "\\boxed{5}"), FakeSandbox()
    solved = await solve(server, "tools", sandbox)
    assert (solved.response, solved.messages[3].role, sandbox.ran) == ("\\boxed{5}", "tool", [])


async def test_tools_turn_cap(server):
    server.script, sandbox = turns(calls_tool("python", {"code": "1"})), FakeSandbox()
    solved = await solve(server, "tools", sandbox, max_turns=3)
    assert (solved.ending, server.calls, len(sandbox.ran)) == ("turn_cap", 4, 3)


async def test_mathchat_keeps_only_the_code_that_worked(server):
    server.script = turns(
        fenced("x = 2\nprint('first')\nraise SystemExit"),
        fenced("x = 100\n1 / 0"),
        "Let me think.",
        fenced("print(x + 3)"),
        "\\boxed{5}",
    )
    solved = await solve(server, "mathchat")
    opening, _, failed, nudged, worked = (m.content for m in solved.messages if m.role == "user")
    assert opening.endswith("What is 2 + 3?")
    assert "1 / 0" in failed and "contextlib" not in failed
    assert nudged == solved.provenance.prompts["continue"]
    assert worked == "Exit code: 0\nOutput:\n5"


async def test_mathchat_nudges_at_the_third_error_in_a_row(server):
    bad, good = fenced("1 / 0"), fenced("pass")
    server.script = turns(bad, bad, good, bad, bad, bad, "\\boxed{5}")
    solved = await solve(server, "mathchat", prompts={"stuck": "Try again!"})
    nudges = [m.content.endswith("Try again!") for m in solved.messages if m.name == "executor"]
    assert nudges == [False] * 5 + [True]


async def test_cumulative_reports_from_the_sound_steps_alone(server):
    server.script = in_order(
        *("good step", "Yes.\n**Verdict: sound**"),
        *("bad step", "Verdict: unsound"),
        *("odd step", "I cannot call this sound"),
        *("DONE", "\\boxed{5}"),
    )
    solved = await solve(server, "cumulative", FakeSandbox())
    speakers = [m.name for m in solved.messages if m.role == "assistant"]
    assert speakers == [*["proposer", "verifier"] * 3, "proposer", "reporter"]
    assert "Rejected steps:\n1. bad step\n2. odd step" in server.log[-2].last
    assert server.log[-1].last == "Problem:\nWhat is 2 + 3?\n\nEstablished steps:\n1. good step"
    assert [m.content for m in solved.messages if m.role == "user"] == [c.last for c in server.log]
    assert solved.response == "\\boxed{5}"


@pytest.mark.parametrize(("max_turns", "calls"), [(0, 1), (1, 1), (2, 3), (10, 11)])
async def test_cumulative_always_has_a_call_left_to_report(server, max_turns, calls):
    server.script = turns("Hm.")
    solved = await solve(server, "cumulative", FakeSandbox(), max_turns=max_turns)
    assert (server.calls, solved.messages[-1].name, solved.ending) == (
        calls,
        "reporter",
        "answered",
    )
