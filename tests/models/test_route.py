import asyncio
import sys
import time

import pytest

from tests.models.calling import asking, call, models_at
from tests.support.scripted_model import DROP, HANG, Reply, ScriptedModel, error, in_order, says
from tripos.broker import open_broker
from tripos.models import Endpoints, ModelError, Models, ModelUnavailable
from tripos.models.throttle import Throttle
from tripos.runtime.settings import Settings

pytestmark = pytest.mark.anyio


def many(models, count):
    calls = (models.complete("m", asking(str(number))) for number in range(count))
    return asyncio.gather(*calls, return_exceptions=True)


@pytest.mark.parametrize("fault", [*map(error, (408, 429, 500, 502, 503, 529)), DROP])
async def test_a_passing_fault_is_retried(server, fault):
    server.script = in_order(fault, fault, "5")
    assert (await call(server)).content == "5"
    assert server.calls == 3


async def test_a_call_that_hangs_is_retried(server):
    server.script = in_order(HANG, "5")
    assert (await call(server, timeout=0.5)).content == "5"


async def test_retry_after_is_honoured(server):
    server.script = in_order(error(429, retry_after=0.4), "5")
    await call(server)
    assert server.log[1].at - server.log[0].at >= 0.4


@pytest.mark.parametrize(("status", "words"), [(429, "limiting"), (500, "failing"), (403, "key")])
async def test_a_server_that_stays_down_blocks_after_a_bounded_number_of_calls(
    server, status, words
):
    server.script = in_order(error(status))
    async with models_at(server) as models:
        results = await many(models, 20)
    assert all(type(r) is ModelUnavailable and words in str(r) for r in results)
    assert server.calls <= 20 * 4


async def test_slow_errors_block_without_every_waiting_call_having_its_tries(server):
    server.script = in_order(Reply(error(503).body, 503, delay=0.05))
    async with models_at(server, errors=0.5) as models:
        results = await many(models, 200)
    assert {type(result) for result in results} == {ModelUnavailable}
    assert server.calls < 200 * 3


async def test_nobody_listening_blocks_and_the_same_client_goes_on_later():
    with ScriptedModel(lambda call: "5") as server:
        pass
    async with models_at(server) as models:
        with pytest.raises(ModelUnavailable, match=r"'m' cannot be reached \(Connection refused\)"):
            await models.complete("m", asking())
        with server:
            assert (await models.complete("m", asking())).content == "5"


async def test_a_restart_of_the_server_is_waited_out():
    server = ScriptedModel(lambda call: "5")
    with server:
        models = models_at(server, errors=60)
        await models.complete("m", asking())
    async with models:
        waiting = asyncio.create_task(models.complete("m", asking()))
        await asyncio.sleep(0.2)
        with server:
            assert (await waiting).content == "5"


@pytest.mark.parametrize("status", [500, 403])
async def test_one_request_that_the_server_chokes_on_fails_alone(server, status):
    server.script = lambda call: error(status) if call.problem == "3" else "5"
    async with models_at(server) as models:
        results = await many(models, 8)
        assert type(results.pop(3)) is ModelError
        assert [result.content for result in results] == ["5"] * 7
    with pytest.raises(ModelError, match="answers other requests"):
        await call(server, asking("3"))


async def test_calls_that_wait_end_when_the_run_is_blocked_but_those_in_flight_do_not(server):
    slow = Reply(says("paid for").body, delay=0.5)
    denied = Reply(error(401).body, 401, delay=0.2)
    server.script = lambda call: [slow, error(429, retry_after=100), denied][int(call.problem)]
    async with asyncio.timeout(50), models_at(server) as models:
        paid, waiting, refused = await many(models, 3)
    assert paid.content == "paid for"
    assert "refused the key" in str(waiting) and "refused the key" in str(refused)


async def test_concurrency_falls_to_what_the_server_takes_and_recovers(server):
    server.delay = 0.02
    server.script = lambda call: error(429) if server.in_flight >= 4 else "5"
    async with models_at(server, throttling=60) as models:
        assert [reply.content for reply in await many(models, 100)] == ["5"] * 100
        assert server.calls < 100 + 100 + 100  # the answers, the first burst, and few more
        server.script, server.peak = (lambda call: "5"), 0
        await many(models, 200)
        server.delay = 0.3
        await many(models, 30)
    assert server.peak >= 20


async def test_a_tight_rate_limit_is_neither_hammered_nor_fatal(server):
    opens = [0.0]

    def one_in_a_while(call):
        if call.at < opens[0]:
            return error(429)
        opens[0] = call.at + 0.04
        return "5"

    server.script = one_in_a_while
    async with models_at(server, first_wait=0.04, longest_wait=0.04, throttling=60) as models:
        assert [reply.content for reply in await many(models, 40)] == ["5"] * 40
    assert server.calls < 40 * 8


async def test_a_burst_of_errors_lowers_the_limit_once():
    throttle = Throttle()
    stamps = [await throttle.enter() for _ in range(16)]
    for stamp in stamps:
        throttle.narrow(stamp, 0.5)
        throttle.leave()
    waiting = [asyncio.create_task(throttle.enter()) for _ in range(10)]
    await asyncio.sleep(0)
    assert (throttle.limit, throttle.in_flight) == (8, 8)
    for task in waiting:
        task.cancel()
    ended = await asyncio.gather(*waiting, return_exceptions=True)
    assert throttle.in_flight == sum(isinstance(end, int) for end in ended)


async def test_a_limit_by_the_minute_holds_across_workers(server, redis_url):
    settings = Settings(redis_url=redis_url, requests_per_minute=1200)
    async with (
        open_broker(settings) as one,
        open_broker(settings) as other,
        models_at(server, broker=one, settings=settings) as first,
        models_at(server, broker=other, settings=settings) as second,
    ):
        started = time.monotonic()
        await asyncio.gather(many(first, 6), many(second, 6))
    assert server.calls == 12
    assert server.log[-1].at - started >= 11 * 0.05 * 0.95


async def test_a_limit_by_the_minute_holds_with_no_broker_and_counts_retries(server):
    server.script = in_order(error(500), error(500), "5")
    async with models_at(server, settings=Settings(requests_per_minute=600)) as models:
        started = time.monotonic()
        await models.complete("m", asking())
    assert server.log[2].at - started >= 0.19


async def test_no_endpoint_blocks_without_calling_anyone():
    async with Models(Endpoints(), Settings()) as models:
        with pytest.raises(ModelUnavailable, match="OPENAI_BASE_URL"):
            await models.complete("m", asking())


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
async def test_a_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    with ScriptedModel(host="127.0.0.2") as behind:
        await call(behind)
    assert (server.log[0].path, behind.calls) == (f"{behind.url}/chat/completions", 0)
