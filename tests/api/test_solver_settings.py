"""What the API settles about a solver, and what it makes of a reply that was cut off."""

import json

import pytest

from tests.api.deployment import number, problems, solved
from tripos.schema.message import Message
from tripos.schema.solvers import Traits
from tripos.schema.usage import Usage

DRAFT = "That gives \\boxed{0}. To check it, expand"


def offer(api, code):
    api.add_worker("solver", 1, solvers=["mine"], traits={"mine": Traits(code=code)})


def test_only_a_built_in_solver_has_a_cap_that_nobody_set(sqlite_api):
    api = sqlite_api
    offer(api, "a")
    for solver in ("two-agents", "mine", "best-of-n"):
        api.run(problems(1), solver=solver)
    assert [(job.max_turns, job.best_of, job.code) for job in api.solver.jobs] == [
        (10, None, None),
        (None, None, "a"),
        (None, 4, None),
    ]
    offer(api, "b")
    refusal = api.post("/v1/runs", {"problems": problems(1), "solver": "mine"}, 422)
    assert "different code" in refusal["detail"]


@pytest.mark.parametrize("price", [0.25, None])
def test_usage_and_cost_are_kept_for_each_model(sqlite_api, price):
    api, share = sqlite_api, Usage(calls=2, prompt_tokens=30, cost=price)
    usage = Usage(calls=1, prompt_tokens=5, cost=1) + share + Usage(by_model={"org/v": share})
    api.solver.outcome = lambda job: solved(0, usage=usage)
    summary = api.run(problems(2), model="m", solver="best-of-n", verifier_model="org/v")
    for found, times in ((summary["usage"], 2), (api.attempts("run")[0]["usage"], 1)):
        shares = {m: (u["prompt_tokens"], u["cost"]) for m, u in found["by_model"].items()}
        assert shares == {"m": (5 * times, times), "org/v": (30 * times, price and price * times)}
        assert (found["calls"], found["cost"]) == (3 * times, price and 1.25 * times)


@pytest.mark.parametrize("judge", ["rules", "exact"])
@pytest.mark.parametrize(("reasoning", "correct"), [(None, 0), ("Hm.", 1), ("", 1)])
def test_a_cut_off_reply_scores_only_past_its_thinking(sqlite_api, judge, reasoning, correct):
    reply = Message.of("assistant", DRAFT, reasoning=reasoning, finish_reason="length")
    changes = {"response": DRAFT, "messages": [reply]}
    sqlite_api.solver.outcome = lambda job: solved(0, "truncated").model_copy(update=changes)
    counts = sqlite_api.run(problems(1), judge=judge)["counts"]
    assert (counts["correct"], counts["incorrect"]) == (correct, 1 - correct)


def test_so_does_a_recorded_one(sqlite_api):
    def reply(content, **fields):
        message = {"role": "assistant", "content": content, **fields}
        return {"choices": [{"message": message, "finish_reason": "length"}]}

    responses = [reply(DRAFT), reply(DRAFT, reasoning="Hm."), reply(f"Hm.</think>{DRAFT}")]
    rows = [
        row | {"answer": "0", "response": r} for row, r in zip(problems(3), responses, strict=True)
    ]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    expected = ["incorrect", "correct", "correct"]
    for name in ("first", "its_export"):
        form = {
            "files": {"file": (f"{name}.jsonl", text)},
            "data": {"settings": '{"solver": "recorded"}'},
        }
        sqlite_api.wait(sqlite_api.request("POST", "/v1/runs/upload", 202, **form)["id"])
        assert [a["verdict"] for a in sqlite_api.attempts(name)] == expected
        text = sqlite_api.http.get(f"/v1/runs/{name}/export").text


@pytest.mark.parametrize(
    ("query", "suffix"),
    [("format=csv", "csv"), ("transcripts=false", "jsonl"), ("format=inspect", "json")],
)
def test_an_export_keeps_which_cut_off_replies_were_past_their_thinking(sqlite_api, query, suffix):
    api, thoughts = sqlite_api, [None, "Hm.", ""]

    def cut_off(job):
        reply = Message.of(
            "assistant", DRAFT, reasoning=thoughts[number(job)], finish_reason="length"
        )
        return solved(0, "truncated").model_copy(update={"response": DRAFT, "messages": [reply]})

    api.solver.outcome = cut_off
    api.run(problems(3, answer="0"), repeat=2)
    form = {
        "files": {"file": (f"again.{suffix}", api.http.get(f"/v1/runs/run/export?{query}").text)},
        "data": {"settings": '{"solver": "recorded", "judge": "rules"}'},
    }
    again = api.wait(api.request("POST", "/v1/runs/upload", 202, **form)["id"])
    for run in ("run", again["id"]):
        assert [a["score"] for a in api.attempts(run)] == [0, 0, 1, 1, 1, 1]


def with_verifier(api, own, verifiers):
    share = Usage(calls=1, prompt_tokens=30, cost=verifiers)
    usage = Usage(calls=1, prompt_tokens=5, cost=own) + share + Usage(by_model={"v": share})
    api.solver.outcome = lambda job: solved(0, usage=usage)
    return {"model": "m", "solver": "best-of-n", "verifier_model": "v"}


def test_a_suites_money_budget_is_not_passed_for_want_of_a_verifiers_prices(sqlite_api):
    api = sqlite_api
    row = with_verifier(api, 1, None) | {"prices": {"input": 1, "output": 1}}
    benchmarks = [{"label": "a", "problems": problems(40)}]
    suite = {"name": "s", "models": [row], "benchmarks": benchmarks, "cost_budget": 5}
    api.post("/v1/suites", suite, 202)
    summary = api.wait(api.get("/v1/runs")[0]["id"])
    assert summary["status"] == "paused" and "`verifier_prices`" in summary["message"]


@pytest.mark.parametrize(("own", "verifiers"), [(0, 1), (1, 0)])
def test_a_model_that_is_free_has_a_cost_of_nothing(sqlite_api, own, verifiers):
    settings = with_verifier(sqlite_api, own, verifiers)
    for name, price in (("prices", own), ("verifier_prices", verifiers)):
        settings[name] = {"input": price, "output": price}
    summary = sqlite_api.run(problems(20), cost_budget=100, **settings)
    assert (summary["status"], summary["usage"]["cost"]) == ("finished", 20)
    costs = {model: share["cost"] for model, share in summary["usage"]["by_model"].items()}
    assert costs == {"m": 20 * own, "v": 20 * verifiers}
