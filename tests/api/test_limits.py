"""What could be accepted and do harm later is refused at once, and large pages are streamed."""

import json
import os
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from tests.api.deployment import Deployment, problems, solved
from tripos.runtime.settings import Settings
from tripos.schema.attempts import Attempt
from tripos.schema.limits import MAX_NESTING
from tripos.schema.message import Message
from tripos.schema.summary import Summary

JSON = {"Content-Type": "application/json"}
PLACES = {
    "extra_body": lambda body: {"problems": problems(1), "extra_body": body},
    "judge_sampling": lambda body: {
        "problems": problems(1),
        "judge_sampling": {"extra_body": body},
    },
    "metadata": lambda body: {"problems": problems(1, metadata=body)},
}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize("place", PLACES)
def test_json_is_accepted_only_as_deep_as_a_client_can_read_it(sqlite_api, place):
    def post(depth):
        body = json.dumps(PLACES[place]("HERE")).replace('"HERE"', nested(depth))
        return sqlite_api.http.post("/v1/runs", content=body, headers=JSON)

    for depth in (MAX_NESTING + 1, 220, 700):
        refusal = post(depth)
        assert refusal.status_code == 422
        assert place in refusal.text and "nested more than" in refusal.text
    assert post(100_000).status_code in (400, 422)
    assert sqlite_api.get("/v1/runs") == []
    Summary.model_validate_json(post(MAX_NESTING).content)
    assert sqlite_api.wait("run")["counts"]["correct"] == 1
    Attempt.model_validate_json(sqlite_api.http.get("/v1/runs/run/export").content)


def test_a_deep_body_that_was_once_stored_can_still_be_listed(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "released/0.1.0/tripos.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "tripos.db")) as db, db:
        deepen = "UPDATE runs SET settings = json_set(settings, '$.extra_body', json(?))"
        db.execute(deepen, [nested(220)])
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        summary = Summary.model_validate_json(api.http.get("/v1/runs/solved").content)
    assert json.loads(summary.settings.extra_body["as_text"]) == json.loads(nested(220))


def test_metadata_that_json_cannot_carry_is_mended(api):
    metadata = {"empty": float("nan"), "odd\x00": ["\ud800"]}
    body = json.dumps({"problems": problems(1, metadata=metadata)})
    api.request("POST", "/v1/runs", 202, content=body, headers=JSON)
    assert api.attempts("run")[0]["metadata"] == {"empty": None, "odd\ufffd": ["\ufffd"]}


@pytest.mark.parametrize("name", ["tripos.db-journal", "Tripos.DB-wal", "tripos.db", "数" * 100])
def test_a_name_that_no_folder_can_have(sqlite_api, tmp_path, name):
    refusal = sqlite_api.post("/v1/runs", {"problems": problems(1), "name": name}, 422)
    assert "`name`" in refusal["detail"] and sqlite_api.get("/v1/runs") == []
    # Nobody chose a name that comes from a file's, so it is made to fit.
    for _ in range(2):
        made = sqlite_api.run(problems(1), source=name)["name"]
        assert made != name and made.startswith(name[:80])
        (tmp_path / made).mkdir()


def test_a_page_of_long_replies_is_never_whole_in_memory(sqlite_api):
    def outcome(job):
        done = solved(0)
        done.messages[0] = Message.of("user", os.urandom(50_000).hex())
        return done

    sqlite_api.solver.outcome = outcome
    sqlite_api.run(problems(1), repeat=400)
    request = {"type": "http", "method": "GET", "path": "/v1/runs/run/attempts"}
    request |= {"query_string": b"limit=1000", "headers": [(b"host", b"127.0.0.1")]}
    request |= {"scheme": "http", "asgi": {"spec_version": "2.4"}}
    request |= {"client": ("test", 0), "server": ("127.0.0.1", 8000)}
    sizes = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sizes.append(len(message.get("body", b"")))

    tracemalloc.start()
    try:
        sqlite_api.call(sqlite_api.app, request, receive, send)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(sizes) > 40e6 and peak < 15e6
    page = sqlite_api.get("/v1/runs/run/attempts", offset=100, limit=150)
    assert [attempt["repeat"] for attempt in page["attempts"]] == list(range(100, 250))
    assert (page["total"], page["offset"], page["limit"]) == (400, 100, 150)
