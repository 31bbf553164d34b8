"""What both brokers must do."""

import asyncio
import base64
import itertools
import random
import time
from contextlib import suppress

import pytest

from tests.broker.support import (
    collect,
    eventually,
    judge_job,
    judge_jobs,
    names,
    solve_job,
    working,
)
from tripos.broker import open_broker, progress
from tripos.broker.base import GROUP_BYTES, is_full
from tripos.runtime.settings import Settings
from tripos.schema.blobs import unpack
from tripos.schema.jobs import Blocked, Failed, Judged, Returned
from tripos.schema.message import Message
from tripos.schema.usage import Usage

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["memory", "redis"])
async def broker(request):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    async with open_broker(Settings(redis_url=url)) as broker:
        assert broker.shared == (url is not None)
        yield broker


async def test_a_job_reaches_only_its_role_and_its_result_comes_back_whole(broker):
    outcome = Blocked(reason="∞")
    seen = []

    async def solve(job):
        seen.append(job)
        return outcome

    await broker.send([judge_job("j"), solve_job("s")])
    async with working(broker, role="solver", handler=solve):
        [result] = await collect(broker, 1)
        # A worker that is stopped just as it delivers may deliver twice.
        assert (await broker.status()).queues == {"solver": 0, "judge": 1, "results": 0}
    assert seen == [solve_job("s")]
    assert (result.ticket, result.outcome) == (seen[0].ticket, outcome)


async def test_jobs_go_in_order_and_urgent_ones_first(broker):
    await broker.send(judge_jobs("ab"))
    await broker.send(judge_jobs("cd"), urgent=True)
    async with working(broker, slots=1):
        assert names(await collect(broker, 4)) == list("cdab")


async def test_sending_again_does_not_double_a_job(broker):
    async with working(broker, slots=1, gated=True) as worker:
        await broker.send(judge_jobs("aab"))
        await worker.has_started(1)
        await broker.send(judge_jobs("abc"))
        assert (await broker.status()).queues["judge"] == 2
        worker.gate.set()
        assert names(await collect(broker, 3)) == list("abc")


async def test_results_come_again_until_acknowledged(broker):
    async with working(broker, slots=1):
        await broker.send(judge_jobs("abc"))
        await eventually(lambda: has_results(broker, 3))
    first = await broker.receive(2, 0)
    assert await broker.receive(2, 0) == first
    await broker.acknowledge(first)
    await broker.acknowledge(first)
    assert names(delivery.result for delivery in await broker.receive(9, 0)) == ["c"]


