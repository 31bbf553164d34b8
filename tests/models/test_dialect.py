import asyncio

import pytest

from tests.models.calling import asking, call, models_at
from tests.support.scripted_model import error, in_order
from tripos.models import ContextOverflow, ModelError
from tripos.schema.settings import Sampling

pytestmark = pytest.mark.anyio


def reasoning_model(call):
    if "max_tokens" in call.body:
        return error(
            400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        )
    if call.body.get("temperature", 1) != 1:
        return error(400, "Only the default (1) value is supported.", param="temperature")
    return "5"


async def test_refused_settings_are_mended_once_for_all_calls(server):
    server.script = reasoning_model
    sampling = Sampling(temperature=0, max_tokens=50)
    async with models_at(server) as models:
        replies = await asyncio.gather(
            *(models.complete("m", asking(), sampling=sampling) for _ in range(5))
        )
        before = server.calls
        replies.append(await models.complete("m", asking(), sampling=sampling))
        assert server.calls == before + 1
        assert server.log[-1].body == {
            "model": "m",
            "messages": asking(),
            "max_completion_tokens": 50,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        assert all("temperature=0" in reply.notes[0] for reply in replies)

        allowed = await models.complete("m", asking(), sampling=Sampling(temperature=1))
        assert (allowed.notes, server.log[-1].body["temperature"]) == ([], 1)


@pytest.mark.parametrize(
    "words",
    ["temperature must be between 0 and 2", "temperature is not supported", "max_tokens: bad"],
)
async def test_a_bad_value_is_not_dropped_and_no_refusal_loops(server, words):
    server.script = in_order(error(400, words))
    with pytest.raises(ModelError, match=words):
        await call(server, sampling=Sampling(temperature=9, max_tokens=5))
    assert server.calls <= 6
    assert ("temperature" in server.log[-1].body) == ("supported" not in words)


async def test_a_model_with_no_system_role(server):
    server.script = in_order(error(400, "System role not supported"), "5")
    reply = await call(server, [{"role": "system", "content": "Be brief."}, *asking("Well?")])
    assert server.log[1].messages == asking("Be brief.\n\nWell?")
    assert "no system role" in reply.notes[0]


OVERFLOWS = {
    "vLLM": "'max_tokens' is too large: {limit}. This model's maximum context length is {context} "
    "tokens and your request has {prompt} input tokens ({limit} > {context} - {prompt}).",
    "Anthropic": "input and `max_tokens` exceed context limit: {prompt} + {limit} > {context}",
    "separators": "Maximum context length: {context:,}. You sent {prompt:,}, asking for {limit:,}",
    "at least": "This model's maximum context length is {context} tokens. However, you requested "
    "{limit} output tokens and your prompt contains at least {least} input tokens",
    "no numbers": "The request exceeds the context window.",
}


@pytest.mark.parametrize("wording", OVERFLOWS)
@pytest.mark.parametrize(("asked", "prompt"), [(32768, 40), (32768, 20_000), (100_000, 300)])
async def test_a_limit_that_overflows_is_lowered_to_what_fits(server, wording, asked, prompt):
    context = 32768
    room = context - prompt

    def script(call):
        limit = call.body["max_tokens"]
        numbers = {"limit": limit, "context": context, "least": context - limit + 1}
        refusal = error(400, OVERFLOWS[wording].format(prompt=prompt, **numbers))
        return refusal if limit > room else "5"

    server.script = script
    reply = await call(server, sampling=Sampling(max_tokens=asked))
    assert (reply.content, reply.usage.calls, "fewer tokens" in reply.notes[0]) == ("5", 1, True)
    slack = 0.75 if wording in ("at least", "no numbers") else 1
    assert room * slack <= server.log[-1].body["max_tokens"] <= room
    assert server.calls <= 25


async def test_a_prompt_that_fits_with_no_limit_at_all_is_an_overflow(server):
    server.script = in_order(error(400, "This model's maximum context length is 100"))
    with pytest.raises(ContextOverflow):
        await call(server, sampling=Sampling(max_tokens=99))
