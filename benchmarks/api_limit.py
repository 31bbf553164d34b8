"""How many attempts a second one API can take through Redis, and what gives way first.

python -m benchmarks.api_limit [--sizes CHARACTERS ...] [--postgres]

The API and Redis are real, and the workers are stand-ins. An attempt sends three steps and a
result, and gets a verdict. The offered load is doubled until the API no longer keeps up with it.
Meanwhile the run's summary is asked for twice a second, as a watching client would.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks import stand_ins
from benchmarks.large_replies import prose
from tests.support.cluster import Cluster, open_cluster, sums
from tests.support.servers import postgres_server, until

REPEAT = 16
_LOOK_SECONDS = 0.5
_KEEPS_UP = 0.75
"""Of the offered load. The time includes the last attempt's, so even an idle API is below 1."""
_BUSY = 0.8
"""Of a core. None of these processes can use much more than one."""


class Level(NamedTuple):
    offered: int
    rate: float
    cores: dict[str, float]
    depths: list[int]
    """Of the `results` queue."""
    summary_seconds: list[float]
    api_mb: float


class Deployment(NamedTuple):
    cluster: Cluster
    processes: dict[str, psutil.Process]
    load: Any
    """Shared with the stand-ins: attempts a second, and how many to have begun in all."""


@contextmanager
def deployed(size: int, first: int, postgres: bool) -> Iterator[Deployment]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings: dict[str, Any] = {}
        if postgres:
            settings["database_url"] = f"{stack.enter_context(postgres_server())}/postgres"
        cluster = stack.enter_context(open_cluster(folder, **settings))
        spawning = multiprocessing.get_context("spawn")
        load = spawning.Array("i", [first, 0])
        given = cluster.redis.url, prose(size), load
        workers = spawning.Process(target=stand_ins.work, args=given)
        workers.start()
        stack.callback(workers.join)
        stack.callback(workers.kill)
        cluster.deploy(solvers=0, judges=0)
        until(lambda: cluster.client.status().workers)
        pids = {"API": cluster.of("api")[0].process.pid, "Redis": cluster.redis.process.pid}
        if postgres:
            [pids["Postgres"]] = (
                p.pid for p in psutil.Process().children() if p.name() == "postgres"
            )
        processes = {name: psutil.Process(pid) for name, pid in pids.items()}
        yield Deployment(cluster, processes | {"stand-ins": psutil.Process(workers.pid)}, load)


def measure(deployment: Deployment, run: str, offered: int, seconds: float) -> Level:
    """From the first step of these attempts to their last verdict, so that no backlog is left."""
    client, processes = deployment.cluster.client, deployment.processes
    count = round(offered * seconds)
    total = deployment.load[1] + count
    before = {name: _cpu(each) for name, each in processes.items()}
    deployment.load[:] = offered, total
    time.sleep(stand_ins.ATTEMPT_SECONDS / 4)
    start, waits, depths, left = time.monotonic(), [], [], count
    while left:
        time.sleep(min(_LOOK_SECONDS, 0.1 + left / offered))
        depths.append(client.status().queues["results"])
        asked_at = time.monotonic()
        summary = client.summary(run)
        waits.append(time.monotonic() - asked_at)
        if summary.status != "running" or summary.counts.failed:
            raise SystemExit(f"The run is {summary.status}; try more --problems. {summary.counts}")
        left = total - summary.counts.correct
    seconds = time.monotonic() - start
    if summary.usage.calls != 3 * total:
        raise SystemExit(f"{summary.usage.calls} calls were stored, for {total} attempts.")
    cores = {name: (_cpu(each) - before[name]) / seconds for name, each in processes.items()}
    megabytes = processes["API"].memory_info().rss / 1e6
    return Level(offered, count / seconds, cores, depths, waits, megabytes)


def row(level: Level) -> str:
    costs = [f"{cores:.2f} ({1000 * cores / level.rate:.2f})" for cores in level.cores.values()]
    samples = level.depths, [1000 * seconds for seconds in level.summary_seconds]
    spreads = [f"{statistics.median(each):.0f}, {max(each):.0f}" for each in samples]
    rates = str(level.offered), f"{level.rate:.0f}"
    return _columns([*rates, *costs, *spreads, f"{level.api_mb:.0f}"])


def finding(levels: list[Level]) -> str:
    last, best = levels[-1], max(level.rate for level in levels)
    name, cores = max(last.cores.items(), key=lambda pair: pair[1])
    if cores < _BUSY:
        cause = "No process had a core's work, so the disk or a busy machine was the limit"
    elif name == "stand-ins":
        cause = "The stand-ins gave way first, so this is not the API's limit"
    else:
        cause = f"{name} gave way first, with {cores:.2f} of a core"
    return f"At most {best:.0f} attempts a second. {cause}."


def _columns(cells: list[str]) -> str:
    return "".join(f"{cell:>15}" for cell in cells)


def _cpu(process: psutil.Process) -> float:
    """With its children's, since Postgres has one for each connection."""
    return float(sum(sum(each.cpu_times()[:4]) for each in (process, *process.children())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 100_000], help="of a reply")
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    parser.add_argument("--first", type=int, default=100, help="attempts offered a second")
    parser.add_argument("--seconds", type=float, default=7, help="to offer each load for")
    parser.add_argument("--problems", type=int, default=3000, help=f"each has {REPEAT} repeats")
    given = parser.parse_args()
    for size in given.sizes:
        with deployed(size, given.first, given.postgres) as deployment:
            database = "Postgres" if given.postgres else "SQLite"
            print(f"\nReplies of {size:,} characters, on {database}.")
            print("Each process has its share of a core (and its ms of CPU an attempt).")
            print("The queue's depth and the summary's time are the median and the most.")
            queues = ["results queue", "summary ms", "API's MB"]
            print(_columns(["offered/s", "done/s", *deployment.processes, *queues]))
            run = deployment.cluster.submit(sums(given.problems), repeat=REPEAT)
            levels: list[Level] = []
            while not levels or levels[-1].rate > _KEEPS_UP * levels[-1].offered:
                offered = given.first * 2 ** len(levels)
                levels.append(measure(deployment, run, offered, given.seconds))
                print(row(levels[-1]), flush=True)
            print(finding(levels))


if __name__ == "__main__":
    main()
