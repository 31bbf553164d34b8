"""Sets aside the problems that errata drop, with all that is stored of them.

Their rows get another id in place of the run's. So no score, list or export can count them by
mistake, and removing the erratum brings them back whole. What they cost stays in the run's usage.
"""

from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from tripos.api.db import errata
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, problems, scores
from tripos.api.scheduling import flight
from tripos.api.scoring import problem_scores

_SPENDING = ("usage", "priced")


def set_aside(db: sa.Connection, run: Run) -> None:
    """Also notes which errata apply. The caller saves the run."""
    applying = errata.of_run(db, run.id)
    run.corrected = sum(not erratum.drop for erratum in applying.values())
    run.dropped = len(applying) - run.corrected
    if run.dropped:
        dropped = [position for position, erratum in applying.items() if erratum.drop]
        _move(db, run, dropped, run.id, errata.aside(run.id))
        flight.put_back(db, [errata.aside(run.id)], from_batches=True)


def restore(db: sa.Connection, run: Run) -> None:
    """For work on all of a run's problems, which ends with `set_aside`."""
    if run.dropped:
        dropped = db.scalars(sa.select(scores.c.position).filter_by(run=errata.aside(run.id))).all()
        _move(db, run, dropped, errata.aside(run.id), run.id)


def _move(db: sa.Connection, run: Run, positions: Collection[int], old: str, new: str) -> None:
    sign, tally = (1 if new == run.id else -1), Counter(run.tally)
    query = sa.select(scores.c.total, scores.c.tally).filter_by(run=old)
    for total, counts in db.execute(query.where(scores.c.position.in_(positions))):
        run.total += sign * total
        for key, count in (counts or {}).items():
            tally[key] += 0 if key.startswith(_SPENDING) else sign * count
    for table in (problems, scores, attempts):
        its = table.update().filter_by(run=old).where(table.c.position.in_(positions))
        db.execute(its.values(run=new))
    problem_scores.find_clusters(db, run.id)
    run.tally = dict(+tally)
    run.revision += 1
