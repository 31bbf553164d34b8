"""What is particular to one API, or to one server's way of speaking it."""

import json
from dataclasses import replace

import pytest

from tests.models.calling import asking, call, models_at
from tests.support.scripted_model import Reply, error, in_order, says
from tripos.models import Completion, Endpoint, ModelError, preview
from tripos.schema.settings import Sampling

pytestmark = pytest.mark.anyio


def streaming(*deltas, finish="stop", end=b"\n\n"):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    lines = (json.dumps({"choices": [choice]}, ensure_ascii=False) for choice in choices)
    return Reply(events=[b"data:" + line.encode() + end for line in lines])


def body(api, messages=None, **sampling):
    endpoint = Endpoint("m", "", api=api, stream=False)
    return preview(endpoint, messages or asking(), sampling=Sampling(**sampling)).body


def calling(arguments, **fields):
    return {"tool_calls": [{**fields, "function": {"name": "f", "arguments": arguments}}]}


async def test_a_stream_with_other_line_ends_and_a_wrong_content_type(server):
    reply = streaming({"content": "a\u2028"}, {"content": "\x85b"}, end=b"\r\n\r\n")
    server.script = in_order(replace(reply, headers={"Content-Type": "application/json"}))
    assert (await call(server)).content == "a\u2028\x85b"


async def test_a_finished_reply_is_kept_though_the_rest_of_its_stream_is_lost(server):
    server.script = in_order(replace(says("5"), breaks="drop", missing=2))
    reply = await call(server)
    assert (reply.content, reply.usage.unmetered_calls, server.calls) == ("5", 1, 1)


async def test_fields_that_we_do_not_know_are_put_together_again(server):
    detail = {"type": "reasoning.text", "index": 0, "format": "f1"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "AAAA"}
    server.script = in_order(
        streaming(
            {"reasoning_details": [{**detail, "text": "ha"}], "channel": "analysis", "seal": "ab"},
            {"reasoning_details": [{**detail, "text": "ha"}], "channel": "analysis", "seal": "cd"},
            {"reasoning_details": [{**detail, "signature": "sig"}, sealed], "content": "5"},
        )
    )
    await call(server, [*asking(), (await call(server)).as_input(), *asking()])
    assert server.log[1].messages[1] == {
        "role": "assistant",
        "content": "5",
        "channel": "analysis",
        "seal": "abcd",
        "reasoning_details": [{**detail, "text": "haha", "signature": "sig"}, sealed],
    }


@pytest.mark.parametrize("index", [{}, {"index": 0}])
async def test_tool_calls_that_are_not_numbered_apart(server, index):
    server.script = in_order(
        streaming(calling("1", id="a", **index), calling("2", id="b", **index))
    )
    calls = (await call(server)).tool_calls
    assert [(each["id"], each["arguments"]) for each in calls] == [("a", "1"), ("b", "2")]


async def test_thinking_streamed_as_typed_parts(server):
    def part(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    pieces = part("ha"), part("ha"), "It is", " 5"
    server.script = in_order(streaming(*({"content": piece} for piece in pieces)))
    reply = await call(server)
    assert (reply.content, reply.reasoning) == ("It is 5", "haha")
    sent = body("chat", [reply.as_input()])["messages"][0]["content"]
    assert sent == [*part("haha"), {"type": "text", "text": "It is 5"}]


async def test_a_server_that_refuses_its_own_reasoning_back(server):
    def script(call):
        refuses = any("reasoning" in message for message in call.messages)
        return error(422, "Extra inputs.") if refuses else says("5", reasoning="hm")

    server.script = script
    async with models_at(server) as models:
        history = [*asking(), (await models.complete("m", asking())).as_input(), *asking()]
        assert "earlier reasoning" in (await models.complete("m", history)).notes[0]
        calls = server.calls
        await models.complete("m", history)
    assert server.calls == calls + 1


async def test_a_server_that_refuses_only_the_request_for_usage_still_streams(server):
    server.script = lambda call: error(422, "No.") if "stream_options" in call.body else "5"
    assert (await call(server)).content == "5"
    assert server.log[-1].body["stream"]


async def test_a_reply_without_a_finish_reason_counts_only_where_none_has_one(server):
    server.script = in_order(says("It", finish_reason=None), "5")
    assert (await call(server)).content == "5"
    server.script = in_order(says("5", finish_reason=None))
    reply = await call(server)
    assert (reply.content, reply.finish_reason) == ("5", "stop")
    assert "no finish reasons" in reply.notes[0]


async def test_a_response_that_used_every_token_was_cut_off_whatever_its_status(server):
    assert (await call(server, api="responses", sampling=Sampling(max_tokens=20))).is_cut_short
    assert not (await call(server, api="responses", sampling=Sampling(max_tokens=21))).is_cut_short


def ending(reply, **fields):
    reply.body["choices"][0] |= fields
    return reply


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        (
            "messages",
            Reply({"content": [{"type": "text", "text": "No."}], "stop_reason": "refusal"}),
        ),
        ("chat", says(None, refusal="No.", finish_reason="refusal")),
        ("chat", ending(says(None, refusal="No."), native_finish_reason="refusal")),
        ("chat", ending(says("No."), provider_specific_fields={"native_finish_reason": "refusal"})),
    ],
)
async def test_anthropics_refusal_is_its_classifiers_by_every_route(server, api, reply):
    server.script = in_order(reply)
    with pytest.raises(ModelError, match="content filter"):
        await call(server, api=api)


