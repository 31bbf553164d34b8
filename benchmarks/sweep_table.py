"""How the time of `tripos table --tag step` grows with the runs of a sweep.

python -m benchmarks.sweep_table [--runs 100 1000]

Each run is one checkpoint of one model on 100 problems. The time is of reading the stored runs,
making the table and writing it as text, without the command's start-up.
"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from tripos.api.db import runs, schema
from tripos.api.runs import batches
from tripos.api.runs.reader import Store
from tripos.api.runs.submit import carry_on
from tripos.api.suites.tables import views
from tripos.runtime.settings import Settings
from tripos.schema.jobs import Provenance
from tripos.schema.problem import Problem
from tripos.schema.requests import RunRequest
from tripos.schema.served import Served
from tripos.schema.status import Status
from tripos.suites.tables import render

_PROBLEMS = [Problem(problem=f"Say {n}.", answer=str(n)) for n in range(100)]


def add_run(store: Store, db: sa.Connection, settings: Settings, step: int) -> None:
    """Only the scores are filled in, since a table reads no attempt."""
    request = RunRequest(problems=_PROBLEMS, model="m", source="test", tags={"step": str(step)})
    batch = batches.prepare(request, settings, Status(workers=[], queues={}), print)
    run = carry_on(db, batch, None, store.owner, settings.home).run
    draw = random.Random(step)
    right = [int(draw.random() < at / len(_PROBLEMS)) for at in batch.problems]
    db.execute(
        schema.scores.update().filter_by(run=run.id, position=sa.bindparam("at")),
        [{"at": at, "correct": n, "incorrect": 1 - n, "points": n} for at, n in enumerate(right)],
    )
    run.tally = {"count:correct": sum(right), "count:incorrect": right.count(0)}
    run.provenance = [Provenance(served=Served(listed="weights"))]
    runs.save(db, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[100, 1000])
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=Path(folder), database_url=None)
        with closing(Store(settings, shared=True)) as store:
            stored, first = 0, None
            for count in sorted(parser.parse_args().runs):
                with store.write() as db:
                    for step in range(stored, count):
                        add_run(store, db, settings, step)
                stored, timings = count, []
                for _ in range(3):
                    start = time.process_time()
                    table = views.of_runs(store, [], tags=["step"])
                    render(table)
                    timings.append(time.process_time() - start)
                first = first or min(timings)
                print(
                    f"{len(table.rows):,} runs: {min(timings):.2f} s of CPU, "
                    f"{min(timings) / first:.1f} times the first; warnings: {len(table.warnings)}"
                )


if __name__ == "__main__":
    main()
