"""What real services answer, replayed through a whole run: API, solver, sandbox and judge.

Each row of `replies.jsonl` is a server that answers rightly except `when`, and says what the run
should then do (`want`). The rows are model-written, after the `source` that each one names.
"""

import asyncio
import json
from pathlib import Path

import pytest

from tests.api.deployment import Deployment
from tests.models.calling import QUICK
from tests.support.scripted_model import Reply, ScriptedModel, says
from tests.support.servers import until
from tripos.judge.worker import open_judge
from tripos.models import Endpoints
from tripos.models.config_list import ModelEntry
from tripos.runtime.settings import Settings
from tripos.solver.worker import open_solver

ROWS = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").open()]
PROBLEMS = [{"problem": f"Problem {n}: what is 12 * 12?", "answer": "144"} for n in range(8)]
ANSWER = "The answer is \\boxed{144}."
RIGHT = Reply(says(ANSWER).body | {"model": "m"})
"""From the model that the rows name, since a run pauses if its server changes models."""


@pytest.fixture(scope="module")
def server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def api(server, tmp_path_factory):
    """Each row has a model of its own, so that what is learnt from one does not help another."""
    settings = Settings(home=tmp_path_factory.mktemp("home"), sandbox="local", concurrency=2)
    names = [*(row["id"] for row in ROWS), "parser", "cap"]
    entries = [
        ModelEntry(model=f"{name}-{way}", stream=way) for name in names for way in (True, False)
    ]
    endpoints = Endpoints(entries, base_url=server.url)
    with Deployment(settings, slots=0) as api:

        async def work(open_role):
            async with open_role(settings, api.broker, endpoints, patience=QUICK) as role:
                await api.broker.work(*role, asyncio.Event())

        tasks = [api.http.portal.start_task_soon(work, role) for role in (open_solver, open_judge)]
        until(lambda: len(api.call(api.broker.status).workers) == 2)
        yield api
        for task in tasks:
            task.cancel()


def replaying(row):
    when, _, detail = row["when"].partition(":")
    body = b"" if row["body"] is None else row["body"]
    fault = Reply(body, row["status"], row["headers"], prefix=row.get("prefix", "").encode())
    calls = []

    def script(call):
        calls.append(call)
        if "first" in row and not call.turn:
            return Reply(row["first"])
        is_due = {
            "once": len(calls) == 1,
            "one_problem": "Problem 3" in call.problem,
            "every_call": True,
            "request_has": detail in call.body,
            "after_first_turn": True,
            "assistant_lacks": detail not in json.dumps(call.messages),
        }
        return fault if is_due[when] else RIGHT

    return script


def settings_of(arguments):
    arguments = [each for each in arguments if each != "--no-stream"]
    flags = zip(arguments[::2], arguments[1::2], strict=True)
    settings = {flag.removeprefix("--").replace("-", "_"): value for flag, value in flags}
    if "prices" in settings:
        settings["prices"] = dict(
            zip(("input", "output"), settings["prices"].split(","), strict=True)
        )
    return settings


@pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_a_run_does_what_the_reply_calls_for(api, server, row, stream):
    server.script, want = replaying(row), row["want"]
    stream &= "--no-stream" not in row["args"]
    # A row whose first turn runs code needs no more problems than it takes to tell.
    problems = PROBLEMS[:2] if "first" in row and want != "paused" else PROBLEMS
    summary = api.run(problems, model=f"{row['id']}-{stream}", **settings_of(row["args"]))
    assert server.log[-1].body.get("stream", False) == stream or want != "correct"
    counts = {name: count for name, count in summary["counts"].items() if count and name != "total"}
    if want == "correct_or_paused":
        want = "paused" if summary["status"] == "paused" else "correct"

    assert summary["status"] == ("paused" if want == "paused" else "finished"), summary["message"]
    if want == "paused":
        assert counts == {"pending": len(problems)}
    elif want == "correct":
        assert counts == {"correct": len(problems)}
    elif want == "failed":
        assert counts == {"correct": len(problems) - 1, "failed": 1}
    else:
        met = 1 if row["when"] == "one_problem" else len(problems)
        assert (summary["endings"][want], counts["incorrect"]) == (met, met)
        assert counts.get("correct", 0) == len(problems) - met


def test_a_pause_for_an_unknown_rejection_keeps_the_turns_that_were_paid_for(api, server):
    row = next(row for row in ROWS if row["id"] == "anthropic-spend-cap")
    server.script = replaying(row | {"body": {"error": {"message": "Come back on Tuesday."}}})
    server.chats.clear()
    paused = api.run(PROBLEMS, model="cap-True")
    assert paused["status"] == "paused" and "Tuesday" in paused["message"]
    server.script = lambda call: RIGHT if call.turn else Reply(row["first"])
    api.post(f"/v1/runs/{paused['id']}/resume")
    assert api.wait(paused["id"])["counts"]["correct"] == len(PROBLEMS)
    assert list(server.chats.values()) == [1] * len(PROBLEMS)


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("reply", [says("", reasoning_content=ANSWER), says(f"<think>{ANSWER}")])
def test_a_run_whose_replies_are_all_reasoning_pauses_with_none_scored(api, server, reply, count):
    server.script, before = (lambda call: reply), server.calls
    paused = api.run(PROBLEMS[:count], model="parser-True", solver="direct", resume=False)
    assert (paused["status"], paused["counts"]["pending"]) == ("paused", count)
    assert "reasoning parser" in paused["message"]
    assert paused["usage"]["calls"] == server.calls - before < 8
    server.script = lambda call: ANSWER
    api.post(f"/v1/runs/{paused['id']}/resume")
    assert api.wait(paused["id"])["accuracy"] == 1


def test_a_model_that_now_and_then_only_thinks_is_scored_for_it(api, server):
    server.script = lambda call: says("" if "m 0" in call.problem else ANSWER, reasoning="Hm.")
    summary = api.run(PROBLEMS, model="parser-False", solver="direct")
    assert (summary["accuracy"], summary["warnings"]) == (7 / 8, [])


def test_replies_that_pass_the_timeout_are_drawn_once_and_spend_the_budget(api, server):
    server.script, server.gap, before = (lambda call: "step " * 20_000), 0.01, server.calls
    try:
        limits = {"call_timeout": 1, "token_budget": 200}
        paused = api.run(PROBLEMS, model="cap-True", solver="direct", resume=False, **limits)
    finally:
        server.gap = 0
    assert (paused["status"], "budget of 200" in paused["message"]) == ("paused", True)
    assert paused["usage"]["calls"] == paused["counts"]["failed"] == server.calls - before
    assert paused["usage"]["estimated_tokens"] >= 200


def test_the_api_lists_what_the_workers_offer(api, server):
    offered = api.get("/v1/models")
    assert offered["any_model"] and server.url not in json.dumps(offered)
    assert offered["models"][0] == {
        "name": f"{ROWS[0]['id']}-True",
        "solvers": 1,
        "judges": 1,
        "default": True,
    }
    assert len(offered["models"]) == 2 * len(ROWS) + 4
