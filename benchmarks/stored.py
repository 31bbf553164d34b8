"""How quickly the API answers with 320,000 attempts stored.

python -m benchmarks.stored [PROBLEMS] [--size N] [--repeat N]

The attempts are stored by the dispatcher's own code, from made-up results. Each worked solution
serves as a transcript, so use MATH for real sizes.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.growth import load
from tests.support.cluster import Service, open_cluster
from tripos.api.runs.reader import Store
from tripos.api.scheduling import feed, flight
from tripos.runtime.settings import Settings
from tripos.schema.grade import Judgement, Verdict
from tripos.schema.jobs import (
    Job,
    Judged,
    JudgeJob,
    Provenance,
    Result,
    Solved,
    SolveJob,
)
from tripos.schema.message import Message
from tripos.schema.status import Status, WorkerInfo
from tripos.schema.usage import Usage


class MadeUp:
    def __init__(self, problems: list[dict[str, Any]]) -> None:
        self._solutions = {each["problem"]: each.get("solution", "") for each in problems}
        self._random = random.Random(0)

    def result(self, job: Job) -> Result:
        if isinstance(job, JudgeJob):
            judged = Judged(judgements=[self._judgement(item.problem) for item in job.items])
            return Result(ticket=job.ticket, outcome=judged)
        assert isinstance(job, SolveJob)
        response, seconds = self._solutions[job.problem], self._random.lognormvariate(2, 1)
        solved = Solved(
            response=response,
            messages=[
                Message.of("user", job.problem),
                Message.of("assistant", response),
            ],
            ending="answered",
            usage=Usage(prompt_tokens=900, completion_tokens=400, calls=3, seconds=seconds),
            provenance=Provenance(),
        )
        return Result(ticket=job.ticket, outcome=solved)

    def _judgement(self, problem: str | None) -> Judgement:
        right = self._random.random() < len(problem or "") % 11 / 10
        answer = "0" if right else str(self._random.randrange(1, 6))
        verdict = Verdict(
            verdict="correct" if right else "incorrect",
            extracted=answer,
            reason=f"The answer {answer} was compared with the reference as an exact number.",
            decided_by="rules",
            fault=None if right else "wrong_answer",
        )
        return Judgement(verdict=verdict, vote=answer * 16)


def fill(home: Path, made_up: MadeUp, begun: Sequence[str] = ()) -> None:
    status = Status(
        workers=[
            WorkerInfo(name="solver", role="solver", slots=250),
            WorkerInfo(name="judge", role="judge", slots=16),
        ],
        queues={},
    )
    results: list[Result] = []
    with closing(Store(Settings(home=home, database_url=None), shared=True)) as store:
        with store.write() as db:
            flight.put_back(db, begun)  # An API that began them has left a few jobs in Redis.
        while True:
            with store.write() as db:
                orders = feed.turn(db, store.owner, feed.TurnInput(status, results))
            if not (results := [made_up.result(job) for job in orders.urgent + orders.jobs]):
                return


def export(http: httpx.Client, api: Service) -> None:
    process = psutil.Process(api.process.pid)
    before = peak = process.memory_info().rss
    lines, start = 0, time.perf_counter()
    with http.stream("GET", "/v1/runs/large/export") as response:
        for chunk in response.iter_bytes():
            lines += chunk.count(b"\n")
            peak = max(peak, process.memory_info().rss)
    print(
        f"Export: {lines:,} lines in {time.perf_counter() - start:.0f} s; "
        f"the API's memory went from {before / 1e6:.0f} MB to at most {peak / 1e6:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="?")
    parser.add_argument("--size", type=int, default=5000, help="problems")
    parser.add_argument("--repeat", type=int, default=64)
    arguments = parser.parse_args()
    problems = load(arguments.problems)[: arguments.size]
    total, subject = len(problems) * arguments.repeat, problems[-1]["subject"]
    with tempfile.TemporaryDirectory() as folder, open_cluster(Path(folder)) as cluster:
        api = cluster.add_api()
        body = {"problems": problems, "repeat": arguments.repeat, "name": "large"}
        submitted = httpx.post(f"{api.url}/v1/runs", json=body, timeout=600).raise_for_status()
        print(f"Submitting {total:,} attempts: {submitted.elapsed.total_seconds():.2f} s")
        api.kill()

        home, start = Path(folder, "home"), time.process_time()
        fill(home, MadeUp(problems), begun=[submitted.json()["id"]])
        cost, size = (time.process_time() - start) / total, (home / "tripos.db").stat().st_size
        print(f"Storing: {cost * 1000:.2f} ms of CPU an attempt, and {size / 1e6:.0f} MB in all")

        api = cluster.add_api()
        with httpx.Client(base_url=api.url, timeout=600) as http:
            assert http.get("/v1/runs").json()[0]["counts"]["pending"] == 0
            api.kill()
            api.start()  # So that nothing below comes from the API's memory.
            cluster.await_ready(api)
            for path in (
                "/v1/runs/large",
                "/v1/runs/large/attempts?verdict=incorrect",
                f"/v1/runs/large/attempts?loss=wrong_answer&subject={subject}",
                "/v1/runs/large/attempts?only=to_review",
                f"/v1/runs/large/attempts?verdict=correct&offset={total // 3}",
                "/runs/large",
                "/runs/large?verdict=incorrect",
            ):
                print(
                    f"GET {path}: {http.get(path).raise_for_status().elapsed.total_seconds():.2f} s"
                )
            export(http, api)


if __name__ == "__main__":
    main()
