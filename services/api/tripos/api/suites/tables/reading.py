"""Each problem's score in a run, under a key that the same problem has in every run."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import SCALE, Run
from tripos.api.db.schema import problems, scores
from tripos.api.scoring import statistics
from tripos.api.scoring.statistics.repeats import any_correct
from tripos.api.scoring.statistics.tables import mean_of_problems
from tripos.schema.summary import Interval
from tripos.suites.tables import Metric

_p, _s = problems.c, scores.c
_JUDGED = _s.correct + _s.incorrect + _s.undecided
_SCORES = sa.select(_s.position, _s.correct, _JUDGED).where(_s.run == sa.bindparam("id"))
_TEXTS = sa.select(*_p["position", "id", "digest", "reference"])
_TEXTS = _TEXTS.where(_p.run == sa.bindparam("id")).order_by(_p.position)


class Problems(NamedTuple):
    keys: dict[int, int]
    """By position."""
    references: dict[int, int]
    """The hash of each key's reference answer."""


class Scores(NamedTuple):
    problems: int
    by_problem: dict[int, float]
    figure: tuple[float, Interval] | None
    k: int | None
    notes: list[str]


class Reader:
    """For one table. The runs of a column mostly have the same problems, which it reads once."""

    def __init__(self, db: sa.Connection) -> None:
        self._db = db
        self._problems: dict[Hashable, Problems] = {}

    def problems(self, run: Run) -> Problems:
        settings = run.settings
        same = run.problems_hash, repr(settings.subsample), settings.seed
        if same not in self._problems:
            found = self._problems[same] = Problems({}, {})
            seen: dict[str, int] = {}
            for position, id_, digest, reference in self._db.execute(_TEXTS, {"id": run.id}).all():
                # By text, since ids may be mere row numbers.
                words = digest or f"{id_} {reference}"
                seen[words] = seen.get(words, 0) + 1
                key = found.keys[position] = hash((words, seen[words]))
                found.references[key] = hash(reference)
        return self._problems[same]

    def scores(self, run: Run, metric: Metric) -> Scores:
        keys, repeat = self.problems(run).keys, run.settings.repeat
        if metric.kind == "accuracy":
            rows = self._db.execute(_SCORES, {"id": run.id}).all()
            clusters = Counter((correct, judged) for _, correct, judged in rows if judged)
            span, counts = statistics.interval(clusters), run.counts
            scored = counts.correct + counts.incorrect + counts.undecided
            shares = {keys[at]: correct / judged for at, correct, judged in rows if judged}
            return Scores(
                len(keys), shares, (counts.correct / scored, span) if span else None, None, []
            )

        k = metric.k or repeat
        if k > repeat:
            return Scores(
                len(keys), {}, None, k, [f"{metric} needs {k} repeats, and the run has {repeat}"]
            )
        if metric.kind == "pass":
            rows = self._db.execute(_SCORES, {"id": run.id}).all()
            shares = {keys[at]: any_correct(c, n, k) for at, c, n in rows if n >= k}
        elif k in statistics.ks(repeat):
            won, voted = (_s.tally[f"{name}:{k}"].as_integer() for name in ("majority", "voted"))
            query = sa.select(_s.position, won).where(_s.run == run.id, voted > 0)
            shares = {keys[at]: (chance or 0) / SCALE for at, chance in self._db.execute(query)}
        else:
            kept = ", ".join(map(str, statistics.ks(repeat)))
            return Scores(len(keys), {}, None, k, [f"maj@k is kept only for k of {kept}"])
        left_out = len(keys) - len(shares)
        notes = [f"{left_out:,} of {len(keys):,} problems left out for too few verdicts"]
        return Scores(
            len(keys), shares, mean_of_problems(shares.values()), k, notes if left_out else []
        )
