from tests.api.deployment import Deployment, number, problems, solved
from tests.support.servers import until
from tripos.broker.base import BrokerDown
from tripos.broker.memory import MemoryBroker
from tripos.schema.blobs import unpack


def queued(api):
    return api.get("/v1/status")["queues"]["solver"]


def test_the_window_follows_the_slots(api):
    api.solver.hold()
    api.submit(problems(100))
    until(lambda: (len(api.solver.jobs), queued(api)) == (4, 4))
    api.add_worker("solver", 10, model="default-model")
    until(lambda: (len(api.solver.jobs), queued(api)) == (14, 14))
    assert api.summary("run")["in_flight"] == 28


def test_a_small_run_behind_a_huge_one_takes_the_next_free_slot(api):
    api.solver.hold()
    api.submit(problems(1000), repeat=8, name="huge")
    until(lambda: queued(api) == 4 and len(api.solver.jobs) == 4)
    api.submit(problems(3, start=5000), name="small")
    until(lambda: queued(api) == 7)
    first = api.solver.jobs[0]
    api.solver.hold(lambda job: job is not first and number(job) < 5000)
    assert api.wait("small")["counts"]["correct"] == 3
    assert sorted(map(number, api.solver.jobs[4:7])) == [5000, 5001, 5002]


def test_long_responses_wait_in_the_database_until_the_judge_has_room(settings):
    long = "Thinking. " * 100_000
    with Deployment(settings, slots=40) as api:
        api.solver.outcome = lambda job: solved(0).model_copy(
            update={"response": f"{long}{number(job)}"}
        )
        api.judge.hold()
        api.submit(problems(40))
        until(lambda: api.summary("run")["usage"]["calls"] == 40)
        until(lambda: len(api.judge.jobs) == 32)
        assert api.summary("run")["in_flight"] == 32
        for job in api.judge.jobs:
            assert [item.response for item in job.items] == [unpack(job.packed[0])]


class Unreliable(MemoryBroker):
    """Loses the first solve job, and gives every result twice."""

    lost = None

    async def send(self, jobs, *, urgent=False):
        if self.lost is None:
            self.lost, *jobs = jobs
        await super().send(jobs, urgent=urgent)

    async def receive(self, limit, wait):
        return await super().receive(limit, wait) * 2


def test_lost_jobs_are_sent_again_and_repeated_results_count_once(settings):
    with Deployment(settings.model_copy(update={"lease_seconds": 1}), Unreliable()) as api:
        summary = api.run(problems(10))
        assert (summary["counts"]["correct"], summary["usage"]["calls"]) == (10, 10)
        assert sorted(map(number, api.solver.jobs)) == list(range(10))
        assert "tripos_jobs_lost_total 1.0" in api.http.get("/metrics").text


class Forgetful(MemoryBroker):
    async def missing(self, job_ids):
        return dict.fromkeys(job_ids if self.forgets else (), "none")


def test_the_first_response_is_kept_even_from_a_job_that_was_given_up(settings):
    broker = Forgetful()
    broker.forgets = True
    with Deployment(settings.model_copy(update={"lease_seconds": 1}), broker) as api:
        api.solver.hold()
        api.submit(problems(1))
        until(lambda: len(api.solver.jobs) >= 2)
        broker.forgets, first = False, api.solver.jobs[0]
        api.solver.outcome = lambda job: solved(0 if job is first else 99)
        api.solver.hold(lambda job: job is not first)
        assert api.wait("run")["counts"]["correct"] == 1
        api.solver.release()
        api.run(problems(1), name="later")
        assert api.attempts("run")[0]["response"] == r"\boxed{0}"


class Flaky(MemoryBroker):
    down = True

    async def send(self, jobs, *, urgent=False):
        if self.down:
            raise BrokerDown("Redis does not answer.")
        await super().send(jobs, urgent=urgent)


def test_a_run_says_that_the_queue_is_down_and_goes_on_after(settings):
    with Deployment(settings, Flaky()) as api:
        api.submit(problems(10))
        until(lambda: api.summary("run")["message"] == "Redis does not answer.")
        assert api.http.get("/readyz").status_code == 503
        api.broker.down = False
        assert api.wait("run")["counts"]["correct"] == len(api.solver.jobs) == 10
        assert api.http.get("/readyz").status_code == 200


def test_a_run_keeps_the_prompts_that_it_began_with(sqlite_api):
    sqlite_api.solver.outcome = lambda job: solved(
        0, prompts={"system": "Old."}, notes=[f"note {number(job) % 2}"]
    )
    (provenance,) = sqlite_api.run(problems(20))["provenance"]
    assert sqlite_api.solver.jobs[-1].prompts == {"system": "Old."}
    assert sorted(provenance["notes"]) == ["note 0", "note 1"]


def test_looking_at_an_interrupted_run_spends_nothing(settings):
    with Deployment(settings) as first:
        first.solver.hold(lambda job: job not in first.solver.jobs[:3])
        first.submit(problems(20))
        until(lambda: first.summary("run")["counts"]["correct"] == 3)
    with Deployment(settings) as second:
        second.run(problems(1, start=50), name="other")
        summary = second.summary("run")
        assert (summary["status"], summary["in_flight"]) == ("paused", 0)
        assert len(second.solver.jobs) == 1
        second.post("/v1/runs/run/resume")
        assert second.wait("run")["counts"]["correct"] == 20
        done = [*first.solver.jobs[:3], *second.solver.jobs[1:]]
        assert sorted(map(number, done)) == list(range(20))


def test_a_second_process_follows_a_run_and_takes_over_when_the_first_drains(settings):
    with Deployment(settings) as first, Deployment(settings) as second:
        first.solver.hold()
        first.submit(problems(20), name="same")
        until(lambda: len(first.solver.jobs) == 4)
        assert second.submit(problems(20), name="same")["status"] == "running"
        second.run(problems(1, start=50), name="own")
        assert list(map(number, second.solver.jobs)) == [50]
        drained = first.http.portal.start_task_soon(first.app.state.dispatcher.drain)
        until(lambda: queued(first) == 0)
        first.solver.release()
        drained.result(60)
        assert second.wait("same")["counts"]["correct"] == 20
        assert (len(first.solver.jobs), len(second.solver.jobs)) == (4, 17)