@pytest.mark.parametrize(
    "fields",
    [
        {"provider_specific_fields": {"native_finish_reason": "network_error"}},
        {"native_finish_reason": "LANGUAGE"},
        {"matched_stop": "NaN happened"},
    ],
)
async def test_a_fault_that_is_streamed_as_stop(server, fields):
    choices = [{"delta": {"content": "It"}}, {"delta": {}, "finish_reason": "stop", **fields}]
    choices.append({"delta": {}, "finish_reason": "stop"})
    events = [f"data: {json.dumps({'choices': [choice]})}\n\n".encode() for choice in choices]
    server.script = in_order(Reply(events=events), "5")
    assert (await call(server)).content == "5"


@pytest.mark.parametrize("matched", [2, "<|im_end|>", "Next question"])
async def test_a_stop_string_that_was_met_is_no_fault(server, matched):
    server.script = in_order(ending(says("5"), matched_stop=matched))
    reply = await call(server, stream=False, sampling=Sampling(stop=["Next question"]))
    assert (reply.content, server.calls) == ("5", 1)


async def test_commentary_is_not_a_part_of_the_answer(server):
    def message(phase, text):
        content = [{"type": "output_text", "text": text}]
        return {"type": "message", "role": "assistant", "phase": phase, "content": content}

    output = [message("commentary", "Perhaps \\boxed{4}."), message("final_answer", "5")]
    server.script = in_order(Reply({"status": "completed", "output": output}))
    reply = await call(server, api="responses")
    assert (reply.content, reply.reasoning) == ("5", "Perhaps \\boxed{4}.")
    assert body("responses", [reply.as_input()])["input"] == output


@pytest.mark.parametrize("api", ["messages", "completions"])
async def test_a_default_limit_gives_way_to_what_the_model_allows(server, api):
    too_high = error(400, "max_tokens: more than 1000, which is the maximum for this model")
    server.script = lambda call: too_high if call.body["max_tokens"] > 1000 else "5"
    assert (await call(server, api=api)).content == "5"
    assert server.log[-1].body["max_tokens"] >= 750


def test_each_api_gets_the_settings_under_its_own_names():
    settings = {"max_tokens": 9, "reasoning_effort": "low", "stop": ["Q:", "\n"]}
    messages = [{"role": "system", "content": "Be brief."}, *asking()]
    assert body("messages", messages, **settings) == {
        "model": "m",
        "system": "Be brief.",
        "messages": asking(),
        "max_tokens": 9,
        "stop_sequences": ["Q:"],
        "output_config": {"effort": "low"},
    }
    assert body("responses", extra_body={"reasoning": {"summary": "auto"}}, **settings) == {
        "model": "m",
        "input": [{"type": "message", **asking()[0]}],
        "max_output_tokens": 9,
        "reasoning": {"effort": "low", "summary": "auto"},
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def test_a_base_model_gets_plain_text():
    shot = [*asking("Q: 1?\nA:"), {"role": "assistant", "content": "1"}]
    sent = body(
        "completions", [{"role": "system", "content": "Sums."}, *shot, *asking("Q: 2?\nA:")]
    )
    assert sent == {"model": "m", "prompt": "Sums.\n\nQ: 1?\nA: 1\n\nQ: 2?\nA:", "max_tokens": 4096}


def test_a_reply_stored_by_the_first_release_still_goes_back():
    stored = {"content": "5", "reasoning": "hm", "finish_reason": "stop", "usage": {"calls": 1}}
    assert Completion.model_validate(stored).as_input() == {"role": "assistant", "content": "5"}
