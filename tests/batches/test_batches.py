"""Whole runs through a stand-in for the batch APIs: the API, a solver, a sandbox and a judge."""

import asyncio
import json
from collections import Counter

import pytest
from anthropic.types.messages import MessageBatch
from openai.types import Batch, FileObject

from tests.api.deployment import Deployment
from tests.support.scripted_batches import EXPIRES, ScriptedBatches
from tests.support.scripted_model import adds_up, error, says
from tests.support.servers import until
from tests.support.terminal import sums
from tripos.api.scheduling.batches import batcher, forming
from tripos.judge.worker import open_judge
from tripos.models import Endpoints
from tripos.models.config_list import ModelEntry
from tripos.runtime.settings import Settings
from tripos.solver.worker import open_solver

BOTH = pytest.mark.parametrize("model", ["chat", "messages"])
SOLVERS = "wide=tests.batches.solvers:wide,fickle=tests.batches.solvers:fickle"


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    settings = Settings(home=home, sandbox="local", concurrency=4, solvers=SOLVERS)
    apis = {name: name for name in ("chat", "responses", "messages", "completions")}
    apis |= {"judge": "chat", "strict": "chat"}
    entries = [ModelEntry(model=name, api=api, batch=True) for name, api in apis.items()]
    with pytest.MonkeyPatch.context() as patch, ScriptedBatches() as provider:
        for name, seconds in (("TICK", 0.02), ("FIRST_POLL", 0.02), ("SHOWS_WITHIN", 0.2)):
            patch.setattr(batcher, f"{name}_SECONDS", seconds)
        endpoints = Endpoints(entries, base_url=provider.url)
        with Deployment(settings, slots=0) as api:
            stop = asyncio.Event()

            async def work(open_role):
                async with open_role(settings, api.broker, endpoints) as role:
                    await api.broker.work(*role, stop)

            tasks = [api.http.portal.start_task_soon(work, r) for r in (open_solver, open_judge)]
            until(lambda: len(api.call(api.broker.status).workers) == 2)
            yield api, provider
            api.call(stop.set)
            for task in tasks:
                task.result()


@pytest.fixture
def provider(deployed):
    deployed[1].__init__()
    yield deployed[1]
    assert not deployed[1].direct


@pytest.fixture
def api(deployed):
    return deployed[0]


@pytest.fixture
def submit(api):
    def submit(count=6, model="chat", **settings):
        usual = {"model": model, "solver": "direct", "resume": False}
        return api.submit(sums(count), **usual | settings)["id"]

    return submit


def counts(summary):
    return {name: n for name, n in summary["counts"].items() if n and name != "total"}


def asked(provider):
    return Counter(call.problem for call in provider.log)


def for_one_problem(*replies):
    left = list(replies)
    return lambda call: left.pop(0) if left and "is 3 +" in call.problem else adds_up(call)


@pytest.mark.parametrize("model", ["chat", "responses", "messages", "completions"])
def test_all_first_turns_go_in_one_batch_at_half_the_price(api, provider, submit, model):
    summary = api.wait(submit(20, model, prices={"input": 2, "output": 10}))
    assert (counts(summary), provider.sizes, provider.leftovers) == ({"correct": 20}, [20], [])
    assert summary["usage"]["calls"] == 20
    assert summary["usage"]["cost"] == pytest.approx(20 * (100 * 2 + 20 * 10) / 2 / 1e6)
    kind = MessageBatch if model == "messages" else Batch
    kind.model_validate(provider.shown(provider.batches[0]))


@pytest.mark.parametrize(
    ("solver", "model"), [("two-agents", "chat"), ("tools", "messages"), ("mathchat", "responses")]
)
def test_a_chats_next_turn_joins_a_later_batch(api, provider, submit, solver, model):
    summary = api.wait(submit(5, model, solver=solver))
    assert (counts(summary), provider.sizes) == ({"correct": 5}, [5, 5, 5])
    assert (summary["usage"]["calls"], summary["usage"]["executions"]) == (15, 10)


