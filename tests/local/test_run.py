"""`client.run`: what `tripos run` does, from Python."""

import json
import signal
import threading
from pathlib import Path

import pytest

import tripos.local
from tests.support.scripted_model import ScriptedModel, adds_up
from tests.support.servers import until
from tests.support.terminal import sums, write_rows
from tripos.cli.app import execute
from tripos.client import Client, InputError

OWN_SOLVER = r"""
async def solve(chat):
    return r"\boxed{100}"
"""


@pytest.fixture(autouse=True)
def problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("sums.jsonl", sums(6, wrong=[1]))


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def client(model):
    with tripos.local.connect(base_url=model.url, sandbox="local", concurrency=2) as client:
        yield client


def test_it_makes_the_run_and_the_reports_that_the_command_does(client, model, capfd, monkeypatch):
    Path("ask.txt").write_text("{problem}\n")
    settings = {"template": "ask.txt", "subject": "Geometry", "tag": {"step": 2}, "prices": (1, 2)}
    summary = client.run(Path("sums.jsonl"), model="a", repeat=2, judge_max_tokens=9, **settings)
    assert (summary.status, summary.counts.total, summary.counts.correct) == ("finished", 6, 4)
    assert summary.settings.judge_sampling.max_tokens == 9 and summary.usage.cost > 0
    assert json.loads(Path("Results/sums/summary.json").read_text())["id"] == summary.id
    assert Path("Results/sums/report.html").exists() and "6/6 done" in capfd.readouterr().err

    paid = model.calls
    monkeypatch.setattr("logging.root.handlers", [])
    flags = "-m a -r 2 --judge-max-tokens 9 --template ask.txt --subject Geometry --tag step=2"
    with pytest.raises(SystemExit):
        execute(["run", "sums.jsonl", *flags.split(), "--base-url", model.url, "--json"])
    assert (json.loads(capfd.readouterr().out)["id"], model.calls) == (summary.id, paid)


def test_a_remote_client_reads_the_source_here_also_on_another_thread(client, monkeypatch):
    client.run(sums(1), model="a")
    monkeypatch.setenv("TRIPOS_MODEL", "b")
    found = []
    with Client(client._transport.url, client._key) as remote:
        thread = threading.Thread(target=lambda: found.append(remote.run("sums.jsonl")))
        thread.start()
        thread.join()
        with pytest.raises(InputError, match="TRIPOS_SOLVERS"):
            remote.run("sums.jsonl", solver="own:solve")
    assert (found[0].settings.model, found[0].counts.correct) == ("b", 5)


def test_a_solver_of_your_own_is_loaded_after_the_workers_have_started(client):
    Path("own_hundred.py").write_text(OWN_SOLVER)
    assert client.run("sums.jsonl", model="a", subsample=1).status == "finished"
    assert client.run("sums.jsonl", model="a", solver="own_hundred:solve").counts.correct == 1


@pytest.mark.parametrize(
    ("source", "settings", "said"),
    [
        ("absent.jsonl", {}, "absent.jsonl"),
        ("sums.jsonl", {"repeats": 2}, "Did you mean `repeat`"),
        ("sums.jsonl", {"repeat": 0}, "repeat"),
        ("sums.jsonl", {"base_url": "x"}, "connect"),
        ("sums.jsonl", {"tag": {"a": 1}, "tags": {"b": 2}}, "twice"),
        (["What is 1 + 1?"], {}, "list of dictionaries"),
    ],
)
def test_bad_input_is_refused_by_name(client, source, settings, said):
    with pytest.raises(InputError, match=said):
        client.run(source, model="a", **settings)
    assert client.runs() == []


@pytest.mark.parametrize("how", ["run", "submit"])
def test_ctrl_c_keeps_the_chats_in_flight_and_still_stops_the_script(model, how):
    def script(call):
        if first.acquire(blocking=False):
            until(lambda: waiting)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return adds_up(call)

    model.script, model.delay, first, waiting = script, 0.3, threading.Lock(), how == "run"
    connection = tripos.local.connect(base_url=model.url, sandbox="local", concurrency=2)
    with pytest.raises(KeyboardInterrupt), connection as client:
        if how == "run":
            client.run("sums.jsonl", model="a")
        else:
            waiting = client.submit({"problems": sums(6), "model": "a", "name": "sums"})
            client.wait("sums")
    with tripos.local.connect() as client:
        summary = client.summary("sums")
    assert summary.status == "paused"
    assert summary.usage.calls == model.calls == 3 * len(model.chats)


def test_a_sweep_of_named_runs_is_titled_after_its_benchmark(client):
    for step in (100, 200):
        usual = {"model": "a", "solver": "direct", "tags": {"step": step}}
        client.run("sums.jsonl", name=f"step-{step}", **usual)
        client.submit({"problems": sums(9)[6:], "name": f"sent-{step}", **usual})
        client.wait(f"sent-{step}")
    titles = {cell["benchmark"] for cell in client.table(tags=["step"]).records()}
    assert titles == {"sums", "problems"}
