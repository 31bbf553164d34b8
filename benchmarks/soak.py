"""One long run under random faults, which must end exactly as an undisturbed one does.

python -m benchmarks.soak [--problems N] [--seed N] [--only FAULT ...]

Each attempt is a chat of three slow calls, so the faults strike in the middle of chats. As root it
also fills the database's disk, which is then a small file system of its own.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tests.support.cluster import Cluster, open_cluster, sums
from tests.support.faults import FAULTS, Storm, signed, small_disk
from tests.support.servers import until

REPEAT, SLOTS = 2, 8
LAST_STRETCH = 400
"""No fault begins with fewer attempts left, since it needs busy workers to strike at."""


def soak(cluster: Cluster, problems: int, seed: int, faults: list[Callable[[Storm], None]]) -> None:
    model = cluster.model
    model.script = signed
    cluster.deploy(solvers=2, judges=2, cuttable=True)
    undisturbed = cluster.client.wait(cluster.submit(sums(problems), repeat=REPEAT))

    model.delay, model.calls = 0.3, 0
    model.chats.clear()
    start, chance, inflicted = time.monotonic(), random.Random(seed), Counter[str]()
    run = cluster.submit(sums(problems), repeat=REPEAT)
    storm = Storm(cluster, run, seed)
    until(storm.has_stored, 600)
    while (left := cluster.client.summary(run).counts.pending) > LAST_STRETCH:
        fault = chance.choice(faults)
        print(f"{time.monotonic() - start:5.0f} s, {left} left: {fault.__name__}", flush=True)
        storm.inflict(fault)
        inflicted[fault.__name__] += 1
        time.sleep(chance.uniform(0, 3))
    if not inflicted:
        raise SystemExit("The run was too short for any fault to strike. Give more --problems.")
    storm.check(undisturbed)

    needed, counted = undisturbed.usage.calls, cluster.client.summary(run).usage.calls
    print(f"{inflicted.total()} faults: {dict(sorted(inflicted.items()))}")
    print(f"{undisturbed.counts.total} attempts, each stored once, with the undisturbed scores")
    print(
        f"{model.calls - needed} calls were repeated, beside the {needed} needed; each solver has "
        f"{SLOTS} open at once. The summary counts {counted - needed} of them, whose replies came."
    )


def main() -> None:
    named = {fault.__name__: fault for fault in (*FAULTS, Storm.fill_disk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=2500, help="500 or more")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        small_disk(Path(folder, "home"), 64 + arguments.problems // 50) as own_disk,
        open_cluster(Path(folder), lease_seconds=2, concurrency=SLOTS) as cluster,
    ):
        faults = [named[name] for name in arguments.only if own_disk or name != "fill_disk"]
        soak(cluster, arguments.problems, arguments.seed, faults)


if __name__ == "__main__":
    main()