def test_calls_side_by_side_share_a_batch_and_each_gets_a_reply_of_its_own(api, provider, submit):
    provider.script = lambda call: EXPIRES if call.number == 2 else f"Reply {call.number}."
    run = api.wait(submit(2, solver="wide"))
    replies = [text for a in api.attempts(run["id"]) for text in a["response"].split("|")]
    assert (provider.sizes, len(set(replies)), run["usage"]["calls"]) == ([6, 1], 6, 6)


def test_samples_and_a_verifier_of_another_model_go_in_batches(api, provider, submit):
    summary = api.wait(submit(3, solver="best-of-n", best_of=4, verifier_model="judge"))
    assert (counts(summary), provider.sizes[0], len(provider.sizes)) == ({"correct": 3}, 12, 2)
    assert summary["usage"]["by_model"]["judge"]["calls"] == provider.sizes[1]


def test_a_solver_that_asks_other_things_each_time_fails(api, provider, submit):
    run = api.wait(submit(1, solver="fickle"))
    assert "the same requests" in api.attempts(run["id"])[0]["error"]
    assert provider.sizes == [1]


def test_a_judge_model_and_its_controls_go_in_batches(api, provider, submit):
    def script(call):
        if call.body["model"] == "chat":
            return adds_up(call)
        is_ours = "+ 100?" in json.dumps(call.messages)
        return json.dumps(
            {"reason": "", "answer": "", "verdict": "correct" if is_ours else "incorrect"}
        )

    provider.script = script
    summary = api.wait(submit(judge="llm", judge_model="judge", judge_samples=2))
    solved, controls, verdicts = provider.sizes
    assert (counts(summary), solved, verdicts) == ({"correct": 6}, 6, 12)
    assert summary["judge_usage"]["calls"] == controls + verdicts


@BOTH
@pytest.mark.parametrize(
    ("fault", "redrawn"),
    [(EXPIRES, 0), (error(500), 0), (says("It is", finish_reason="engine_restart"), 1)],
)
def test_a_request_that_expires_or_fails_is_sent_again(
    api, provider, submit, model, fault, redrawn
):
    provider.script = for_one_problem(fault)
    summary = api.wait(submit(6, model))
    assert (counts(summary), provider.sizes, provider.leftovers) == ({"correct": 6}, [6, 1], [])
    assert (summary["usage"]["calls"], summary["usage"]["redrawn"]) == (6 + redrawn, redrawn)


@pytest.mark.parametrize("fault", [error(400, "No."), says("It", finish_reason="content_filter")])
def test_a_problem_that_is_refused_fails_alone_and_can_be_retried(api, provider, submit, fault):
    provider.script = for_one_problem(fault, fault)
    run = submit()
    assert counts(api.wait(run)) == {"correct": 5, "failed": 1}
    api.post(f"/v1/runs/{run}/retry")
    assert counts(api.wait(run)) == {"correct": 6}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (error(400, "Come back on Tuesday."), "Tuesday"),
        (error(401, "Bad key."), "refused the key"),
        (says("", reasoning_content="5"), "reasoning parser"),
    ],
)
def test_a_fault_of_every_request_pauses_the_run(api, provider, submit, fault, words):
    provider.script = lambda call: fault
    paused = api.wait(run := submit())
    assert (counts(paused), words in paused["message"]) == ({"pending": 6}, True)
    provider.script = adds_up
    api.post(f"/v1/runs/{run}/resume")
    assert counts(api.wait(run)) == {"correct": 6}


def test_a_refused_setting_is_mended(api, provider, submit):
    refusal = error(
        400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    )
    provider.script = lambda call: refusal if "max_tokens" in call.body else adds_up(call)
    assert counts(api.wait(submit(6, "strict", max_tokens=50))) == {"correct": 6}
    assert provider.sizes == [6, 6]


def test_a_context_that_the_chat_has_filled_is_scored(api, provider, submit):
    full = error(400, "prompt is too long: 9000 tokens > 8000 maximum")
    provider.script = lambda call: full if call.turn else adds_up(call)
    summary = api.wait(submit(1, "chat", solver="mathchat"))
    assert (counts(summary), summary["endings"]["context_overflow"]) == ({"incorrect": 1}, 1)


