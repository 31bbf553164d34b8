"""What every provider does alike, streamed or not."""

import json
from dataclasses import replace

import pytest

from tests.models.calling import KEY, asking, call, models_at
from tests.support.scripted_model import Reply, calls_tool, error, in_order, says
from tripos.models import (
    Completion,
    ContextOverflow,
    Endpoints,
    ModelError,
    Models,
    ModelUnavailable,
    preview,
)
from tripos.models.providers import PROVIDERS
from tripos.runtime.settings import Settings
from tripos.schema.settings import Prices, Sampling

pytestmark = pytest.mark.anyio

LONG = "A reply that takes several events, with π, 😀 and a line separator \u2028 in it."
SCHEMA = {"type": "object", "properties": {"code": {"type": "string"}}}
TOOLS = {"tools": [{"type": "function", "function": {"name": "python", "parameters": SCHEMA}}]}


@pytest.fixture(params=list(PROVIDERS))
def api(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def way(request, api):
    return {"api": api, "stream": request.param}


async def test_a_reply_with_its_tokens_and_their_cost(server, way):
    cache = {"prompt_tokens_details": {"cached_tokens": 900}}
    server.script = in_order(
        says(LONG, usage={"prompt_tokens": 1000, "completion_tokens": 100, **cache})
    )
    reply = await call(server, prices=Prices(input=1, output=10, cached_input=0.1), **way)
    assert (reply.content, reply.finish_reason, reply.model) == (LONG, "stop", "scripted")
    usage = reply.usage
    assert (usage.prompt_tokens, usage.cached_tokens, usage.completion_tokens) == (1000, 900, 100)
    assert (usage.calls, usage.cost) == (1, pytest.approx((100 + 90 + 1000) / 1e6))
    [sent] = server.log
    assert sent.path == f"/v1{PROVIDERS[way['api']].path}"
    assert (sent.body.get("stream", False), sent.problem) == (way["stream"], "2 + 3?")
    assert sent.headers["authorization"] == f"Bearer {KEY}"


async def test_the_preview_is_what_is_sent(server, way):
    messages = [{"role": "system", "content": "Be brief."}, *asking()]
    options = {"sampling": Sampling(temperature=0, stop=["Q:"]), "extra": {"seed": 7}}
    await call(server, messages, **options, **way)
    path, body = preview(Endpoints(base_url=server.url, **way).find("m"), messages, **options)
    assert (f"/v1{path}", body) == (server.log[0].path, server.log[0].body)


async def test_without_a_key_none_is_sent(server, api, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    async with Models(Endpoints(base_url=server.url, api=api), Settings()) as models:
        await models.complete("m", asking())
    assert "authorization" not in server.log[0].headers and KEY not in str(server.log[0].headers)


async def test_a_reply_cut_off_at_the_limit(server, way):
    server.script = in_order(says("It is", finish_reason="length"))
    reply = await call(server, sampling=Sampling(max_tokens=20), **way)
    assert (reply.content, reply.finish_reason) == ("It is", "length")
    sent = server.log[0].body
    assert sent.get("max_tokens", sent.get("max_output_tokens")) == 20


async def test_a_reply_ends_at_its_stop_even_if_the_server_goes_on(server, way):
    server.script = in_order(says("It is 5.\nQ: And 6?", finish_reason="length"))
    reply = await call(server, sampling=Sampling(stop=["\nQ:"]), **way)
    assert (reply.content, reply.finish_reason) == ("It is 5.", "stop")


async def test_thinking_in_the_text_is_set_apart(server, way):
    server.script = in_order("[THINK]Maybe 4.[/THINK]It is 5.")
    reply = await call(server, **way)
    assert (reply.content, reply.reasoning) == ("It is 5.", "Maybe 4.")


async def test_a_tool_is_called_and_what_came_with_the_call_goes_back(server, way):
    if way["api"] == "completions":
        with pytest.raises(ModelUnavailable, match="tools"):
            await call(server, extra=TOOLS, **way)
        return
    calling = calls_tool("python", {"code": LONG}, "Let me see.")
    calling.body["choices"][0]["message"] |= {"reasoning": LONG, "seal": {"value": "sealed"}}
    server.script = in_order(calling, "5")
    first = await call(server, extra=TOOLS, **way)
    [asked] = first.tool_calls
    assert (asked["name"], json.loads(asked["arguments"])) == ("python", {"code": LONG})
    assert (first.content, first.reasoning) == ("Let me see.", LONG)
    assert first.finish_reason == "tool_calls"

    stored = Completion.model_validate_json(first.model_dump_json())
    result = {"role": "tool", "tool_call_id": asked["id"], "content": "five"}
    await call(server, [*asking(), stored.as_input(), result], extra=TOOLS, **way)
    sent = server.log[1]
    assert [m["role"] for m in sent.messages] == ["user", "assistant", "tool"]
    assert sent.messages[-1] == result
    text = json.dumps(sent.body)
    assert '"sealed"' in text and json.dumps(LONG) in text and "native" not in text


async def test_a_chat_goes_on_through_another_api(server, api):
    server.script = in_order(says("Well.", reasoning="hm"))
    first = await call(server, api="responses" if api == "messages" else "messages")
    await call(server, [*asking(), first.as_input(), *asking("And?")], api=api)
    assert "Well." in json.dumps(server.log[1].body) and "sealed" not in str(server.log[1].body)


@pytest.mark.parametrize("ending", ["engine_restart", "content_filter"])
async def test_an_ending_not_known_to_be_good_is_retried_and_then_fails(server, way, ending):
    odd = says("It is 4.", finish_reason=ending)
    server.script = in_order(odd, "5")
    reply = await call(server, **way)
    assert (reply.content, reply.usage.calls, reply.usage.completion_tokens) == ("5", 2, 40)
    assert reply.usage.redrawn == 1
    server.script = lambda call: odd if call.problem == "2 + 3?" else "OK."
    with pytest.raises(ModelError, match=ending) as raised:
        await call(server, **way)
    assert type(raised.value) is ModelError and raised.value.usage.completion_tokens >= 40


async def test_a_full_context_is_the_models_doing_except_on_a_first_call(server, way):
    server.script = in_order(error(400, "prompt is too long: 9 tokens > 8 maximum"))
    for first, kind in ((False, ContextOverflow), (True, ModelError)):
        with pytest.raises(ModelError, match="9 tokens") as raised:
            await call(server, first=first, **way)
        assert type(raised.value) is kind


async def test_a_server_that_ignores_streaming(server, api):
    server.streams = False
    assert ((await call(server, api=api)).content, server.calls) == ("fine", 1)


@pytest.mark.parametrize(
    "refusal", [error(400, "Nope."), error(400, "stream: unsupported"), error(501, "Nope.")]
)
async def test_a_server_that_refuses_streaming(server, api, refusal):
    server.script = lambda call: refusal if call.body.get("stream") else "5"
    async with models_at(server, api=api) as models:
        assert (await models.complete("m", asking())).content == "5"
        calls = server.calls
        assert "refused to stream" in (await models.complete("m", asking())).notes[0]
    assert server.calls == calls + 1


@pytest.mark.parametrize("breaks", ["drop", "end", "hang"])
@pytest.mark.parametrize("missing", [3, 4])
async def test_a_stream_that_breaks_off_or_goes_silent_is_retried(server, api, breaks, missing):
    server.script = in_order(replace(says(LONG), breaks=breaks, missing=missing), "5")
    async with models_at(server, api=api, silence=0.1) as models:
        assert (await models.complete("m", asking())).content == "5"


@pytest.mark.parametrize(
    "event",
    [
        b'data: {"error": {"message": "upstream died", "code": 502}}\n\n',
        b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n',
        b'data: {"half\n\n',
    ],
)
async def test_an_error_inside_a_stream_is_retried(server, api, event):
    server.script = in_order(Reply(events=[b": waiting\n\n", event, b"data: [DONE]\n\n"]), "5")
    assert (await call(server, api=api)).content == "5"


async def test_a_slow_stream_is_not_a_silent_one(server, api):
    server.gap, server.piece = 0.01, 1
    server.script = in_order(LONG)
    async with models_at(server, api=api, silence=0.6) as models:
        assert ((await models.complete("m", asking())).content, server.calls) == (LONG, 1)
