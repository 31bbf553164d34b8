"""Real processes, stopped as a terminal or a scheduler stops them."""

import dataclasses
import json
import os
import pty
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.scripted_model import HANG, adds_up, says
from tests.support.servers import until
from tests.support.terminal import Process, sums, write_rows
from tripos.client import Client
from tripos.local.client import LocalClient

RUN = ("run", "sums.jsonl", "--concurrency", 2, "--json")


@pytest.fixture(autouse=True)
def problems(tripos):
    write_rows("sums.jsonl", sums(8))


@pytest.fixture
def gate(model):
    """The model answers no call until this is set."""
    gate = threading.Event()
    model.script = lambda call: gate.wait(120) and adds_up(call)
    yield gate
    gate.set()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_first_signal_lets_the_chats_in_flight_finish(tripos, model, gate, number):
    with Process(".", *RUN) as process:
        until(lambda: model.calls)
        process.says("0/8 done")
        assert tripos("tabulate", "Results/sums", "--json").json["status"] == "running"
        process.signal(number)
        until(lambda: tripos("tabulate", "sums", "--json").json["status"] == "paused")
        gate.set()
        stopped = process.result()
    assert (stopped.status, stopped.json["status"]) == (1, "paused")
    assert 0 < len(model.chats) < 8
    assert stopped.json["usage"]["calls"] == model.calls == 3 * len(model.chats)

    resumed = tripos(*RUN)
    assert (resumed.status, resumed.json["counts"]["correct"], model.calls) == (0, 8, 24)


def test_closing_the_terminal_keeps_the_chats_in_flight(tripos, model, gate):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tripos.cli", *map(str, RUN)]
    with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(theirs)) as process:
        try:
            os.close(theirs)
            shown = b""
            while b"0/8 done" not in shown:
                shown += os.read(ours, 4096)
            until(lambda: model.calls)
            os.close(ours)
            until(lambda: tripos("tabulate", "sums", "--json").json["status"] == "paused")
            process.send_signal(signal.SIGHUP)  # As the shell would, after the terminal.
            gate.set()
            assert process.wait(120) == 1
        finally:
            process.kill()
    stored = json.loads(Path("Results/sums/summary.json").read_text())
    assert stored["usage"]["calls"] == model.calls == 3 * stored["counts"]["correct"] > 0


def test_under_nohup_a_run_goes_on(tripos, model, gate):
    earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with Process(".", *RUN) as process:
        signal.signal(signal.SIGHUP, earlier)
        process.says("0/8 done")
        process.signal(signal.SIGHUP)
        gate.set()
        assert process.result().json["counts"]["correct"] == 8


def test_the_second_stops_at_once(tripos, model):
    model.script = lambda call: adds_up(call) if "0 +" in call.problem else HANG
    with Process(".", *RUN) as process:
        until(lambda: model.in_flight == 2)
        process.signal()
        until(lambda: tripos("tabulate", "sums", "--json").json["status"] == "paused")
        process.signal()
        stopped = process.result()
    assert (stopped.status, stopped.json["counts"]["failed"]) == (1, 0)
    assert "Traceback" not in stopped.err

    model.script = adds_up
    assert tripos(*RUN).json["counts"]["correct"] == 8
    assert model.chats["What is 0 + 100?"] == 1


def test_runs_at_once_in_one_folder_each_do_their_own_work(tripos, model):
    model.delay = 0.1
    rows = "".join(json.dumps(row) + "\n" for row in sums(5)).encode()
    with (
        Process(".", *RUN, "-m", "one") as one,
        Process(".", *RUN, "-m", "one") as same,
        Process(".", "run", "-", "-m", "two", "--json", stdin=rows) as two,
    ):
        results = [process.result() for process in (one, same, two)]
    assert [result.status for result in results] == [0, 0, 0], results
    assert [result.json["counts"]["correct"] for result in results] == [8, 8, 5]
    assert results[0].json["id"] == results[1].json["id"]
    assert model.calls == 3 * (8 + 5)


@pytest.mark.parametrize("woken", ["meanwhile", "afterwards"])
def test_a_run_beside_a_suspended_one_takes_over_and_the_first_pays_for_no_more(model, woken):
    def script(call):
        if call.headers["authorization"].endswith("first"):
            firsts.append(call)
        return dataclasses.replace(says(r"\boxed{100}"), delay=0.5)

    def suspended():
        """Stopped at a moment when it does not hold the database's lock."""
        first.signal(signal.SIGSTOP)
        until(lambda: psutil.Process(first.popen.pid).status() == psutil.STATUS_STOPPED)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database, 0)) as db:
            return db.execute("BEGIN IMMEDIATE")
        first.signal(signal.SIGCONT)

    model.script, firsts, database = script, [], "Results/tripos.db"
    command = (*RUN, "--solver", "direct", "--repeat", 3)
    env = {"TRIPOS_LEASE_SECONDS": "2" if woken == "afterwards" else "120"}
    with Process(".", *command, env=env | {"OPENAI_API_KEY": "first"}) as first:
        until(lambda: len(firsts) >= 2)
        until(suspended)
        with Process(".", *command, env=env | {"OPENAI_API_KEY": "second"}) as second:
            if woken == "meanwhile":
                second.says(f"Waiting for process {first.popen.pid}, .* is suspended")
                with closing(sqlite3.connect(database)) as db, db:
                    db.execute("UPDATE runs SET lease_until = 0")
            until(lambda: model.calls > len(firsts))
            if woken == "afterwards":
                second.result()
            before = len(firsts)
            first.signal(signal.SIGCONT)
            results = first.result(), second.result()
    assert [(result.status, result.json["counts"]["pending"]) for result in results] == [(0, 0)] * 2
    assert len(firsts) == before


def test_a_server_that_is_stopped_keeps_the_chats_in_flight(tripos, model, gate):
    with Process(".", "serve", "--port", 0, "--concurrency", 2) as server:
        with Client(server.url()) as client:
            client.submit({"problems": sums(8), "name": "sums"})
        until(lambda: model.calls)
        server.signal(signal.SIGTERM)
        server.says("Stopping")
        gate.set()
        stopped = server.result()
    assert stopped.status == 0
    assert "Traceback" not in stopped.err
    assert tripos("tabulate", "sums", "--json").json["usage"]["calls"] == model.calls
    assert model.calls == 3 * len(model.chats)


@pytest.mark.parametrize(
    ("method", "command"),
    [
        ("submit", RUN),
        ("submit_suite", ("suite", "suite.yaml", "--concurrency", 2)),
        ("resume", ("resume", "sums", "--concurrency", 2, "--token-budget", 10**6)),
    ],
)
def test_a_signal_before_the_api_has_answered_loses_no_call(
    tripos, model, monkeypatch, method, command
):
    Path("suite.yaml").write_text("models: [a, b]\nbenchmarks: [sums.jsonl]")
    if method == "resume":
        assert tripos(*RUN, "--token-budget", 1).json["status"] == "paused"
    send, before, model.delay = getattr(LocalClient, method), model.calls, 0.3

    def answered_late(*arguments, **keywords):
        answer = send(*arguments, **keywords)
        until(lambda: model.calls > before)
        signal.raise_signal(signal.SIGINT)
        return answer

    monkeypatch.setattr(LocalClient, method, answered_late)
    stopped = tripos(*command)
    runs = tripos("list", "--json").json
    assert (stopped.status, {run["status"] for run in runs}) == (1, {"paused"})
    assert sum(run["usage"]["calls"] for run in runs) == model.calls == 3 * model.chats.total()
