import json

import pytest
import sqlalchemy as sa

from tests.api.deployment import by_the_rules, number, problems, solved
from tests.support.servers import until
from tripos.api.db import schema
from tripos.schema.jobs import Blocked, Failed
from tripos.schema.message import Message
from tripos.schema.usage import Usage


def start_held(api, count, **settings):
    api.solver.hold()
    api.submit(problems(count), **settings)
    until(lambda: len(api.solver.jobs) == api.slots)


def stop(api, action):
    api.post(f"/v1/runs/run/{action}")
    until(lambda: api.summary("run")["in_flight"] == api.slots)
    api.solver.release()
    return api.wait("run")


@pytest.mark.parametrize(("action", "status"), [("pause", "paused"), ("cancel", "cancelled")])
def test_stopping_keeps_the_chats_in_flight_and_starts_no_more(api, action, status):
    start_held(api, 20)
    summary = stop(api, action)
    assert (summary["status"], summary["counts"]["correct"]) == (status, 4)
    assert len(api.solver.jobs) == 4
    api.post("/v1/runs/run/resume")
    assert api.wait("run")["counts"]["correct"] == len(api.solver.jobs) == 20
    assert api.post(f"/v1/runs/run/{action}")["status"] == "finished"


def test_failures_are_counted_apart_and_retried_alone(api):
    so_far = [Message.of("user", "so far")]
    failure = Failed(error="HTTP 400", messages=so_far, usage=Usage(prompt_tokens=5))
    api.solver.outcome = lambda job: failure if number(job) == 1 else solved(number(job))
    summary = api.run(problems(4))
    assert (summary["counts"]["failed"], summary["accuracy"]) == (1, 1)
    assert (summary["bounds"], summary["losses"]) == ([0.75, 1], {"failed": 1})
    (failed,) = api.attempts("run", status="failed")
    assert (failed["error"], failed["verdict"], len(failed["messages"])) == ("HTTP 400", None, 1)
    api.solver.outcome = lambda job: solved(number(job))
    api.post("/v1/runs/run/retry")
    summary = api.wait("run")
    assert (summary["counts"]["correct"], len(api.solver.jobs)) == (4, 5)
    assert summary["usage"]["prompt_tokens"] == 4 * 70 + 5


@pytest.mark.parametrize(("action", "status"), [("pause", "paused"), ("cancel", "cancelled")])
def test_a_stopped_run_can_retry_its_failures_and_nothing_else(api, action, status):
    api.solver.outcome = lambda job: Failed(error="HTTP 400")
    start_held(api, 20)
    assert stop(api, action)["counts"]["failed"] == 4
    api.solver.outcome = lambda job: solved(number(job))
    for _ in range(2):  # The second time there is nothing to do.
        api.post("/v1/runs/run/retry?only_failed=true")
        summary = api.wait("run")
        assert (summary["status"], summary["counts"]["correct"]) == (status, 4)
        assert sorted(map(number, api.solver.jobs[4:])) == sorted(map(number, api.solver.jobs[:4]))
    api.post("/v1/runs/run/resume")
    assert api.wait("run")["counts"]["correct"] == 20


def test_resuming_takes_the_prices_that_a_budget_needs(sqlite_api):
    assert "without prices" in sqlite_api.run(problems(40), cost_budget=5)["message"]
    sqlite_api.post("/v1/runs/run/resume", {"prices": {"input": 1, "output": 2}})
    assert sqlite_api.wait("run")["status"] == "finished"
    assert sqlite_api.solver.jobs[-1].prices.output == 2


def test_a_response_that_breaks_the_judge_fails_alone_and_is_not_solved_again(api):
    def fragile(job):
        broken = any(item.answer == "2" for item in job.items)
        return Failed(error="crashed") if broken else by_the_rules(job)

    api.judge.outcome = fragile
    rows = [{**row, "response": rf"\boxed{{{row['answer']}}}"} for row in problems(6)]
    counts = api.run(rows, solver="recorded")["counts"]
    assert (counts["correct"], counts["failed"]) == (5, 1)
    api.judge.outcome = by_the_rules
    api.post("/v1/runs/run/retry")
    assert (api.wait("run")["counts"]["correct"], api.solver.jobs) == (6, [])


def test_a_blocked_job_pauses_the_run(api):
    api.solver.outcome = lambda job: Blocked(reason="The key is wrong.", usage=Usage(calls=1))
    summary = api.run(problems(200))
    assert (summary["status"], summary["message"]) == ("paused", "The key is wrong.")
    assert summary["counts"]["pending"] == 200
    tried = len(api.solver.jobs)
    assert tried <= 2 * api.slots
    api.solver.outcome = lambda job: solved(number(job))
    api.post("/v1/runs/run/resume")
    assert api.wait("run")["usage"]["calls"] == 200 + tried


