"""No reply is paid for twice, and none is paid for that nobody wants."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections import Counter

import httpx
import pytest

from tests.judge.proofs import juror, recorded
from tests.support.cluster import open_cluster, sums
from tests.support.scripted_model import HANG, ScriptedModel, adds_up
from tests.support.servers import until

CHATS, CALLS = 16, 6


def hangs_at(turn):
    return lambda call: HANG if call.turn == turn else talks(call)


def talks(call):
    return f"Step {call.turn}." if call.turn < CALLS - 1 else adds_up(call)


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    settings = {"solvers": "long=tests.faults.solvers:six_calls", "concurrency": CHATS}
    with open_cluster(tmp_path_factory.mktemp("once"), lease_seconds=2, **settings) as cluster:
        cluster.deploy()
        yield cluster


@pytest.fixture
def cluster(deployed):
    deployed.model.calls = deployed.model.peak = deployed.model.delay = 0
    return deployed


@pytest.mark.parametrize("signals", [["SIGKILL"], ["SIGTERM", "SIGINT"]], ids=" then ".join)
def test_a_worker_that_is_stopped_in_mid_chat_costs_only_its_open_calls(cluster, signals):
    model, [solver] = cluster.model, cluster.of("solver")
    model.script = hangs_at(4)
    run = cluster.submit(sums(CHATS), solver="long")
    until(lambda: model.in_flight == CHATS)
    for name in signals:
        solver.signal(getattr(signal, name))
    solver.process.wait(60)
    until(lambda: cluster.client.summary(run).usage.calls == 4 * CHATS)
    model.script = talks
    solver.start()
    summary = cluster.client.wait(run)
    assert (summary.counts.correct, summary.usage.calls) == (11, CALLS * CHATS)
    assert model.calls == (CALLS + 1) * CHATS


def test_a_frozen_worker_keeps_the_chats_that_nobody_has_begun_again(cluster):
    model, [solver] = cluster.model, cluster.of("solver")
    model.script, model.delay = talks, 1
    run = cluster.submit(sums(CHATS // 2), solver="long")
    until(lambda: model.in_flight == CHATS // 2)
    solver.signal(signal.SIGSTOP)
    until(lambda: cluster.client.status().queues["solver"])  # They have been given up.
    solver.signal(signal.SIGCONT)
    assert cluster.client.wait(run).usage.calls == model.calls == CALLS * CHATS // 2


def test_deleting_a_run_ends_its_hung_calls_and_frees_their_slots(cluster):
    model = cluster.model
    model.script = hangs_at(0)
    run = cluster.submit(sums(100), solver="direct")
    until(lambda: model.in_flight == CHATS)
    cluster.client.delete(run)
    until(lambda: model.in_flight == 0)
    model.script = adds_up
    assert cluster.client.wait(cluster.submit(sums(3), solver="direct")).counts.correct == 2
    assert model.calls == CHATS + 3


def test_an_abandoned_request_to_grade_ends_its_calls_and_never_held_up_the_rules(cluster):
    model, [api] = cluster.model, cluster.of("api")
    model.script = hangs_at(0)
    items = [{"answer": "1", "response": f"It is {number}."} for number in range(300)]
    body = json.dumps({"items": items, "judge": "llm", "judge_model": "scripted"}).encode()
    with socket.create_connection(("127.0.0.1", httpx.URL(api.url).port)) as client:
        head = "POST /v1/grade HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        until(lambda: model.in_flight)
        [verdict] = cluster.client.grade([{"answer": "2", "response": r"\boxed{2}"}])
        assert verdict.verdict == "correct"
    until(lambda: model.in_flight == 0 and not any(w.busy for w in cluster.client.status().workers))
    assert model.calls <= CHATS
    assert cluster.client.status().queues["judge"] == 0


def test_killing_a_local_run_costs_only_its_open_calls(tmp_path):
    (tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, sums(CHATS))))
    with ScriptedModel(hangs_at(4)) as model:
        command = [sys.executable, "-m", "tripos.cli", "run", "sums.jsonl", "--json", "-m", "m"]
        command += ["--base-url", model.url, "--sandbox", "local"]
        command += ["--solver", "tests.faults.solvers:six_calls"]
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": os.getcwd()}}
        with subprocess.Popen(command, **options) as first:
            try:
                until(lambda: model.in_flight == CHATS)
            finally:
                first.kill()
        model.script = talks
        summary = json.loads(subprocess.check_output(command, timeout=120, **options))
    assert (summary["counts"]["correct"], summary["usage"]["calls"]) == (11, CALLS * CHATS)
    assert Counter(call.turn for call in model.log) == {
        n: CHATS * (1 + (n == 4)) for n in range(CALLS)
    }


def test_a_jurys_controls_marks_and_cost_come_through_redis(cluster):
    cluster.model.script = juror
    request = {"problems": recorded("a=7 b=5", "a=1 b=1"), "solver": "recorded"}
    submission = cluster.client.submit({**request, "judge_model": ["a", "b"]})
    summary = cluster.client.wait(submission.summary.id)
    assert summary.accuracy == pytest.approx(0.5)
    assert summary.judge_usage.calls == cluster.model.calls == 2 * (5 + 2)
    assert [each.counts for each in summary.judge_controls.each] == [True, True]
