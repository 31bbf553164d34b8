import asyncio

import pytest

from tests.models.calling import KEY, asking, call, models_at
from tests.support.scripted_model import Reply, calls_tool, in_order, says
from tripos.models import ModelUnavailable
from tripos.schema.settings import Prices, Sampling

pytestmark = pytest.mark.anyio


async def test_sampling_is_omitted_unless_set(server):
    await call(server, sampling=Sampling())
    assert server.log[0].body.keys() == {"model", "messages", "stream", "stream_options"}
    assert server.log[0].headers["authorization"] == f"Bearer {KEY}"


async def test_sampling_passes_through_even_when_zero_or_unknown(server):
    known = {"temperature": 0, "top_p": 0.9, "max_tokens": 7, "reasoning_effort": "low"}
    sampling = Sampling(**known, extra_body={"top_k": 20, "stop": None})
    await call(server, sampling=sampling, stream=False)
    sent = {k: v for k, v in server.log[0].body.items() if k not in ("model", "messages")}
    assert sent == {**known, "top_k": 20, "stop": None}


@pytest.mark.parametrize(
    ("reply", "content", "reasoning"),
    [
        (says(None, usage={"prompt_tokens": 9, "completion_tokens": 1}), "", None),
        (says("5", reasoning="hm"), "5", "hm"),
        (says("5", reasoning_content="hm", reasoning="hm"), "5", "hm"),
        (says(None, reasoning="hm", finish_reason="length"), "", "hm"),
        (says("<think>hm</think>\n\n5"), "5", "hm"),
        (says("hm\n</think>\n5"), "5", "hm"),
        (says("<think>so \\boxed{4}, or"), "", "so \\boxed{4}, or"),
        (says("<think>so \\boxed{4}</think>"), "", "so \\boxed{4}"),
        (says("5 <think>hm</think>"), "5", "hm"),
        (says([{"type": "thinking"}, {"type": "text", "text": "5"}]), "5", None),
        (says("a\x00b\ud800"), "a\ufffdb\ufffd", None),
    ],
)
async def test_what_was_said_is_told_from_what_was_thought(server, reply, content, reasoning):
    server.script = in_order(reply, "OK.")
    completion = await call(server)
    assert (completion.content, completion.reasoning) == (content, reasoning)
    assert completion.usage.redrawn == 0


async def test_no_reply_of_a_run_that_is_all_reasoning_is_kept_though_a_test_call_is_answered(
    server,
):
    server.script = lambda call: "OK." if "Say OK" in call.problem else says("", reasoning="5")
    async with models_at(server) as models:
        calls = [models.complete("m", asking(f"{n} + 3?")) for n in range(4)]
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [ModelUnavailable] * 4


async def test_a_refusal_is_kept(server):
    server.script = in_order(says(None, refusal="No."))
    completion = await call(server)
    assert (completion.content, completion.finish_reason) == ("No.", "content_filter")


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": None}, "n/a", {"prompt_tokens": -1}])
async def test_missing_usage_is_estimated(server, usage):
    server.script = in_order(says("5 = " * 100, usage=usage))
    spent = (await call(server, prices=Prices(input=1, output=1))).usage
    assert (spent.calls, spent.unmetered_calls, spent.completion_tokens) == (1, 1, 100)
    assert spent.estimated_tokens == spent.prompt_tokens + 100
    assert spent.cost == pytest.approx(spent.estimated_tokens / 1e6)


async def test_tokens_and_cost(server):
    details = {"completion_tokens_details": {"reasoning_tokens": 300}}
    server.script = in_order(
        says("5", usage={"prompt_tokens": 1000, "completion_tokens": 500, **details})
    )
    spent = (await call(server, prices=Prices(input=2, output=10))).usage
    assert (spent.prompt_tokens, spent.completion_tokens) == (1000, 500)
    assert (spent.reasoning_tokens, spent.cost) == (300, pytest.approx(0.007))


async def test_tool_calls(server):
    server.script = in_order(calls_tool("python", {"code": "1"}, id=""))
    expected = {"id": "call_0", "name": "python", "arguments": '{"code": "1"}'}
    assert (await call(server)).tool_calls == [expected]


@pytest.mark.parametrize(
    "body",
    [
        {"choices": None},
        {"choices": []},
        {"choices": [{"message": None}]},
        {"choices": [{"message": {"content": {"a": 1}}, "finish_reason": "stop"}]},
        {"choices": [{"message": {"content": "half"}, "finish_reason": "tool_calls"}]},
        {"choices": [{"message": {"content": ""}, "finish_reason": "stop"}]},
        {"choices": [{**says("half").body["choices"][0], "native_finish_reason": "RECITATION"}]},
        {"choices": [{"message": {"content": "half"}, "finish_reason": "abort"}]},
        {"error": {"message": "upstream", "code": 502}},
        [],
        b"<html>gateway</html>",
        b'{"choices": [{"mess',
        b"",
    ],
)
@pytest.mark.parametrize("stream", [True, False])
async def test_a_malformed_reply_is_asked_for_again(server, body, stream):
    server.script = in_order(Reply(body), "5")
    assert (await call(server, stream=stream)).content == "5"
    assert server.log[0].body == server.log[1].body