@pytest.mark.parametrize("budget", [{"token_budget": 1000}, {"cost_budget": 0.1}])
def test_a_budget_pauses_the_run_within_one_chat_a_slot(api, budget):
    usage = Usage(prompt_tokens=100, calls=1, cost=0.01)
    api.solver.outcome = lambda job: solved(number(job), usage=usage)
    summary = api.run(problems(40), **budget)
    assert summary["status"] == "paused" and "budget" in summary["message"]
    assert 10 <= len(api.solver.jobs) < 10 + api.slots
    assert api.post("/v1/runs/run/resume")["status"] == "paused"
    api.post("/v1/runs/run/resume", dict.fromkeys(budget))
    summary = api.wait("run")
    assert (summary["status"], summary["usage"]["cost"]) == ("finished", 0.4)


@pytest.mark.parametrize(
    ("budget", "unmetered", "words"),
    [({"cost_budget": 5}, 0, "without prices"), ({"token_budget": 5}, 1, "reports no tokens")],
)
def test_a_budget_that_cannot_be_kept_pauses_the_run(sqlite_api, budget, unmetered, words):
    usage = Usage(calls=1, unmetered_calls=unmetered, prompt_tokens=1 - unmetered)
    sqlite_api.solver.outcome = lambda job: solved(0, usage=usage)
    assert words in sqlite_api.run(problems(40), **budget)["message"]


def test_rejudging_keeps_earlier_verdicts_and_shows_the_changed(api):
    api.solver.outcome = lambda job: solved("1.0" if number(job) == 1 else number(job))
    api.run(problems(3))
    api.post("/v1/runs/run/rejudge", {"judge": "exact"})
    summary = api.wait("run")
    assert (summary["changed"], summary["counts"]["correct"], len(api.solver.jobs)) == (1, 2, 3)
    (changed,) = api.attempts("run", only="changed")
    (earlier,) = changed["earlier"]
    assert (earlier["verdict"], earlier["judging"]["judge"]) == ("correct", "cascade")
    assert (changed["verdict"], changed["decided_by"]) == ("incorrect", "exact")
    api.post("/v1/runs/run/rejudge")
    summary = api.wait("run")
    assert (summary["changed"], summary["settings"]["judge"]) == (0, "exact")


def test_a_verdict_of_the_former_judge_that_comes_late_is_dropped(api):
    api.judge.hold(lambda job: job.judging.judge == "cascade")
    api.submit(problems(1))
    until(lambda: api.judge.jobs)
    api.judge.hold(lambda job: True)
    api.post("/v1/runs/run/rejudge", {"judge": "exact"})
    until(lambda: len(api.judge.jobs) == 2)
    api.judge.hold(lambda job: job.judging.judge == "exact")
    until(lambda: 'tripos_results_total{kind="judged"} 1' in api.http.get("/metrics").text)
    api.judge.release()
    api.wait("run")
    assert api.attempts("run")[0]["decided_by"] == "exact"


def test_rejudging_a_paused_run_solves_nothing(api):
    start_held(api, 20)
    stop(api, "pause")
    api.post("/v1/runs/run/rejudge", {"judge": "exact"})
    summary = api.wait("run")
    assert (summary["status"], summary["counts"]["correct"]) == ("paused", 4)
    assert len(api.solver.jobs) == 4


def test_a_model_judge_gets_one_response_a_job_and_is_paid_for_apart(sqlite_api):
    def paid(job):
        return by_the_rules(job).model_copy(update={"usage": Usage(prompt_tokens=9, calls=1)})

    sqlite_api.judge.outcome = paid
    summary = sqlite_api.run(problems(5), judge="llm", model="m")
    controls, *jobs = sqlite_api.judge.jobs
    assert controls.task == "controls" and all(job.controls for job in jobs)
    assert [(len(job.items), job.judging.judge_model) for job in jobs] == [(1, "m")] * 5
    assert summary["judge_usage"]["prompt_tokens"] == 54


def test_deleting_leaves_nothing_and_late_results_harm_no_other_run(api):
    api.solver.outcome = lambda job: solved(number(job))
    start_held(api, 20)
    api.request("DELETE", "/v1/runs/run", 204)
    api.request("GET", "/v1/runs/run", 404)
    api.submit(problems(4, start=100), name="next")
    until(lambda: len(api.solver.jobs) == 8)  # in the slots of the calls that hung
    api.solver.release()
    assert api.wait("next")["counts"]["correct"] == 4
    assert len(api.solver.jobs) == 8
    api.post("/v1/runs/next/rejudge")
    api.wait("next")
    api.request("DELETE", "/v1/runs/next", 204)
    with api.app.state.store.read() as db:
        for table in schema.metadata.tables.values():
            assert db.scalar(sa.select(sa.func.count()).select_from(table)) == 0, table.name


def test_events_follow_a_run_to_its_end(sqlite_api):
    sqlite_api.submit(problems(30))
    response = sqlite_api.http.get("/v1/runs/run/events")
    assert response.headers["content-type"].startswith("text/event-stream")
    kind, data = response.text.strip().split("\n\n")[-1].split("\n")
    assert kind == "event: summary"
    assert json.loads(data.removeprefix("data: ")) == sqlite_api.summary("run")
    assert sqlite_api.summary("run")["status"] == "finished"
