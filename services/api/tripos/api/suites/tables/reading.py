"""Each problem's score in a run, under a key that the same problem has in every run."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from tripos.api.db.runs import SCALE, Run
from tripos.api.db.schema import problems, scores
from tripos.api.scoring import problem_scores, statistics
from tripos.api.scoring.statistics import clusters
from tripos.api.scoring.statistics.outcomes import Outcomes, covering_interval
from tripos.api.scoring.statistics.repeats import any_correct, majority_range
from tripos.api.scoring.statistics.tables import interval_of_sums
from tripos.schema.summary import Interval
from tripos.suites.tables import Metric

T = TypeVar("T")
Grid = Mapping[str, Mapping[str, Run | None]]
"""By a model's label, and then by a benchmark's. Every row has every column."""

_p, _s = problems.c, scores.c
_TEXTS = sa.select(*_p["position", "id", "digest", "reference"])
_TEXTS = _TEXTS.add_columns(problem_scores.SAME_TEXT, problem_scores.CLUSTER_NAME)
_TEXTS = _TEXTS.where(_p.run == sa.bindparam("id")).order_by(_p.position)


class Problems(NamedTuple):
    keys: dict[int, int]
    """By position."""
    references: dict[int, int]
    """The hash of each key's reference answer."""
    identity: int
    """Equal for runs of the same problems, in whatever order."""


class Scores(NamedTuple):
    problems: int = 0
    accuracy: float | None = None
    figure: tuple[float, Interval] | None = None
    sure: float = 0
    """The figure if every attempt that has no score were wrong."""
    ranges: Mapping[int, Interval] = {}
    """The least and the most that each problem can score, by its key."""
    k: int | None = None
    note: str | None = None


class ScoreReader:
    """For one table. The runs of a column mostly have the same problems, which it reads once."""

    def __init__(self, db: sa.Connection, runs: Iterable[Run]) -> None:
        self._db = db
        self._problems: dict[Hashable, Problems] = {}
        marks: dict[tuple[int, str | None], str | None] = {}
        for run in runs:
            if _same(run) not in self._problems:
                self._problems[_same(run)] = self._read(run, marks)
        firsts = clusters.join((key, name, text) for (key, name), text in marks.items())
        self.cluster = {key: first for (key, _), first in zip(marks, firsts, strict=True)}
        """Of each key, in every benchmark."""

    def _read(self, run: Run, marks: dict[tuple[int, str | None], str | None]) -> Problems:
        keys, references = {}, {}
        seen: Counter[str] = Counter()
        rows: Iterable[Any] = self._db.execute(_TEXTS, {"id": run.id})
        for position, id_, digest, reference, text, name in rows:
            # By text, since ids may be mere row numbers.
            words = digest or f"{id_} {reference}"
            seen[words] += 1
            key = keys[position] = hash((words, seen[words]))
            references[key] = hash(reference)
            marks[key, clusters.name_of(name)] = text
        return Problems(keys, references, hash(frozenset(references)))

    def problems(self, run: Run) -> Problems:
        return self._problems[_same(run)]

    def scores(self, run: Run, metric: Metric) -> Scores:
        keys, repeat = self.problems(run).keys, run.settings.repeat
        outcomes = {keys[at]: each for at, each in problem_scores.outcomes(self._db, run).items()}
        whole = Outcomes.sum(each.times(n) for each, n in Counter(outcomes.values()).items())
        found = Scores(len(keys), whole.score if whole.scored else None)
        if metric.kind == "accuracy":
            members = self._members(outcomes)
            span = covering_interval(
                Counter(m[0] if len(m) == 1 else Outcomes.sum(m) for m in members)
            )
            return found._replace(
                figure=(whole.score, span) if span else None,
                sure=whole.points / whole.total,
                ranges={
                    key: (
                        each.points / each.total,
                        (each.points + each.total - each.decided) / each.total,
                    )
                    for key, each in outcomes.items()
                },
            )
        k = metric.k or repeat
        found = found._replace(k=k)
        if k > repeat:
            return found._replace(note=f"{metric} needs {k} repeats, and the run has {repeat}")
        if metric.kind == "pass":
            seen = {
                key: any_correct(each.correct, each.scored, k)
                for key, each in outcomes.items()
                if each.scored >= k
            }
        elif k in statistics.ks(repeat):
            won, voted = (_s.tally[f"{name}:{k}"].as_integer() for name in ("majority", "voted"))
            query = sa.select(_s.position, won).where(_s.run == run.id, voted > 0)
            seen = {keys[at]: (chance or 0) / SCALE for at, chance in self._db.execute(query)}
        else:
            kept = ", ".join(map(str, statistics.ks(repeat)))
            return found._replace(note=f"maj@k is kept only for k of {kept}")
        if left_out := len(keys) - len(seen):
            note = (
                f"{left_out:,} of {len(keys):,} problems left out because they have too few "
                "verdicts"
            )
            found = found._replace(note=note)
        return self._with_k(found, metric, k, outcomes, seen) if seen else found

    def _with_k(
        self,
        found: Scores,
        metric: Metric,
        k: int,
        outcomes: Mapping[int, Outcomes],
        seen: Mapping[int, float],
    ) -> Scores:
        """`seen` has the score of each problem with k scored attempts."""

        def limits(key: int, attempts: int) -> Interval:
            each = outcomes[key]
            if metric.kind == "maj":
                return majority_range(seen.get(key), each, attempts, k)
            most = any_correct(attempts - each.incorrect, attempts, k)
            return any_correct(each.correct, attempts, k), most

        ranges = {key: limits(key, o.total) for key, o in outcomes.items() if o.total >= k}
        tried = self._members(
            {key: limits(key, o.tried) for key, o in outcomes.items() if o.tried >= k}
        )
        low, _ = interval_of_sums((sum(least for least, _ in m), len(m)) for m in tried)
        _, high = interval_of_sums((sum(most for _, most in m), len(m)) for m in tried)
        score = fmean(seen.values())
        return found._replace(
            figure=(score, (min(low, score), max(high, score))),
            sure=fmean(least for least, _ in ranges.values()),
            ranges=ranges,
        )

    def _members(self, by_key: Mapping[int, T]) -> list[list[T]]:
        members = defaultdict(list)
        for key, value in by_key.items():
            members[self.cluster[key]].append(value)
        return list(members.values())


def _same(run: Run) -> Hashable:
    return run.problems_hash, run.contents, repr(run.settings.subsample), run.settings.seed
