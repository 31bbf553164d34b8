"""A long reply is never drawn again for its length, and every try is in the bill."""

import asyncio
import gc
import json
import socket
import time
from dataclasses import replace

import pytest

from tests.models.calling import asking, call, models_at
from tests.support.scripted_model import HANG, Reply, in_order, says
from tripos.models import ModelError, ModelUnavailable
from tripos.schema.settings import Prices

pytestmark = pytest.mark.anyio

APIS = ["chat", "responses", "messages", "completions"]
LONG = "step " * 400
PRICES = Prices(input=1, output=10)


def only_for_the_problem(reply):
    return lambda call: reply if call.problem == "2 + 3?" else "OK."


@pytest.mark.parametrize("api", APIS)
async def test_a_stream_that_passes_the_users_limit_fails_once_and_is_billed(server, api):
    server.script, server.piece, server.gap = in_order(LONG * 10), 4, 0.01
    with pytest.raises(ModelError, match="call timeout of 1 s") as raised:
        await call(server, api=api, timeout=1, prices=PRICES)
    usage = raised.value.usage
    assert (type(raised.value), server.calls, usage.calls, usage.redrawn) == (ModelError, 1, 1, 0)
    assert usage.estimated_tokens >= usage.completion_tokens - 20 > 0 and usage.cost


async def test_by_default_a_stream_that_progresses_is_never_cut(server):
    server.script, server.piece, server.gap = in_order(LONG), 10, 0.01
    async with models_at(server, progress=1, silence=1) as models:
        assert ((await models.complete("m", asking())).content, server.calls) == (LONG, 1)


async def test_a_whole_reply_that_passes_the_limit_fails_once_unless_the_server_hangs(server):
    server.script = only_for_the_problem(HANG)
    with pytest.raises(ModelError, match="answers other requests"):
        await call(server, stream=False, timeout=1)
    assert server.chats["2 + 3?"] == 1
    server.script = in_order(HANG)
    with pytest.raises(ModelUnavailable):
        await call(server, stream=False, timeout=0.2)


async def test_hidden_thinking_that_passes_the_limit_is_not_drawn_again(server):
    created = b'data: {"type": "response.created", "response": {}}\n\n'
    server.script = only_for_the_problem(Reply(events=[created, b""], breaks="hang", missing=1))
    with pytest.raises(ModelError, match="ran out of time"):
        await call(server, api="responses", timeout=1)
    assert server.chats["2 + 3?"] == 1


async def test_a_stream_of_nothing_but_pings_ends(server):
    server.gap = 0.01
    server.script = in_order(Reply(events=[b": ping\n\n"] * 10_000), "5")
    async with models_at(server, progress=1) as models:
        assert (await models.complete("m", asking())).content == "5"


@pytest.mark.parametrize("api", APIS)
async def test_a_stream_that_keeps_breaking_is_drawn_three_times_and_all_are_counted(server, api):
    server.script = only_for_the_problem(replace(says(LONG), breaks="drop", missing=6))
    async with models_at(server, api=api, errors=30) as models:
        with pytest.raises(ModelError, match="answers other requests") as raised:
            await models.complete("m", asking())
    usage = raised.value.usage
    assert (server.chats["2 + 3?"], usage.redrawn, usage.calls) == (3, 2, server.calls)
    assert usage.unmetered_calls == 3
    assert usage.completion_tokens == pytest.approx(3 * len(LONG) / 4, rel=0.1)


@pytest.mark.parametrize("limit", [None, 1])
async def test_what_arrived_during_a_suspension_is_read(server, limit):
    server.script, server.piece, server.gap = in_order(LONG), 200, 0.03
    async with models_at(server, silence=1) as models:
        await models.prepare("m")
        calling = asyncio.create_task(models.complete("m", asking(), timeout=limit))
        while not server.calls:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.1)
        time.sleep(1.5)
        assert ((await calling).content, server.calls) == (LONG, 1)


@pytest.mark.parametrize("api", ["chat", "messages"])
async def test_connections_are_kept_alive(server, api):
    async with models_at(server, api=api) as models:
        await models.complete("m", asking())
        opened = [each for each in gc.get_objects() if type(each) is socket.socket]
        [ours] = [each for each in opened if peer_port(each) == server.port]
        assert ours.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert ours.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 15


def peer_port(opened):
    try:
        return opened.getpeername()[1]
    except (OSError, IndexError):
        return None


@pytest.mark.parametrize("stream", [True, False])
async def test_a_failed_responses_call_is_billed_as_reported(server, stream):
    usage = {"input_tokens": 1000, "output_tokens": 5000}
    failed = {"status": "failed", "error": {"code": "server_error"}, "output": [], "usage": usage}
    events = [
        {"type": "error", "code": "server_error"},
        {"type": "response.failed", "response": failed},
    ]
    streamed = Reply(events=[f"data: {json.dumps(event)}\n\n".encode() for event in events])
    server.script = in_order(streamed if stream else Reply(failed), "5")
    spent = (await call(server, api="responses", stream=stream)).usage
    assert (spent.calls, spent.redrawn, spent.estimated_tokens) == (2, 1, 0)
    assert (spent.prompt_tokens, spent.completion_tokens) == (1100, 5020)


async def test_writes_to_a_cache_are_priced(server):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_creation_input_tokens": 1000}
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": 800, "ephemeral_1h_input_tokens": 200}
    reply = {"content": [{"type": "text", "text": "5"}], "stop_reason": "end_turn", "usage": usage}
    server.script = in_order(Reply(reply))
    spent = (await call(server, api="messages", prices=PRICES)).usage
    assert spent.cache_write_tokens == 1000
    assert spent.cost * 1e6 == pytest.approx(100 + 800 * 1.25 + 200 * 2 + 100)

    details = {"prompt_tokens_details": {"cache_write_tokens": 60}}
    server.script = in_order(says("5", usage={"prompt_tokens": 100, **details}))
    spent = (await call(server, prices=Prices(input=1, output=10, cache_write=3))).usage
    assert spent.cost * 1e6 == pytest.approx(40 + 60 * 3)
