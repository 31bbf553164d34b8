"""The API on an in-process broker, with workers whose every outcome a test chooses."""

import asyncio
import inspect
import re
from contextlib import ExitStack

from fastapi.testclient import TestClient

from tests.support.apps import create_app
from tests.support.servers import until
from tripos.broker.memory import MemoryBroker
from tripos.judge import Submission, grading
from tripos.judge.registry import built_in
from tripos.schema.controls import Controls
from tripos.schema.jobs import Judged, Provenance, Solved
from tripos.schema.message import Message
from tripos.schema.status import WorkerInfo
from tripos.schema.usage import Usage


def problems(count, start=0, **fields):
    return [
        {"id": f"p{n}", "problem": f"Say {n}.", "answer": str(n), **fields}
        for n in range(start, start + count)
    ]


def number(job):
    return int(re.search(r"\d+", job.problem)[0])


def solved(answer, ending="answered", usage=None, **provenance):
    response = "I do not know." if answer is None else f"\\boxed{{{answer}}}"
    return Solved(
        response=response,
        messages=[Message.of("assistant", response)],
        ending=ending,
        usage=usage or Usage(prompt_tokens=70, completion_tokens=30, calls=1, seconds=2),
        provenance=Provenance(**provenance),
    )


def by_the_rules(job):
    if job.task == "controls":
        return Judged(judgements=[], controls=Controls(model="any", kind="answers"))
    grader = built_in("exact" if job.judging.judge == "exact" else "rules")
    submissions = (Submission(item, job.judging) for item in job.items)
    return Judged(judgements=[grading.judge(grader, each) for each in submissions])


class Workers:
    """Of one role. Each job is noted, waits while `held(job)`, and ends as `outcome(job)`."""

    def __init__(self, outcome):
        self.outcome, self.jobs, self.held = outcome, [], lambda job: False

    def hold(self, held=lambda job: True):
        self.held = held

    def release(self):
        self.held = lambda job: False

    async def __call__(self, job):
        self.jobs.append(job)
        while self.held(job):
            await asyncio.sleep(0.005)
        outcome = self.outcome(job)
        return await outcome if inspect.isawaitable(outcome) else outcome


class Deployment:
    def __init__(self, settings, broker=None, *, slots=4, host="127.0.0.1"):
        self.broker, self.slots = broker or MemoryBroker(), slots
        self.app = create_app(settings, self.broker, host=host)
        self.http = TestClient(self.app, base_url="http://127.0.0.1:8000", follow_redirects=False)
        self.solver = Workers(lambda job: solved(number(job)))
        self.judge = Workers(by_the_rules)
        self._stack = ExitStack()

    def __enter__(self):
        self._stack.enter_context(self.http)
        if self.slots:
            self.add_worker("solver", self.slots, model="default-model")
            self.add_worker("judge", self.slots)
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._stack.close()

    def call(self, function, *args):
        return self.http.portal.call(function, *args)

    def add_worker(self, role, slots, **advert):
        before = len(self.call(self.broker.status).workers)
        info = WorkerInfo(name=f"{role}-{before}", role=role, slots=slots, **advert)
        work = self.broker.work, info, getattr(self, role), asyncio.Event()
        self._stack.callback(self.http.portal.start_task_soon(*work).cancel)
        until(lambda: len(self.call(self.broker.status).workers) > before, every=0.005)

    def request(self, method, path, status=200, **options):
        response = self.http.request(method, path, **options)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.request("GET", path, params=params)

    def post(self, path, body=None, status=200):
        return self.request("POST", path, status, json=body)

    def submit(self, rows, **settings):
        return self.post("/v1/runs", {"problems": rows, **settings}, 202)

    def summary(self, run):
        return self.get(f"/v1/runs/{run}")

    def attempts(self, run, **params):
        return self.get(f"/v1/runs/{run}/attempts", **params)["attempts"]

    def wait(self, run):
        def at_rest():
            summary = self.summary(run)
            return summary["status"] != "running" and not summary["in_flight"] and summary

        return until(at_rest, every=0.02)

    def run(self, rows, **settings):
        return self.wait(self.submit(rows, **settings)["id"])