async def test_long_results_come_in_groups_of_limited_size_and_in_order(broker):
    text = base64.b64encode(random.Random(0).randbytes(GROUP_BYTES // 48)).decode()
    messages = [Message.of("assistant", "", reasoning=text)]

    async def solve(job):
        progress.record_step({"reply": {"reasoning": text}}, Usage())
        return Failed(error="It is long.", messages=messages)

    async with working(broker, role="solver", slots=50, handler=solve):
        await broker.send([solve_job(str(number)) for number in range(50)])
        kinds, groups = [], []
        await eventually(lambda: has_results(broker, 100 if broker.shared else 50))
        while len(kinds) < 100:
            groups.append(await broker.receive(500, 1))
            await broker.acknowledge(groups[-1])
            kinds += [(each.result.ticket.job, each.result.outcome.kind) for each in groups[-1]]
    assert is_full(groups[0], 500) and max(map(len, groups)) < 50
    for job in map(str, range(50)):
        assert [kind for its, kind in kinds if its == job] == ["progress", "failed"]


async def has_results(broker, count):
    return (await broker.status()).queues["results"] == count


async def test_calls_with_nothing_do_nothing(broker):
    await broker.send([])
    await broker.acknowledge([])
    assert (await broker.withdraw([]), await broker.missing([])) == (set(), {})
    assert await broker.receive(1, 0) == await broker.receive(1, 0.0001) == []


async def test_only_unstarted_jobs_are_withdrawn_and_only_lost_ones_are_missing(broker):
    await broker.send(judge_jobs("abc"))
    async with working(broker, slots=1, gated=True) as worker:
        await worker.has_started(1)
        assert await broker.withdraw(list("abz")) == {"b"}
        assert await broker.missing(list("abcz")) == {"b": "none", "z": "none"}
        worker.gate.set()
        assert names(await collect(broker, 2)) == ["a", "c"]


async def test_a_job_that_has_ended_is_never_missing_before_its_result_is_there(broker):
    waiting = {str(number) for number in range(300)}
    await broker.send(judge_jobs(waiting))
    async with working(broker, slots=7):
        while waiting:
            missing = await broker.missing(waiting)
            ended = set(names(each.result for each in await broker.receive(300, 1)))
            assert missing.keys() <= ended
            waiting -= ended
            await asyncio.sleep(0)


async def test_one_worker_holds_200_jobs_and_no_more(broker):
    await broker.send(judge_jobs(range(250)))
    async with working(broker, slots=200, gated=True) as worker:

        async def is_full():
            return [each.busy for each in (await broker.status()).workers] == [200]

        await eventually(is_full)
        assert len(worker.started) == 200
        worker.gate.set()
        assert len(set(names(await collect(broker, 250)))) == 250
    assert len(worker.started) == 250


async def test_stopping_finishes_the_jobs_in_hand_and_takes_no_more(broker):
    async with working(broker, gated=True) as worker:
        await broker.send(judge_jobs("ab"))
        await worker.has_started(2)
        worker.stop.set()

        async def is_draining():
            return (await broker.status()).slots("judge") == 0

        await eventually(is_draining)
        await broker.send(judge_jobs("c"))
        worker.gate.set()
        await worker.task
    assert (await broker.status()).workers == []
    kinds = {d.result.ticket.job: d.result.outcome.kind for d in await broker.receive(9, 0)}
    if await broker.withdraw(["c"]):
        kinds["c"] = "returned"
    assert kinds == {"a": "judged", "b": "judged", "c": "returned"}


async def test_steps_arrive_before_the_next_call_and_an_abandoned_job_comes_back(broker):
    paid = []

    async def chat(job):
        for step in ("one", "two"):
            await progress.steps_stored()
            paid.append(step)
            progress.record_step(step, Usage(calls=1))
        await asyncio.Event().wait()

    await broker.send([solve_job("s")])
    async with working(broker, role="solver", handler=chat):
        [first] = await collect(broker, 1)
        await eventually(lambda: len(paid) == 2)
    *steps, last = [first, *(each.result for each in await broker.receive(9, 0))]
    made = {
        (r.outcome.first, *map(unpack, r.outcome.packed().blobs), r.outcome.usage.calls)
        for r in steps
    }
    assert made == {(0, "one", 1), (1, "two", 2)}
    assert last.outcome == Returned(suspicion="none")


async def test_each_model_has_its_own_slots(broker):
    await broker.send([solve_job(f"{m}{n}", model=m * 2 + "/:, é") for m in "ab" for n in range(5)])
    async with working(broker, role="solver", slots=2, gated=True) as worker:
        await worker.has_started(4)
        assert sorted(names(worker.started)) == ["a0", "a1", "b0", "b1"]
        worker.gate.set()
        await collect(broker, 10)


async def test_a_worker_takes_only_the_models_that_are_its_own(broker):
    async with (
        working(broker, role="solver", name="gpu", only=["ours"]) as gpu,
        working(broker, role="solver", name="listed", models=["x"], any_model=False) as listed,
        working(broker, role="solver", name="any") as general,
    ):
        await eventually(lambda: has_workers(broker, 3))
        await asyncio.sleep(0.6)  # They learn of each other at their next heartbeats.
        await broker.send([solve_job(f"{m}{n}", m) for m in ("ours", "x", "y") for n in range(6)])
        await collect(broker, 18)
    taken = [{job.model for job in worker.started} for worker in (gpu, listed, general)]
    assert taken == [{"ours"}, {"x"}, {"y"}]


async def has_workers(broker, count):
    return len((await broker.status()).workers) == count


async def test_aborting_a_run_frees_its_slots_and_gives_no_result(broker):
    await broker.send(judge_jobs("abc"))
    async with working(broker, slots=2, gated=True) as worker:
        await worker.has_started(2)
        await broker.abort(["run"])
        await broker.send([judge_job("d", run="another")])
        await worker.has_started(3)
        worker.gate.set()
        assert names(await collect(broker, 1)) == names(worker.started[2:]) == ["d"]


async def test_a_handler_that_swallows_a_cancellation_is_still_ended(broker):
    began = asyncio.Event()

    async def stubborn(job):
        began.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    await broker.send(judge_jobs("a"))
    async with working(broker, handler=stubborn):
        await began.wait()
        await broker.abort(["a"])
        await eventually(lambda: broker.missing(["a"]))
    assert await broker.receive(1, 0) == []


@pytest.mark.parametrize("kind", [ValueError, asyncio.CancelledError, SystemExit])
async def test_a_handler_that_raises_fails_its_job_alone_and_leaks_no_key(broker, kind):
    async def handle(job):
        if job.ticket.job == "a":
            raise kind("refused sk-0123456789abcdef")
        return Judged(judgements=[])

    await broker.send(judge_jobs("ab"))
    async with working(broker, slots=1, handler=handle):
        first, second = await collect(broker, 2)
    assert first.outcome == Failed(error=f"{kind.__name__}: refused [redacted]")
    assert second.outcome.kind == "judged"


async def test_asking_goes_ahead_of_batch_work_and_past_the_results(broker):
    await broker.send(judge_jobs("abc"))
    async with working(broker, slots=1, gated=True) as worker:
        await worker.has_started(1)
        asking = asyncio.create_task(broker.ask(judge_job("q"), 30))

        async def is_queued():
            return not await broker.missing(["q"])

        await eventually(is_queued)
        worker.gate.set()
        assert await asking == Judged(judgements=[])
        assert names(await collect(broker, 3)) == list("abc")
    assert names(worker.started) == list("aqbc")


async def test_many_can_ask_at_once(broker):
    async def echo(job):
        await everyone.wait()
        return Failed(error=job.ticket.job)

    everyone = asyncio.Barrier(150)
    async with working(broker, slots=150, handler=echo):
        outcomes = await asyncio.gather(*(broker.ask(job, 60) for job in judge_jobs(range(150))))
    assert [outcome.error for outcome in outcomes] == [str(number) for number in range(150)]


async def test_an_ask_that_times_out_leaves_nothing_behind(broker):
    with pytest.raises(TimeoutError):
        await broker.ask(judge_job("unheard"), 0.5)
    async with working(broker, gated=True) as worker:
        with pytest.raises(TimeoutError):
            await broker.ask(judge_job("late"), 1)
        worker.gate.set()
        worker.stop.set()
        await worker.task
    assert "unheard" not in names(worker.started)
    assert (await broker.status()).queues == {"solver": 0, "judge": 0, "results": 0}


async def test_pacing_spaces_the_requests_of_one_key(broker):
    async def request():
        await broker.pace("model", 1200)
        return time.monotonic() - start

    await broker.pace("another model", 0.001)
    start = time.monotonic()
    times = sorted(await asyncio.gather(*(request() for _ in range(6))))
    assert all(at >= 0.05 * turn - 0.005 for at, turn in zip(times, itertools.count()))


async def test_code_that_was_run_is_stored_with_the_next_reply(broker):
    async def chat(job):
        progress.record_step("reply", Usage(calls=1))
        await progress.steps_stored()
        progress.record_step("output", Usage(executions=1))
        await progress.steps_stored()
        progress.record_step("next reply", Usage(calls=1))
        await asyncio.Event().wait()

    await broker.send([solve_job("s")])
    async with working(broker, role="solver", handler=chat):
        results = await collect(broker, 2)
    stored = [list(map(unpack, result.outcome.packed().blobs)) for result in results]
    assert stored == [["reply"], ["output", "next reply"]]
