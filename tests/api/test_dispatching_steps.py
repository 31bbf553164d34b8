"""Paying once, and each model's own pace, as the API sees them."""

import asyncio
import random

import pytest

from tests.api.deployment import Deployment, by_the_rules, number, problems, solved
from tests.support.servers import until
from tripos.api.db import runs, schema
from tripos.api.scoring import tally
from tripos.broker import progress
from tripos.broker.memory import MemoryBroker
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Failed
from tripos.schema.usage import Usage

CALL = Usage(calls=1, prompt_tokens=10, cost=0.25)


def chat(paid, *, stop_at=None, then=None):
    """A solver of four calls. After `stop_at` of them it gives `then`, or hangs."""

    async def solve(job):
        usage = Usage()
        for turn in range(len(job.steps), 4):
            await progress.steps_stored()
            if turn == stop_at:
                return then.model_copy(update={"usage": usage}) if then else await asyncio.Future()
            paid.append((number(job), turn))
            progress.record_step(turn, CALL)
            usage += CALL
        assert job.steps == list(range(len(job.steps)))
        return solved(number(job), usage=usage)

    return solve


class Stuttering(MemoryBroker):
    async def receive(self, limit, wait):
        return await super().receive(limit, wait) * 2


def test_an_interrupted_chat_goes_on_from_its_last_step_and_each_is_counted_once(settings):
    paid = []
    with Deployment(settings, Stuttering()) as first:
        first.solver.outcome = chat(paid, stop_at=3)
        first.submit(problems(6))
        until(lambda: first.summary("run")["usage"]["calls"] == 12)
    with Deployment(settings, Stuttering()) as second:
        assert second.summary("run")["usage"]["cost"] == 3
        second.solver.outcome = chat(paid)
        second.post("/v1/runs/run/resume")
        summary = second.wait("run")
    assert len(paid) == len(set(paid)) == summary["usage"]["calls"] == 24
    assert (summary["counts"]["correct"], summary["usage"]["cost"]) == (6, 6)


@pytest.mark.parametrize(
    ("resumable", "tries", "calls"), [(True, 1, 4), (True, 2, 6), (False, 1, 6)]
)
def test_a_retry_goes_on_from_the_steps_unless_they_may_be_the_cause(
    sqlite_api, resumable, tries, calls
):
    paid, failure = [], Failed(error="HTTP 500", resumable=resumable)
    sqlite_api.solver.outcome = chat(paid, stop_at=2, then=failure)
    for _ in range(tries):
        assert sqlite_api.run(problems(1), name="run")["counts"]["failed"] == 1
    sqlite_api.solver.outcome = chat(paid)
    summary = sqlite_api.run(problems(1), name="run")
    assert (summary["counts"]["correct"], summary["usage"]["calls"], len(paid)) == (1, calls, calls)


def test_a_stalled_model_holds_up_no_other_and_its_run_says_so(sqlite_api):
    async def solve(job):
        if job.model == "stalled":
            progress.waiting("It answers 503.")
            await asyncio.Future()
        return solved(number(job))

    api = sqlite_api
    api.solver.outcome = solve
    api.submit(problems(50), name="stuck", model="stalled")
    until(lambda: len(api.solver.jobs) == api.slots)
    assert api.run(problems(50), model="well")["counts"]["correct"] == 50
    message = until(lambda: api.summary("stuck")["message"])
    assert message.startswith("All 4 calls of the run have been waiting for ")
    assert message.endswith(" s. It answers 503.")


def test_the_rules_never_wait_for_a_judge_model(sqlite_api):
    def judge(job):
        judged = by_the_rules(job)
        for item, judgement in zip(job.items, judged.judgements, strict=True):
            judgement.needs_model = job.rules_only and int(item.answer) < 10
        return judged

    api = sqlite_api
    api.judge.outcome = judge
    api.judge.hold(lambda job: not job.rules_only)
    api.submit(problems(40), judge_model="slow")
    until(lambda: api.summary("run")["counts"]["correct"] == 30)
    graded = api.post("/v1/grade", {"items": [{"answer": "11", "response": r"\boxed{11}"}]})
    assert graded["verdicts"][0]["verdict"] == "correct"
    api.judge.release()
    assert api.wait("run")["counts"]["correct"] == 40
    assert [len(job.items) for job in api.judge.jobs if not job.rules_only] == [0] + [1] * 10


def test_a_run_waits_for_a_worker_that_may_come_and_pauses_if_its_model_is_unknown(tmp_path):
    with Deployment(Settings(home=tmp_path), slots=0) as api:
        api.add_worker("judge", 1)
        api.add_worker("solver", 1, only=["theirs"])
        api.submit(problems(2), model="ours")
        waiting = "Waiting for a solver worker that serves 'ours'."
        until(lambda: api.summary("run")["message"] == waiting)
        api.add_worker("solver", 1, models=["hours"], any_model=False)
        summary = api.wait("run")
        assert summary["status"] == "paused" and "workers have hours." in summary["message"]
        assert not api.solver.jobs


def test_a_named_run_is_one_run_whether_or_not_a_worker_was_there_to_name_its_model(tmp_path):
    settings = Settings(home=tmp_path)
    with Deployment(settings, slots=0) as api:
        api.submit(problems(3), name="x")
        api.add_worker("solver", 1, model="default-model")
        api.add_worker("judge", 1)
        api.wait("x")
        assert api.run(problems(3), name="x")["name"] == "x"
        assert api.run(problems(3), name="x", model="another")["name"] == "x-2"
        api.run(problems(3, start=10), name="y")
        assert len(api.solver.jobs) == 9
    with Deployment(settings, slots=0) as api:
        assert api.submit(problems(3, start=10), name="y")["status"] == "finished"
        assert api.submit(problems(3), name="x")["name"] == "x"


def test_a_tally_that_is_kept_attempt_by_attempt_equals_one_counted_afresh(api):
    draw, paid = random.Random(0), []

    by_position = schema.scores.select().order_by("position")

    def solve(job):
        failure = Failed(error="HTTP 400", usage=CALL)
        return draw.choice([chat(paid), chat(paid), lambda _: failure, lambda _: solved(7)])(job)

    def check():
        with api.app.state.store.write() as db:
            run = runs.find(db, "run")
            kept, scores = dict(run.tally), db.execute(by_position).all()
            tally.recount(db, run, range(3))
            assert (run.tally, db.execute(by_position).all()) == (kept, scores)
        return run.status == "finished"

    api.solver.outcome = solve
    api.submit(problems(3), repeat=12)
    until(lambda: len(api.solver.jobs) > 12)
    until(check)
    assert api.summary("run")["maj_at_k"]
