"""The broker's and the API's own costs.

python -m benchmarks.broker [jobs] [grading] [--size N]

jobs      CPU to send, do and collect an empty job, Redis's included, beside RQ's stock workers
grading   `/v1/grade` in batches of 64 with one and two judge workers, beside the library's call
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import rq

from tests.support.cluster import open_cluster
from tests.support.servers import RedisServer
from tripos.broker import open_broker
from tripos.judge import grade
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Job, Judged, JudgeJob, Outcome, Ticket
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging
from tripos.schema.status import WorkerInfo

SLOTS, BATCH, CALLERS = 200, 64, 4
IDLE_SECONDS = 10


@contextmanager
def cpu_seconds(*pids: int | None) -> Iterator[Callable[[], float]]:
    def used() -> float:
        return float(sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in pids))

    start = used()
    yield lambda: used() - start


def empty_job(name: str) -> JudgeJob:
    return JudgeJob(ticket=Ticket(job=name), items=[], judging=Judging())


async def do_nothing(job: Job) -> Outcome:
    return Judged(judgements=[])


async def ours(redis: RedisServer, url: str | None, count: int) -> tuple[float, float, float]:
    """CPU seconds a job in bulk, seconds for one job alone, and the share of a core at rest."""
    async with open_broker(Settings.model_validate({"redis_url": url})) as broker:
        stop, worker = asyncio.Event(), WorkerInfo(name="bench", role="judge", slots=SLOTS)
        working = asyncio.create_task(broker.work(worker, do_nothing, stop))
        with cpu_seconds(None, redis.process.pid) as used:
            await broker.send([empty_job(f"bulk-{number}") for number in range(count)])
            left = count
            while left:
                deliveries = await broker.receive(500, 1)
                await broker.acknowledge(deliveries)
                left -= len(deliveries)
            bulk = used() / count
        trips = []
        for number in range(200):
            start = time.perf_counter()
            await broker.ask(empty_job(f"alone-{number}"), 60)
            trips.append(time.perf_counter() - start)
        with cpu_seconds(None, redis.process.pid) as used:
            await asyncio.sleep(IDLE_SECONDS)
            idle = used() / IDLE_SECONDS
        stop.set()
        await working
    return bulk, statistics.median(trips), idle


def stock(redis: RedisServer, kind: type[rq.Worker | rq.SimpleWorker], count: int) -> float:
    with redis.client() as connection, cpu_seconds(None, redis.process.pid) as used:
        queue = rq.Queue(kind.__name__, connection)
        jobs = queue.enqueue_many([rq.Queue.prepare_data("os.getpid") for _ in range(count)])
        # Its channel for commands can hang at shutdown, and plays no part in a job.
        unsubscribed = type(kind.__name__, (kind,), {"subscribe": lambda self: None})
        unsubscribed([queue], connection=connection).work(burst=True, logging_level="WARNING")
        assert all(job.return_value() for job in jobs)
        return used() / count


def empty_jobs(folder: Path, count: int) -> None:
    with RedisServer(folder) as redis:
        urls = {"Redis": redis.url, "in-process": None}
        measured = {name: asyncio.run(ours(redis, url, count)) for name, url in urls.items()}
        forking = stock(redis, rq.Worker, count // 20 + 1)
        simple = stock(redis, rq.SimpleWorker, count // 4 + 1)
    print(f"RQ Worker           {1000 * forking:6.2f} ms of CPU a job")
    print(f"RQ SimpleWorker     {1000 * simple:6.2f} ms of CPU a job")
    for name, (bulk, alone, idle) in measured.items():
        print(
            f"Tripos, {name:11} {1000 * bulk:6.2f} ms of CPU a job ({bulk / simple:.2f} of "
            f"SimpleWorker's); one job there and back in {1000 * alone:.1f} ms; "
            f"{idle:.1%} of a core at rest"
        )


def grading(folder: Path, count: int) -> None:
    items = [
        GradeItem(
            answer=rf"\frac{{{n}}}{{7}} + \sqrt{{2}}", response=rf"So \boxed{{\sqrt2+{n}/7}}."
        )
        for n in range(3 * count)
    ]
    grade("1", "1")
    start = time.perf_counter()
    assert all(grade(i.response, i.answer or "").verdict == "correct" for i in items[:count])
    library = count / (time.perf_counter() - start)
    print(f"The library's call: {library:,.0f} items a second")
    with open_cluster(folder) as cluster, ThreadPoolExecutor(CALLERS) as callers:
        cluster.deploy(solvers=0, judges=0)
        for judges in (1, 2):
            cluster.await_ready(cluster.add_worker("judge"))
            time.sleep(1)
            list(cluster.client.grade(items[: 4 * BATCH]))
            fresh = items[judges * count :][:count]
            batches = [fresh[at : at + BATCH] for at in range(0, count, BATCH)]
            start = time.perf_counter()
            assert sum(callers.map(lambda b: len(list(cluster.client.grade(b))), batches)) == count
            rate = count / (time.perf_counter() - start)
            print(f"/v1/grade, {judges} judge: {rate:,.0f} a second, {rate / library:.2f} of that")


def main() -> None:
    # `jobs` goes last, because RQ's stock workers leave their signal handlers behind.
    parts = {"grading": grading, "jobs": empty_jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--size", type=int, default=3200, help="jobs or items")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part named {unknown.pop()!r}")
    for name, measure in parts.items():
        if name in (arguments.parts or parts):
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), arguments.size)


if __name__ == "__main__":
    main()
