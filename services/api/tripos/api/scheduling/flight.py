"""The attempts that are with the workers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.db.schema import Stage, attempts
from tripos.schema.jobs import RULES, Queue, Role, Ticket, judging_queue, solving_queue


class Stages(NamedTuple):
    waiting: Stage
    working: Stage


STAGES: dict[Role, Stages] = {
    "solver": Stages("pending", "solving"),
    "judge": Stages("solved", "judging"),
}

COLLECTED = "collected"
"""In the place of its job, on an attempt that waits for a worker with a batch's results. The id of
the job that reads them begins with it."""

_a = attempts.c
# A comparison leads SQLite to the index of attempts with a job, and IS NOT NULL does not.
_HAS_JOB = _a.job > sa.literal_column("''")
_IS_WORKING = _HAS_JOB & _a.stage.in_(
    [sa.literal_column(f"'{each.working}'") for each in STAGES.values()]
)
_WORKING = _a.run.in_(sa.bindparam("runs")) & _IS_WORKING
_JOBS = sa.select(_a.job, _a.run, _a.stage, _a.alone).where(_WORKING).distinct()
_COUNTS = (
    sa.select(_a.run, _a.stage, _a.alone, sa.func.count(_a.job.distinct()), sa.func.count())
    .where(_WORKING)
    .group_by(_a.run, _a.stage, _a.alone)
)
_ATTEMPTS = sa.select(sa.func.count()).where(_a.run == sa.bindparam("id"), _IS_WORKING)


class Flight:
    """How much these runs have with the workers."""

    def __init__(self, db: sa.Connection, runs: Sequence[Run]) -> None:
        self.jobs: defaultdict[Queue, Counter[str]] = defaultdict(Counter)
        self.judging: Counter[str] = Counter()
        """Attempts, of which a job may have several."""
        by_id = {run.id: run for run in runs}
        for run, stage, alone, jobs, count in db.execute(_COUNTS, {"runs": list(by_id)}):
            self.jobs[_queue(by_id[run], stage, alone)][run] += jobs
            self.judging[run] += count if stage == "judging" else 0


def jobs(db: sa.Connection, runs: Collection[str]) -> set[str]:
    return set(db.scalars(_JOBS, {"runs": list(runs)}))


def paid_jobs(db: sa.Connection, run: Run) -> set[str]:
    """All but those that only the rules judge, or that read replies which are paid for."""
    rows = db.execute(_JOBS, {"runs": [run.id]})
    paid = {job for job, _, stage, alone in rows if _queue(run, stage, alone) != RULES}
    return {job for job in paid if not job.startswith(COLLECTED)}


def solving(db: sa.Connection, ids: Collection[int]) -> set[str]:
    """The jobs that are to solve these attempts."""
    return set(
        db.scalars(sa.select(_a.job).where(_a.id.in_(ids), _IS_WORKING, _a.stage == "solving"))
    )


def tickets(db: sa.Connection, runs: Collection[str], jobs: Collection[str]) -> list[Ticket]:
    found: dict[str, Ticket] = {}
    query = sa.select(_a.job, _a.run, _a.id).where(_WORKING, _a.job.in_(jobs))
    for job, run, attempt in db.execute(query, {"runs": list(runs)}):
        found.setdefault(job, Ticket(job=job, run=run)).attempts.append(attempt)
    return list(found.values())


def _queue(run: Run, stage: Stage, alone: bool | None) -> Queue:
    if stage == "solving":
        return solving_queue(run.settings.model)
    return RULES if run.settings.starts_without_model and not alone else judging_queue(run.settings)


def attempts_of(db: sa.Connection, run: str) -> int:
    return db.scalar(_ATTEMPTS, {"id": run}) or 0


def has_collected(db: sa.Connection, run: str) -> bool:
    waits = _a.stage.in_([each.waiting for each in STAGES.values()])
    return bool(db.scalar(sa.select(sa.exists().where(_a.run == run, waits, _a.job == COLLECTED))))


def put_back(db: sa.Connection, runs: Collection[str], *, from_batches: bool = False) -> None:
    """Make the attempts that have jobs wait to be sent again, and if asked those in batches too."""
    for waiting, working in STAGES.values():
        update = attempts.update().where(_a.run.in_(runs), _a.stage == working)
        update = update if from_batches else update.where(_HAS_JOB)
        db.execute(update.values(stage=waiting, job=None))
