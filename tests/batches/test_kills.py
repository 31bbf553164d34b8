"""Real processes are killed while a batch is submitted or waited for."""

import signal
import threading

import pytest

from tests.support.cluster import open_cluster
from tests.support.servers import until
from tests.support.terminal import Process, sums, write_rows


@pytest.fixture
def tripos(tmp_path, provider):
    write_rows(tmp_path / "sums.jsonl", sums(8))

    def start(*arguments, api="chat"):
        flags = ["--base-url", provider.url, "--api", api, "--batch", "--json"]
        return Process(tmp_path, *arguments, *flags)

    return start


RUN = ["run", "sums.jsonl", "-m", "m", "--solver", "direct"]


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_a_laptop_that_is_killed_never_submits_twice(tripos, provider, api):
    provider.holds, killed = True, threading.Event()
    provider.on_create = lambda batch: killed.wait(100) and None
    with tripos(*RUN, api=api) as before_it_has_the_id:
        until(lambda: provider.batches, 100)
        before_it_has_the_id.signal(signal.SIGKILL)
    killed.set()
    with tripos(*RUN, api=api) as waiting:
        waiting.says("8 calls have been waiting in 1 batch")
        waiting.signal(signal.SIGKILL)
    provider.holds = False
    with tripos(*RUN, api=api) as collecting:
        result = collecting.result()
    assert (result.status, result.json["counts"]["correct"]) == (0, 8)
    assert (provider.sizes, provider.leftovers, provider.direct) == ([8], [], [])


def test_ctrl_c_leaves_the_batch_running_and_cancel_stops_it(tripos, provider):
    provider.holds, provider.done_by_then = True, 3
    with tripos(*RUN) as running:
        until(lambda: provider.batches and provider.batches[0].polls, 100)
        running.signal()
        assert "Resume the run to collect" in running.result().err
    assert not provider.batches[0].was_cancelled
    with tripos("cancel", "sums") as cancelling:
        summary = cancelling.result().json
    assert (summary["status"], summary["counts"]["correct"]) == ("cancelled", 3)
    assert not provider.leftovers


def test_a_deployment_loses_its_worker_and_then_its_api(tmp_path, provider):
    provider.holds, killed = True, threading.Event()
    provider.on_create = lambda batch: killed.wait(100) and None
    with open_cluster(tmp_path, lease_seconds=3, batch=True) as cluster:
        cluster.model = provider
        cluster.deploy()
        run = cluster.submit(sums(8), solver="direct")
        until(lambda: provider.batches, 100)
        for role in ("solver", "api"):
            [service] = cluster.of(role)
            service.kill()
            killed.set()
            service.start()
            cluster.await_ready(service)
            until(lambda polls=provider.batches[0].polls: provider.batches[0].polls > polls, 100)
        provider.holds = False
        assert cluster.await_done(run, 8).counts.correct == 8
    assert (provider.sizes, provider.leftovers, provider.direct) == ([8], [], [])
