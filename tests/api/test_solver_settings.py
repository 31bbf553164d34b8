"""What the API settles about a solver, and what it makes of a reply that was cut off."""

import json

import pytest

from tests.api.deployment import problems, solved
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
