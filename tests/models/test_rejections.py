"""A rejection in words that nobody knows: of one problem, or of the run."""

import asyncio
from dataclasses import replace

import pytest

from tests.models.calling import asking, call, models_at
from tests.support.scripted_model import Reply, error, in_order, says
from tripos.models import Completion, ContextOverflow, ModelError, ModelUnavailable
from tripos.schema.settings import Sampling

pytestmark = pytest.mark.anyio

NO = error(400, "The moon is in the wrong house.")
FILTER = error(400, "Blocked.", code="content_filter")


def rejecting(problems, reply=NO, others="5"):
    return lambda call: reply if call.problem in problems else others


async def one_by_one(models, problems, **options):
    calls = (models.complete("m", asking(problem), **options) for problem in problems)
    return [type((await asyncio.gather(each, return_exceptions=True))[0]) for each in calls]


async def test_a_rejection_by_chance_is_retried(server):
    server.script = in_order(NO, "5")
    assert (await call(server)).content == "5"
    assert server.log[0].body == server.log[1].body


async def test_a_rejection_of_every_request_pauses_before_any_attempt_fails(server):
    server.script = in_order(NO)
    async with models_at(server) as models:
        assert await one_by_one(models, "ab") == [ModelUnavailable] * 2


async def test_a_rejection_of_every_later_turn_pauses_though_first_turns_are_answered(server):
    server.script = lambda call: NO if call.turn else "5"
    with pytest.raises(ModelUnavailable, match="wrong house"):
        await call(server, [*asking(), (await call(server)).as_input(), *asking()])


@pytest.mark.parametrize(("reply", "failing"), [(NO, 2), (FILTER, 7)])
async def test_a_rejection_of_several_problems_in_a_row_pauses(server, reply, failing):
    server.script = rejecting("abcdefgh", reply)
    async with models_at(server) as models:
        ended = await one_by_one(models, "abcdefgh"[: failing + 1])
    assert ended == [ModelError] * failing + [ModelUnavailable]


async def test_the_repeats_of_one_problem_are_not_several_problems(server):
    server.script = rejecting("a")
    async with models_at(server) as models:
        assert await one_by_one(models, "aaaaa") == [ModelError] * 5


async def test_rare_rejections_are_not_in_a_row_for_coming_back_first(server):
    server.script = rejecting("aceg", others=replace(says("5"), delay=0.2))
    async with models_at(server) as models:
        calls = (models.complete("m", asking(problem)) for problem in "abcdefgh")
        ended = await asyncio.gather(*calls, return_exceptions=True)
    assert list(map(type, ended)) == [ModelError, Completion] * 4


async def test_one_runs_settings_do_not_pause_another_run(server):
    server.script = lambda call: NO if "top_p" in call.body else "5"
    async with models_at(server, longest_wait=60) as models:
        assert await one_by_one(models, "a", sampling=Sampling(top_p=0.5)) == [ModelUnavailable]
        assert await one_by_one(models, "a") == [Completion]


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "This model's maximum prompt length is 8 but the request contains 9 tokens."),
        error(400, "Input is too long for requested model."),
        error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        error(400, "Please reduce the length of the messages or completion."),
        error(400, "Prompt contains 9 tokens, too large for model with 8 maximum context length"),
        error(400, "The input (9 tokens) is longer than the model's context length (8 tokens)."),
        error(400, "Range of input length should be [1, 8]"),
        error(500, "the request exceeds the available context size"),
        Reply({"error": {"message": "Failed", "metadata": {"raw": "prompt is too long"}}}, 400),
        Reply({"error": {"code": "context_length_exceeded"}, "status": "failed", "output": []}),
    ],
)
async def test_wordings_of_a_full_context(server, reply):
    server.script = in_order(reply)
    with pytest.raises(ContextOverflow):
        await call(server)


@pytest.mark.parametrize(
    "reply",
    [
        error(500, "Context size has been exceeded."),
        error(504, "upstream: context deadline exceeded"),
        error(413, "Input tokens exceed the limit of tokens per minute."),
        error(429, "Request too large for m on tokens per min"),
        error(400, "The prompt is too long for your plan."),
        Reply({"detail": [{"msg": "extra field"}]}, 422),
    ],
)
async def test_what_only_resembles_a_full_context_is_never_scored(server, reply):
    server.script = rejecting(["2 + 3?"], reply)
    with pytest.raises(ModelError) as raised:
        await call(server)
    assert type(raised.value) is ModelError


async def test_the_error_that_a_gateway_wraps_is_shown(server):
    raw = '[{"error": {"message": "Unknown name \\"frobnicate\\"."}}]'
    wrapped = {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}
    server.script = in_order(Reply({"error": wrapped}, 400))
    with pytest.raises(ModelError, match='Provider returned error: Unknown name "frobnicate"'):
        await call(server)
