"""What only the Redis broker meets: deaths, outages and strangers' records."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import redis
import rq
from rq.serializers import JSONSerializer

from tests.broker.support import collect, eventually, judge_job, judge_jobs, names, working
from tests.support.relay import Relay
from tests.support.servers import RedisServer
from tripos.broker import open_broker
from tripos.broker.base import BrokerDown
from tripos.runtime.settings import Settings
from tripos.schema.blobs import pack
from tripos.schema.errors import InputError
from tripos.schema.jobs import Blocked, Judged, Returned

pytestmark = pytest.mark.anyio

LEASE = 1


def connect(url, lease=LEASE):
    return open_broker(Settings(redis_url=url, lease_seconds=lease))


@pytest.fixture
async def broker(redis_url):
    async with connect(redis_url) as broker:
        yield broker


async def test_a_packed_response_is_queued_as_it_is_stored_and_reaches_its_judge_whole(
    broker, redis_url
):
    job = judge_job("a", "short")
    job.items.append(job.items[0].model_copy(update={"response": "√2 " * 9000}))
    job.packed[1] = pack(job.items[1].response)
    await broker.send([job])
    with redis.Redis.from_url(redis_url) as connection:
        assert len(rq.job.Job.fetch("a", connection, JSONSerializer).data) < 3000
    async with working(broker) as worker:
        await collect(broker, 1)
    assert worker.started[0].items == job.items


@pytest.fixture
def spawn(redis_url, tmp_path):
    processes = []

    def spawn(**settings):
        settings = {"redis_url": redis_url, "lease_seconds": LEASE} | settings
        env = os.environ | {f"TRIPOS_{name.upper()}": str(v) for name, v in settings.items()}
        log = tmp_path / f"{len(processes)}.log"
        with log.open("w") as output:
            script = Path(__file__).with_name("fragile_worker.py")
            # Whatever started the tests may ignore SIGHUP, which a worker would respect.
            hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
            process = subprocess.Popen(
                [sys.executable, script], env=env, stdout=output, preexec_fn=hang_up
            )
        process.started = lambda: log.read_text().split()
        processes.append(process)
        return process

    yield spawn
    for process in processes:
        process.kill()
        process.wait()


async def workers(broker):
    return (await broker.status()).workers


async def is_draining(broker):
    return any(worker.draining for worker in await workers(broker))


async def lost(broker, *jobs):
    missing = await broker.missing(jobs)
    return len(missing) == len(jobs) and missing


async def test_a_dead_workers_jobs_are_all_missing_once_its_lease_is_over(broker, spawn):
    doomed = spawn(concurrency=200, lease_seconds=3)
    jobs = [judge_job(number, "sleep 600") for number in range(200)]
    await broker.send(jobs)
    await eventually(lambda: len(doomed.started()) == 200)
    assert await broker.missing(names(jobs)) == {}
    doomed.kill()
    assert set((await eventually(lambda: lost(broker, *names(jobs)))).values()) == {"shared"}


async def test_a_job_that_is_waited_for_and_kills_its_workers_fails(broker, spawn):
    asking = asyncio.create_task(broker.ask(judge_job("a", "die"), 100))
    worker = spawn(concurrency=4)
    while not asking.done():
        if worker.poll() is not None:
            worker = spawn(concurrency=4)
        await asyncio.sleep(0.05)
    assert "died 3 times" in asking.result().error


async def test_a_job_that_is_suspected_of_killing_runs_alone(broker):
    running, beside = set(), {}

    async def handle(job):
        running.add(job.ticket.job)
        for _ in range(5):
            beside.setdefault(job.ticket.job, set()).update(running)
            await asyncio.sleep(0.02)
        running.remove(job.ticket.job)
        return Judged(judgements=[])

    await broker.send([judge_job(n, strikes=2 * (n == "e")) for n in "abcdefghij"])
    async with working(broker, slots=4, handler=handle):
        await collect(broker, 10)
    assert beside.pop("e") == {"e"}
    assert max(map(len, beside.values())) > 1


async def test_a_blocked_event_loop_is_not_taken_for_a_death(broker, spawn):
    spawn(lease_seconds=2)
    await broker.send([judge_job("a", "block 4")])
    while not await broker.receive(1, 0.2):
        assert not await broker.missing(["a"]) or await broker.receive(1, 0)


@pytest.mark.parametrize("first", [signal.SIGTERM, signal.SIGHUP])
async def test_the_first_signal_drains_and_the_second_gives_the_jobs_back(
    broker, spawn, tmp_path, first
):
    worker = spawn(health_file=tmp_path / "health", lease_seconds=30)
    await broker.send([judge_job("a", f"await {tmp_path / 'go'}"), judge_job("b", "sleep 600")])
    await eventually(lambda: len(worker.started()) == 2 and (tmp_path / "health").exists())
    worker.send_signal(first)
    await eventually(lambda: is_draining(broker))
    (tmp_path / "go").touch()
    assert names(await collect(broker, 1)) == ["a"]
    worker.terminate()
    assert worker.wait(30) == 0
    back = (await broker.receive(9, 0))[-1].result
    assert (back.ticket.job, back.outcome) == ("b", Returned(suspicion="none"))


async def test_being_killed_while_draining_is_no_strike(broker, spawn):
    worker = spawn()
    await broker.send([judge_job("a", "sleep 600")])
    await eventually(worker.started)
    worker.terminate()
    await eventually(lambda: is_draining(broker))
    worker.kill()
    assert await eventually(lambda: lost(broker, "a")) == {"a": "none"}


@pytest.mark.parametrize("empty", [False, True])
async def test_a_result_finished_during_an_outage_is_published_after_it(
    broker, redis_server, empty
):
    async with working(broker, gated=True) as worker:
        await broker.send(judge_jobs("ab"))
        await worker.has_started(2)
        redis_server.kill()
        with pytest.raises(BrokerDown, match=f"127.0.0.1:{redis_server.port}"):
            await broker.send(judge_jobs("c"))
        await broker.pace("model", 6000)
        worker.gate.set()
        worker.stop.set()
        await asyncio.sleep(0.5)
        redis_server.start(empty=empty)
        await worker.task
    assert sorted(names(await collect(broker, 2))) == ["a", "b"]
    assert (await broker.status()).queues == {"solver": 0, "judge": 0, "results": 0}


async def test_an_outage_longer_than_the_lease_reaps_no_live_job(broker, spawn, redis_server):
    worker = spawn(lease_seconds=2)
    await broker.send([judge_job("a", "sleep 600")])
    await eventually(worker.started)
    redis_server.kill()
    worker.send_signal(signal.SIGSTOP)
    await asyncio.sleep(2.5)
    redis_server.start()
    assert await broker.missing(["a"]) == {}
    worker.send_signal(signal.SIGCONT)
    await eventually(lambda: workers(broker))
    await asyncio.sleep(LEASE + 1)
    assert await broker.missing(["a"]) == {}


async def test_after_redis_is_emptied_only_the_jobs_that_no_worker_holds_are_missing(redis_server):
    async with connect(redis_server.url, 3) as broker, working(broker, slots=1, gated=True) as w:
        await broker.send(judge_jobs("ab"))
        await w.has_started(1)
        assert await broker.missing(["a", "b"]) == {}
        with redis_server.client() as client:
            client.flushall()
        assert await eventually(lambda: broker.missing(["a", "b"])) == {"b": "none"}


async def test_a_claim_whose_reply_is_lost_does_not_strand_its_job(broker, redis_server):
    with Relay(redis_server.port) as relay:
        async with connect(f"redis://127.0.0.1:{relay.port}", 30) as far, working(far) as worker:
            relay.lose_reply_with = b'{"job":"a"'
            await broker.send(judge_jobs("a"))
            assert await eventually(lambda: lost(broker, "a")) == {"a": "none"}
            await broker.send(judge_jobs("b"))
            await collect(broker, 1)
        assert relay.lose_reply_with is None
        assert names(worker.started) == ["b"]


async def test_a_small_batch_is_spread_over_the_workers(broker):
    async with (
        working(broker, slots=16, gated=True) as one,
        working(broker, slots=16, gated=True) as other,
    ):

        async def have_joined():
            return len(await workers(broker)) == 2

        await eventually(have_joined)
        await broker.send(judge_jobs(range(10)))
        await eventually(lambda: len(one.started + other.started) == 10)
    assert one.started and other.started


async def test_rq_sees_the_jobs_and_workers_and_nothing_is_left_after_them(broker, redis_server):
    with redis_server.client() as client:
        queue = rq.Queue("tripos-rules", client, serializer=JSONSerializer)
        await broker.send(judge_jobs("ab"))
        async with working(broker, slots=1, gated=True) as worker:
            await worker.has_started(1)
            info = [sys.executable, "-m", "rq.cli", "info", "--url", redis_server.url]
            shown = await asyncio.to_thread(subprocess.check_output, info, text=True)
            assert "1 executing" in shown and "1 workers" in shown
            assert [job.args[0]["ticket"]["job"] for job in queue.jobs] == ["b"]
            worker.gate.set()
            await collect(broker, 2)
        lasting = {key for key in client.keys() if client.ttl(key) < 0}  # noqa: SIM118
        assert lasting == {b"rq:queues", b"tripos:results"}
        assert not client.keys("rq:job:*") + client.keys("rq:execution*")


async def test_no_job_begins_between_rq_suspend_and_rq_resume(broker, redis_server):
    def command(word):
        subprocess.run([sys.executable, "-m", "rq.cli", word, "-u", redis_server.url], check=True)

    async with working(broker) as worker:
        await eventually(lambda: workers(broker))
        command("suspend")
        await broker.send(judge_jobs("abcdefgh"))
        await asyncio.sleep(1)
        assert (await broker.status()).suspended and not worker.started
        command("resume")
        kinds = [result.outcome.kind for result in await collect(broker, 8)]
    assert kinds.count("judged") == len(worker.started) >= 7


async def test_records_that_cannot_be_read_are_not_run_and_stop_nothing(broker, redis_server):
    with redis_server.client() as client:
        rq.Queue("tripos-rules", client).enqueue("os.getpid")
        await broker.send(judge_jobs("ab"))
        client.hset("rq:job:a", "data", "from another version")
        client.xadd("tripos:results", {"result": "{}"})
    async with working(broker, slots=1) as worker:
        first, second = await collect(broker, 2)
    assert "same version" in first.outcome.error
    assert names(worker.started) == names([second]) == ["b"]


async def test_a_result_that_is_not_json_fails_its_job_alone(broker):
    async def handle(job):
        return Blocked.model_construct(reason="\ud800")

    await broker.send(judge_jobs("a"))
    async with working(broker, handler=handle):
        assert (await collect(broker, 1))[0].outcome.kind == "failed"


async def test_a_wrong_password_stops_a_worker_and_is_not_shown(tmp_path):
    with RedisServer(tmp_path / "redis", password="right") as server:
        async with connect(server.url.replace("right", "hunter2")) as broker:
            with pytest.raises(BrokerDown, match="password") as raised:
                async with working(broker) as worker:
                    await worker.task
    assert "hunter2" not in str(raised.value)


async def test_a_user_with_only_the_documented_rights_can_work(redis_server):
    manual = (Path(__file__).parents[2] / "docs/team.md").read_text()
    [rights] = re.findall(r"^ACL SETUSER .*", manual, re.MULTILINE)
    with redis_server.client() as client:
        client.execute_command(*rights.split())
        url = redis_server.url.replace("//", "//tripos:PASSWORD@")
        async with connect(url) as broker:
            await broker.send(judge_jobs("abc"))
            assert await broker.withdraw(["c"]) == {"c"}
            assert await broker.missing(["a", "c"]) == {"c": "none"}
            await broker.forget(["b"])
            await broker.pace("model", 6000)
            async with working(broker):
                assert names(await collect(broker, 1)) == ["a"]
                assert await broker.ask(judge_job("q", strikes=2), 30) == Judged(judgements=[])
                assert len(await workers(broker)) == 1
                await broker.abort(["run"])
        assert client.acl_log() == []
    with redis.Redis.from_url(url) as limited, pytest.raises(redis.exceptions.NoPermissionError):
        limited.info()


async def test_a_user_without_a_right_that_is_needed_stops_a_worker_and_is_told_which(redis_server):
    with redis_server.client() as client:
        client.execute_command("ACL SETUSER tripos on >PASSWORD ~* +@all -@scripting")
    async with connect(redis_server.url.replace("//", "//tripos:PASSWORD@")) as broker:
        with pytest.raises(BrokerDown, match="no permissions to run the 'script"):
            async with working(broker) as worker:
                await worker.task


@pytest.mark.parametrize("url", ["127.0.0.1:6379", "redis://:hunter2/x@127.0.0.1:1"])
async def test_a_malformed_url_is_named_and_not_shown(url):
    with pytest.raises(InputError, match="TRIPOS_REDIS_URL") as raised:
        async with connect(url):
            pass
    assert "hunter2" not in str(raised.value)
