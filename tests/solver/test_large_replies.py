"""A long reply is kept whole, once, and no longer than it is needed."""

import asyncio
import gc
import json
import weakref

import pytest

from tests.broker.support import collect, working
from tests.solver.solving import FakeSandbox, Steps, fenced, job, solve, worker
from tests.support.scripted_model import says, turns
from tripos.broker.memory import MemoryBroker

pytestmark = pytest.mark.anyio

THOUGHT = "".join(f'Case {n}: "π" ≤ 😀 \\ \x01\n' for n in range(12_000))


@pytest.mark.parametrize(
    ("api", "streams"), [("chat", True), ("chat", False), ("responses", True), ("messages", True)]
)
async def test_long_reasoning_is_stored_once_and_goes_back_whole(server, api, streams):
    server.piece, server.streams, steps = 997, streams, Steps()
    server.script = turns(says(fenced("print(5)"), reasoning=THOUGHT), THOUGHT + r"\boxed{5}")
    first = await solve(server, sandbox=FakeSandbox(), steps=steps, api=api)
    assert (first.messages[2].reasoning, first.response) == (THOUGHT, THOUGHT + r"\boxed{5}")
    assert [json.dumps(step).count("Case 11999") for step in steps] == [1, 0, 1]

    del steps[-1]
    await solve(server, sandbox=FakeSandbox(), steps=steps, api=api)
    _, sent, resumed = (call.body for call in server.log)
    assert json.dumps(THOUGHT) in json.dumps(sent) and resumed == sent


@pytest.mark.parametrize(
    ("solver", "reply"),
    [("direct", "5"), ("two-agents", "5"), ("two-agents", fenced("print(5)"))],
    ids=["direct", "answered", "turn cap"],
)
async def test_a_stored_chat_is_freed_without_the_garbage_collector(server, solver, reply):
    server.script, broker = turns(reply), MemoryBroker()
    async with (
        worker(server, FakeSandbox()) as (_, handle),
        working(broker, role="solver", handler=handle),
    ):
        gc.disable()
        try:
            await broker.send([job(solver, max_turns=1)])
            while (outcome := (await collect(broker, 1))[0].outcome).kind == "progress":
                pass
            message = weakref.ref(outcome.messages[2])
            del outcome
            for _ in range(20):
                await asyncio.sleep(0)
            assert message() is None
        finally:
            gc.enable()