def test_batches_keep_to_the_limits(api, provider, submit, monkeypatch):
    monkeypatch.setattr(forming, "MOST_REQUESTS", 4)
    assert counts(api.wait(submit(10))) == {"correct": 10}
    assert sorted(provider.sizes) == [2, 4, 4]
    provider.__init__()
    monkeypatch.setattr(forming, "MOST_BYTES", 1)
    api.wait(submit(3))
    assert provider.sizes == [1, 1, 1]


def test_a_batch_that_is_too_large_for_the_providers_queue_is_split(api, provider, submit):
    provider.most_requests = 5
    assert counts(api.wait(submit(12))) == {"correct": 12}
    assert (set(asked(provider).values()), provider.leftovers) == ({1}, [])


@BOTH
def test_a_submission_whose_answer_is_lost_is_found_and_not_repeated(api, provider, submit, model):
    provider.on_create = lambda batch: 502
    assert counts(api.wait(submit(6, model))) == {"correct": 6}
    assert (provider.sizes, provider.leftovers) == ([6], [])


@BOTH
def test_a_submission_that_never_arrived_is_repeated(api, provider, submit, model):
    def lose(batch):
        provider.batches.clear()
        provider.on_create = lambda batch: None
        return 502

    provider.on_create = lose
    assert counts(api.wait(submit(6, model))) == {"correct": 6}
    assert (provider.sizes, provider.leftovers) == ([6], [])


@BOTH
def test_cancelling_cancels_the_batch_and_keeps_what_was_done(api, provider, submit, model):
    provider.holds, provider.done_by_then = True, 2
    run = submit(6, model)
    until(lambda: provider.batches and provider.batches[0].polls)
    waiting = api.summary(run)
    assert "6 calls have been waiting in 1 batch at the provider since" in waiting["message"]
    assert (waiting["calls_in_batches"], waiting["in_flight"]) == (6, 0)
    assert not any(worker.busy > 1 for worker in api.call(api.broker.status).workers)
    for file in provider.files:
        FileObject.model_validate(provider._file(file))
    assert "Cancel the run first" in json.dumps(api.request("DELETE", f"/v1/runs/{run}", 422))

    api.post(f"/v1/runs/{run}/pause")
    api.wait(run)
    api.post(f"/v1/runs/{run}/cancel")
    cancelled = api.wait(run)
    assert (counts(cancelled), provider.leftovers) == ({"correct": 2, "pending": 4}, [])
    provider.holds = False
    api.post(f"/v1/runs/{run}/resume")
    assert (counts(api.wait(run)), provider.sizes) == ({"correct": 6}, [6, 4])


def test_a_batch_that_someone_cancels_at_the_provider_pauses_the_run(api, provider, submit):
    provider.on_create = provider.cancel
    paused = api.wait(submit())
    assert (paused["status"], provider.sizes) == ("paused", [6])
    assert "cancelled at the provider" in paused["message"]


@pytest.mark.parametrize(
    "budget",
    [
        {"token_budget": 1500},
        {"token_budget": 1500, "max_tokens": 200},
        {"cost_budget": 0.00075, "max_tokens": 200, "prices": {"input": 1, "output": 1}},
    ],
)
def test_a_budget_is_checked_before_submitting(api, provider, submit, budget):
    paused = api.wait(run := submit(30, **budget))
    assert (paused["status"], "budget" in paused["message"]) == ("paused", True)
    assert 1000 < sum(provider.sizes) * 120 <= 1500
    assert paused["counts"]["correct"] == sum(provider.sizes)
    api.post(f"/v1/runs/{run}/resume", {"token_budget": None, "cost_budget": None})
    assert (counts(api.wait(run)), sum(provider.sizes)) == ({"correct": 30}, 30)


def test_a_money_budget_with_no_prices_submits_nothing(api, provider, submit):
    assert "without prices" in api.wait(submit(cost_budget=1))["message"]
    assert not provider.batches
