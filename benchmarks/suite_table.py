"""How long `tripos table` takes for 10 models by 10 benchmarks, from stored results.

python -m benchmarks.suite_table [--models N] [--home FOLDER]

The benchmarks have the sizes and repeats of a usual release table. The peer is the table of one
small run, which is nearly all start-up. With --home, the results are kept there and used again.
"""

import argparse
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.processes import program, timed
from benchmarks.stored import MadeUp, fill
from tripos.api.runs.reader import Store
from tripos.api.suites import batches, control, plan
from tripos.runtime.settings import Settings
from tripos.schema.status import Status
from tripos.suites.cells import SuiteRequest

SIZES = [(30, 32), (30, 32), (30, 32), (40, 8), (83, 8), (272, 4), (500, 4), (675, 1)]
SIZES += [(1319, 1), (5000, 1)]


def store_suite(home: Path, models: int) -> None:
    benchmarks = [
        {
            "label": f"b{number}",
            "repeat": repeat,
            "problems": [
                {
                    "problem": f"Problem {n} of set {number}. {'Words. ' * (20 + n % 11)}",
                    "answer": "0",
                }
                for n in range(size)
            ],
        }
        for number, (size, repeat) in enumerate(SIZES)
    ]
    request = SuiteRequest.model_validate(
        {"name": "large", "models": [f"m{n}" for n in range(models)], "benchmarks": benchmarks}
    )
    settings = Settings(home=home, database_url=None)
    batch = batches.prepare(request, settings, Status(workers=[], queues={}))
    with closing(Store(settings, shared=True)) as store, store.write() as db:
        control.start(db, plan.plan(db, batch, {}), store.owner, home)
        store.owner.leave(db)
    fill(
        home,
        MadeUp(
            [
                p.model_dump() | {"solution": ""}
                for b in request.benchmarks
                for p in b.problems or ()
            ]
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=10)
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = given.home or Path(folder)
        if not (home / "tripos.db").exists():
            store_suite(home, given.models)
        attempts = given.models * sum(size * repeat for size, repeat in SIZES)
        print(f"{attempts:,} attempts in {given.models * len(SIZES)} runs")
        peer = None
        for arguments in (["large-m0-b0"], ["large"], ["large", "--metric", "maj@k"]):
            command = [program("tripos"), "table", *arguments]
            timings = [timed(command, TRIPOS_HOME=str(home)) for _ in range(3)]
            if "unfinished" in timings[0].output:
                raise SystemExit("The suite was not stored whole.")
            seconds = statistics.median(timing.seconds for timing in timings)
            cpu, peer = statistics.median(timing.cpu for timing in timings), peer or seconds
            print(
                f"tripos table {' '.join(arguments)}: {seconds:.2f} s ({cpu:.2f} s of CPU), "
                f"{seconds / peer:.2f} times the first"
            )


if __name__ == "__main__":
    main()
