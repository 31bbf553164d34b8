"""Four solver workers against one on a slow model, and one solver's memory with 200 chats.

python -m benchmarks.scale [--delay SECONDS] [--concurrency N] [--rounds N] [--chats N]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.cluster import Cluster, open_cluster, sums


@contextmanager
def deployed(solvers: int, concurrency: int, delay: float) -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory() as folder,
        open_cluster(Path(folder), concurrency=concurrency) as cluster,
    ):
        cluster.model.delay = delay
        cluster.deploy(solvers)
        yield cluster


def throughput(solvers: int, concurrency: int, delay: float, rounds: int) -> float:
    """Attempts a second, from submitting to the last verdict."""
    count = solvers * concurrency * rounds
    with deployed(solvers, concurrency, delay) as cluster:
        start = time.perf_counter()
        counts = cluster.client.wait(cluster.submit(sums(count))).counts
        rate = count / (time.perf_counter() - start)
    assert counts.correct == count - count // 3
    limit = solvers * concurrency / (3 * delay)
    print(f"{solvers} x {concurrency} slots: {rate:.2f} attempts/s, of the model's {limit:.2f}")
    return rate


def memory(chats: int) -> None:
    with deployed(1, chats, 2) as cluster:
        solver = psutil.Process(cluster.of("solver")[0].process.pid)
        run, most = cluster.submit(sums(3 * chats)), 0
        while cluster.client.summary(run).status == "running":
            most = max(most, solver.memory_info().rss)
            time.sleep(0.2)
        print(f"One solver, {cluster.model.peak} model calls at once: {most / 1e6:.0f} MB resident")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=1, help="for each of an attempt's 3 calls")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=10, help="attempts for each slot")
    parser.add_argument("--chats", type=int, default=200, help="in flight, to measure memory")
    arguments = vars(parser.parse_args())
    chats = arguments.pop("chats")
    one, four = throughput(1, **arguments), throughput(4, **arguments)
    print(f"4 solvers give {four / one:.2f} times the throughput of 1")
    memory(chats)


if __name__ == "__main__":
    main()
