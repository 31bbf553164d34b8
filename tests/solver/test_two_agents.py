import asyncio

import pytest

from tests.models.calling import KEY
from tests.solver.solving import FakeSandbox, fenced, job, solve, worker
from tests.support.scripted_model import HANG, error, in_order, says, turns
from tripos.sandbox import Execution
from tripos.schema.settings import Prices, Sampling

pytestmark = pytest.mark.anyio
CODE = fenced("print(5)")
GUESS = f"{CODE}\nSo \\boxed{{5}}."


async def test_a_whole_chat_with_real_code(server):
    solved = await solve(server, problem="What is 20 + 22?", prices=Prices(input=1, output=5))
    assert (solved.ending, "\\boxed{42}" in solved.response) == ("answered", True)
    roles = ["system", "user", "assistant", "user", "assistant", "user", "assistant"]
    assert [message.role for message in solved.messages] == roles
    assert solved.messages[5].content == "Exit code: 0\nOutput:\ntotal = 42"
    assert all(message.seconds is not None for message in solved.messages[2:])
    sent = [{"role": message.role, "content": message.content} for message in solved.messages]
    assert (
        server.log[-1].messages == sent[:-1]
    )  # so there is no `name`, which strict servers refuse
    usage = solved.usage
    assert (usage.calls, usage.executions, usage.prompt_tokens) == (3, 2, 300)
    assert usage.cost == pytest.approx(0.0006)
    assert solved.provenance.sandbox == "local"
    assert solved.provenance.prompts == {"system": solved.messages[0].content}
    assert {"tripos", "autogen-agentchat", "sympy", "model"} <= solved.provenance.versions.keys()


async def test_errors_go_back_and_files_last(server):
    write = fenced("_ = open('n', 'w').write('7')")
    server.script = turns(
        f"{write}\n{fenced('1 / 0')}\n{fenced('print(999)')}", "```sh\ncat n\n```", "\\boxed{7}"
    )
    solved = await solve(server)
    first, second = solved.messages[3].content, solved.messages[5].content
    assert first.startswith("Exit code: 0\nNo output") and "Exit code: 1\n" in first
    assert "ZeroDivisionError" in first and "999" not in first
    assert second == "Exit code: 0\nOutput:\n7"
    assert (solved.usage.executions, solved.usage.code_errors) == (3, 1)


@pytest.mark.parametrize(
    ("replies", "calls", "executions", "ending", "response"),
    [
        (["It is 5."], 1, 0, "answered", "It is 5."),
        ([says(None)], 2, 0, "answered", ""),
        (["```py\nprint(5)\n```", "```\nprint(5)\n```", "5"], 3, 2, "answered", "5"),
        ([f"{CODE}\nTERMINATE", "5"], 2, 1, "answered", "5"),
        ([f"{CODE}\n\\boxed{{5}} TERMINATE"], 2, 1, "answered", f"{CODE}\n\\boxed{{5}} TERMINATE"),
        ([f"{CODE}\n\\boxed{{4}} TERMINATE", "\\boxed{5}"], 2, 1, "answered", "\\boxed{5}"),
        ([GUESS, "The output confirms it."], 2, 1, "answered", GUESS),
        ([GUESS, "That is not right."], 2, 1, "answered", "That is not right."),
        ([GUESS, "The correct value is 6."], 2, 1, "answered", "The correct value is 6."),
        ([GUESS, says("<think>Hm", finish_reason="length")], 2, 1, "truncated", ""),
        ([GUESS, fenced("TERMINATE")], 2, 1, "answered", GUESS),
        ([f"\\boxed{{5}}\n{CODE}", "TERMINATE"], 2, 1, "answered", f"\\boxed{{5}}\n{CODE}"),
        ([f"<think>\\boxed{{4}} TERMINATE</think>{CODE}", "5"], 2, 1, "answered", "5"),
        ([says(CODE, reasoning_content="\\boxed{4} TERMINATE"), "5"], 2, 1, "answered", "5"),
        ([f"<think>{CODE}</think>5"], 1, 0, "answered", "5"),
        ([CODE], 11, 10, "turn_cap", CODE),
        ([says("```python\npri", finish_reason="length")], 1, 0, "truncated", "```python\npri"),
        ([says("<think>\\boxed{4}", finish_reason="length")], 1, 0, "truncated", ""),
        ([says(None, refusal="No.")], 1, 0, "refused", "No."),
        ([CODE, error(400, code="context_length_exceeded")], 2, 1, "context_overflow", CODE),
    ],
)
async def test_how_a_chat_ends(server, replies, calls, executions, ending, response):
    server.script, sandbox = turns(*replies), FakeSandbox()
    solved = await solve(server, sandbox=sandbox)
    assert (server.calls, len(sandbox.ran)) == (calls, executions)
    assert (solved.ending, solved.response) == (ending, response)


async def test_what_autogens_own_client_drops_is_kept(server):
    usage = {"prompt_tokens": 1, "completion_tokens": 9}
    usage["completion_tokens_details"] = {"reasoning_tokens": 7}
    server.script = turns(says(CODE, reasoning="secret plan", usage=usage), says("5", usage=None))
    sampling = Sampling(extra_body={"top_k": 3})
    solved = await solve(server, sandbox=FakeSandbox(), model="never-heard-of", sampling=sampling)
    first = solved.messages[2]
    assert (first.reasoning, first.finish_reason) == ("secret plan", "stop")
    assert (solved.usage.reasoning_tokens, solved.usage.unmetered_calls) == (7, 1)
    assert (server.log[1].body["top_k"], server.log[1].body["model"]) == (3, "never-heard-of")
    assert server.log[1].messages[2]["reasoning"] == "secret plan"


async def test_the_prompt_and_the_turn_cap_are_settings(server):
    solved = await solve(
        server, sandbox=FakeSandbox(), prompts={"system": "Python {x}"}, max_turns=0
    )
    assert (solved.ending, server.calls) == ("turn_cap", 1)
    assert (
        server.log[0].messages[0]["content"] == solved.provenance.prompts["system"] == "Python {x}"
    )


async def test_a_refused_temperature_is_noted(server):
    server.script = in_order(error(400, "Unsupported value: 'temperature'"), CODE, "5")
    solved = await solve(server, sandbox=FakeSandbox(), sampling=Sampling(temperature=0))
    assert ["temperature" in note for note in solved.provenance.notes] == [True]


async def test_a_key_that_code_prints_is_not_stored(server):
    solved = await solve(server, sandbox=FakeSandbox(lambda code: Execution(0, KEY, 0)))
    assert KEY not in solved.model_dump_json() and "[redacted]" in solved.messages[3].content


async def test_a_chat_can_be_cancelled_at_once(server):
    server.script, sandbox = turns(CODE, HANG), FakeSandbox()
    async with worker(server, sandbox) as (_, handle):
        chat = asyncio.create_task(handle(job()))
        while not server.in_flight:
            await asyncio.sleep(0.01)
        chat.cancel()
        await asyncio.wait([chat], timeout=30)
        assert chat.cancelled() and not sandbox.open_workspaces
