"""All four APIs of a real server, such as llama.cpp's. The model may be as small as it likes.

TEST_MODEL_URL=http://127.0.0.1:8080/v1 TEST_MODEL_NAME=any pytest -m server
"""

import json
import os

import pytest

from tests.cli import conftest
from tests.models.calling import asking
from tests.support.needs import lacking
from tests.support.terminal import sums, write_rows
from tripos.models import ContextOverflow, Endpoints, Models
from tripos.models.providers import PROVIDERS
from tripos.runtime.settings import Settings
from tripos.schema.settings import Sampling

pytestmark = [pytest.mark.server, pytest.mark.anyio]
tripos = conftest.tripos

NAME = os.environ.get("TEST_MODEL_NAME", "any")
STORY = asking("Write a long story about a lighthouse. It was a dark night, and")
EACH_API = pytest.mark.parametrize("api", PROVIDERS)


@pytest.fixture
def url():
    return os.environ.get("TEST_MODEL_URL") or lacking("a model server", "set TEST_MODEL_URL")


async def complete(url, api, messages, *, stream=True, extra=None, **sampling):
    sampling = Sampling(**{"temperature": 0, "max_tokens": 5, **sampling})
    async with Models(Endpoints(base_url=url, api=api, stream=stream), Settings()) as models:
        return await models.complete(NAME, messages, sampling=sampling, extra=extra)


@EACH_API
async def test_a_stream_gives_what_a_whole_reply_does_and_both_say_that_they_were_cut(url, api):
    replies = [await complete(url, api, STORY, stream=way) for way in (True, False)]
    for reply in replies:
        assert reply.content.strip() and reply.usage.prompt_tokens > 10
        assert (reply.finish_reason, reply.usage.completion_tokens) == ("length", 5)
        assert reply.notes == []
    assert replies[0].content.split()[:2] == replies[1].content.split()[:2]
    assert replies[0].usage.prompt_tokens == replies[1].usage.prompt_tokens


@EACH_API
async def test_a_stop_ends_the_reply(url, api):
    reply = await complete(url, api, STORY, stop=["e"])
    assert reply.finish_reason == "stop" and "e" not in reply.content


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
async def test_a_reply_and_a_tools_result_are_taken_back(url, api):
    schema = {"type": "object", "properties": {"code": {"type": "string"}}}
    tools = {"tools": [{"type": "function", "function": {"name": "python", "parameters": schema}}]}
    opening = [{"role": "system", "content": "Be brief."}, *STORY]
    first = await complete(url, api, opening)
    call = {"id": "c1", "type": "function", "function": {"name": "python", "arguments": "{}"}}
    history = [
        *(*opening, first.as_input(), *asking("Use the tool.")),
        {"role": "assistant", "content": "I will.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "4"},
    ]
    later = await complete(url, api, history, extra=tools)
    assert later.usage.prompt_tokens > first.usage.prompt_tokens + first.usage.completion_tokens
    assert later.notes == []


@EACH_API
async def test_a_prompt_that_outgrows_the_context(url, api):
    with pytest.raises(ContextOverflow):
        await complete(url, api, asking("1 2 3 4 5 6 7 8 " * 4000))


async def test_a_reply_can_be_constrained(url):
    schema = {"type": "object", "properties": {"n": {"enum": [7]}}, "required": ["n"]}
    form = {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}
    reply = await complete(url, "chat", STORY, extra={"response_format": form}, max_tokens=30)
    assert json.loads(reply.content)["n"] == 7


@EACH_API
def test_a_whole_run(url, api, tripos):
    write_rows("sums.jsonl", sums(2))
    where = ("-m", NAME, "--base-url", url, "--api", api)
    ran = tripos("run", "sums.jsonl", "--solver", "direct", "--max-tokens", 24, "--json", *where)
    assert ran.status == 0, ran.err
    usage = ran.json["usage"]
    assert (usage["calls"], usage["unmetered_calls"], ran.json["counts"]["failed"]) == (2, 0, 0)
