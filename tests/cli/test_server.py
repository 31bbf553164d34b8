"""The commands and the Python client against `tripos serve` and `tripos worker`."""

import json
from pathlib import Path

import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.servers import free_port, until
from tests.support.terminal import Process, sums, write_rows
from tripos.client import AttemptFilter, Client, Judging

KEY = "a-key-for-these-tests"


@pytest.fixture(scope="module")
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def url(scripted, tmp_path_factory):
    flags = ["--port", 0, "-m", "theirs", "--base-url", scripted.url, "--sandbox", "local"]
    folder = tmp_path_factory.mktemp("server")
    with Process(folder, "serve", *flags, env={"TRIPOS_API_KEY": KEY}) as server:
        yield server.url()


@pytest.fixture(autouse=True)
def user(tripos, monkeypatch):
    monkeypatch.setenv("TRIPOS_API_KEY", KEY)
    write_rows("sums.jsonl", sums(4, wrong=[0]))


def test_a_run_on_a_server_uses_its_model_and_writes_nothing_here(tripos, url):
    ran = tripos("run", "sums.jsonl", "--server", url, "--json")
    assert (ran.status, ran.json["accuracy"], ran.json["settings"]["model"]) == (0, 0.75, "theirs")
    assert tripos("run", "sums.jsonl", "--server", url, "--json").json["id"] == ran.json["id"]
    assert len(tripos("export", "sums", "--server", url).rows) == 4
    assert "Slots: 16 solver" in tripos("status", "--server", url).out
    assert tripos("datasets", "--server", url).out == tripos("datasets").out
    assert not Path("Results").exists()


def test_control(tripos, url, scripted, monkeypatch):
    monkeypatch.setenv("TRIPOS_SERVER", url)
    scripted.delay = 0.2
    command = ["run", "sums.jsonl", "--name", "big", "--solver", "direct", "-r", 100]
    assert tripos(*command, "--detach").status == 0
    assert tripos("pause", "big", "--json").json["status"] == "paused"
    assert ["big", "paused"] in [line.split()[:2] for line in tripos("list").out.splitlines()]
    assert tripos("resume", "big", "--detach", "--json").json["status"] == "running"
    assert "is cancelled" in tripos("cancel", "big").out
    scripted.delay = 0
    assert tripos("resume", "big", "--json").json["counts"]["correct"] == 300
    assert tripos("delete", "big", "--yes").status == 0
    assert tripos("tabulate", "big").status == 2


def test_grade_on_a_server_equals_grade_here(tripos, url):
    rows = [{"id": n, "answer": "1", "response": rf"\boxed{{{n % 2}}}"} for n in range(300)]
    here = tripos("grade", write_rows("rows.jsonl", rows))
    assert len(here.rows) == 300
    assert tripos("grade", "rows.jsonl", "--server", url) == here


def test_a_late_rubric_does_not_change_the_grader_of_its_neighbours(tripos, url):
    rows = [{"id": n, "answer": "1", "response": r"\boxed{1}"} for n in range(70)]
    rows.append({**rows[0], "id": "proof", "rubric": "Seven points for a proof."})
    refused = tripos("grade", write_rows("rows.jsonl", rows), "--server", url)
    assert [row["decided_by"] for row in refused.rows] == ["rules"] * 70
    assert refused.status == 2 and "--judge-model" in refused.err


@pytest.mark.parametrize(
    "flag",
    ["--base-url=http://127.0.0.1:1", "--config=x", "--sandbox=none", "--native", "--solver=a:b"],
)
def test_the_operators_flags_are_refused(tripos, url, flag):
    refused = tripos("run", "sums.jsonl", "--server", url, flag)
    assert refused.status == 2
    assert f"{flag.partition('=')[0]} cannot be used with --server" in refused.err


def test_a_wrong_key_a_taken_port_and_an_open_door(tripos, url, monkeypatch):
    taken = tripos("serve", "--port", url.rpartition(":")[2])
    assert taken.status == 2
    assert "Cannot listen" in taken.err
    monkeypatch.delenv("TRIPOS_API_KEY")
    monkeypatch.setenv("TRIPOS_PUBLISH_HOST", "0.0.0.0")
    for command in (["list", "--server", url], ["serve", "--port", 0]):
        refused = tripos(*command)
        assert refused.status == 2
        assert "TRIPOS_API_KEY" in refused.err


def test_the_python_client_reviews_audits_and_rejudges(url):
    with Client(url) as client:
        batch = {"problems": sums(5, wrong=[2]), "solver": "direct"}
        run = client.submit(batch, idempotency_key="once").summary.id
        assert client.submit(batch, idempotency_key="once").summary.id == run
        assert client.wait(run).counts.correct == 4

        (lost,) = client.attempts(run, AttemptFilter(verdict="incorrect"), transcripts=True)
        assert lost.messages[-1].content == lost.response
        assert client.review(run, lost.id, "correct", "The key is wrong.").decided_by == "human"
        client.rejudge(run, Judging(judge="exact"))
        assert client.wait(run).counts.correct == 5
        assert (
            json.loads(b"".join(client.export(run, format="labels")))["response"] == lost.response
        )
        assert client.review(run, lost.id, None).verdict == "incorrect"
        assert client.audit(run, size=3).audit.size == 3
        assert client.grade([{"answer": "2", "response": r"\boxed{2}"}])[0].verdict == "correct"


def test_workers_on_redis_and_a_run_that_outlives_its_server(tripos, model, redis_url, monkeypatch):
    assert tripos("worker", "judge").status == 2
    monkeypatch.setenv("TRIPOS_REDIS_URL", redis_url)
    monkeypatch.setenv("TRIPOS_LEASE_SECONDS", "3")
    serve = ("serve", "--port", free_port())
    with Process(".", *serve) as first, Process(".", "worker", "judge") as judge:
        with Process(".", "run", "sums.jsonl", "--server", first.url(), "--json") as run:
            run.says("solver worker")
            first.popen.kill()
            first.popen.wait()
            with Process(".", *serve), Process(".", "worker", "solver", "--concurrency", 3):
                ran = run.result()
                until(lambda: "Slots: 3 solver" in tripos("status").out)
        judge.signal()
        assert judge.result().status == 0
    assert (ran.status, ran.json["counts"]["correct"]) == (0, 3), ran.err
