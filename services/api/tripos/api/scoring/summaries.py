"""A run's summary, from its tally and its problems' scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import SCALE, Run
from tripos.api.db.schema import scores
from tripos.api.review import audits
from tripos.api.scoring import gate, problem_scores, statistics, warnings
from tripos.api.scoring.statistics.outcomes import Outcomes, bounds, covering_interval
from tripos.api.scoring.tally import LATENCY_STEP
from tripos.schema.summary import AuditReport, Counts, Effort, Score, Summary


class _Alike(NamedTuple):
    """Problems that have the same subject, level, cluster and outcomes."""

    subject: str | None
    level: int | None
    cluster: int | None
    graded_points: float
    problems: int
    outcomes: Outcomes


def _groups(db: sa.Connection, run: Run) -> list[_Alike]:
    front, s = problem_scores.front(db, run), scores.c
    key = s["subject", "level", "cluster", "graded_points"]
    later = (s.place > front.place).label("later")
    query = sa.select(*key, sa.func.count(), *problem_scores.COUNTS, later).where(s.run == run.id)
    rows = db.execute(query.group_by(*key, *problem_scores.COUNTS, later))
    return [_Alike._make([*row[:5], front.outcomes(row[5:-1], row[-1])]) for row in rows]


def figures(db: sa.Connection, run: Run) -> dict[str, Any]:
    """The costly fields of a summary. They change only with the run's `revision`."""
    groups = _groups(db, run)
    voted, majority = run.under("voted"), run.under("majority")
    subjects = _split(groups, "subject")
    passes: Counter[tuple[int, int]] = Counter()
    for group in groups:
        passes[group.outcomes.correct, group.outcomes.scored] += group.problems
    return {
        **dict(_score(groups)),
        **_rerun(run, groups),
        "clusters": _clusters(groups).total(),
        "partial_credit": any(group.outcomes.points > group.outcomes.correct for group in groups),
        "pass_at_k": statistics.pass_at_k(passes, run.settings.repeat),
        "maj_at_k": {
            k: round(majority.get(k, 0) / SCALE / voted[k], 8) for k in sorted(voted, key=int)
        },
        "by_subject": _scores(groups, "subject"),
        "by_level": _scores(groups, "level"),
        "by_subject_and_level": {name: _scores(part, "level") for name, part in subjects.items()},
        "audit": _audit(db, run, groups),
    }


def summarize(run: Run, figures: dict[str, Any], in_flight: int) -> Summary:
    return Summary(
        **figures,
        **{key: run.tally.get(key, 0) for key in ("approximate", "reviewed", "to_review")},
        changed=run.tally.get("changed", 0),
        id=run.id,
        name=run.name,
        status=run.status,
        message=run.message,
        in_flight=in_flight,
        created_at=datetime.fromtimestamp(run.created_at, UTC),
        finished_at=datetime.fromtimestamp(run.finished_at, UTC) if run.finished_at else None,
        losses=dict(Counter(run.under("loss")).most_common()),
        endings=dict(Counter(run.under("ending")).most_common()),
        usage=run.usage,
        judge_usage=run.judge_usage,
        judge_controls=run.judge_controls,
        effort=_effort(run),
        gate=gate.report(run),
        warnings=list(warnings.of(run)),
        source=run.source,
        settings=run.settings,
        problems_hash=run.problems_hash,
        provenance=run.provenance,
        version=run.version,
    )


def _split(groups: Iterable[_Alike], field: str) -> dict[str, list[_Alike]]:
    parts = defaultdict(list)
    for group in groups:
        if (value := getattr(group, field)) is not None:
            parts[value].append(group)
    return {str(value): parts[value] for value in sorted(parts)}


def _scores(groups: Iterable[_Alike], field: str) -> dict[str, Score]:
    return {name: _score(part) for name, part in _split(groups, field).items()}


def _score(groups: list[_Alike]) -> Score:
    whole = _whole(groups)
    counts = Counts(pending=whole.total - whole.ended, **whole._asdict())
    return Score(
        problems=sum(group.problems for group in groups),
        counts=counts,
        accuracy=whole.score if whole.scored else None,
        interval=covering_interval(_clusters(groups)),
        bounds=bounds(whole),
    )


def _whole(groups: Iterable[_Alike]) -> Outcomes:
    return Outcomes.sum(group.outcomes.times(group.problems) for group in groups)


def _clusters(groups: Iterable[_Alike]) -> Counter[Outcomes]:
    clusters: Counter[Outcomes] = Counter()
    members = defaultdict(list)
    for group in groups:
        if group.cluster is None:
            clusters[group.outcomes] += group.problems
        else:
            members[group.cluster].append(group)
    clusters.update(map(_whole, members.values()))
    return clusters


def _rerun(run: Run, groups: list[_Alike]) -> dict[str, Any]:
    totals: Counter[tuple[float, int]] = Counter()
    for group in groups:
        totals[group.outcomes.points, group.outcomes.scored] += group.problems
    whole = _whole(groups)
    squares = whole.correct + run.tally.get("partial_squares", 0) / SCALE
    if (found := statistics.rerun(totals, squares)) is None:
        return {}
    error, (low, high) = found
    low, high = low + whole.least - whole.score, high + whole.most - whole.score
    return {"rerun_error": error, "rerun_interval": (max(low, 0), min(high, 1))}


def _audit(db: sa.Connection, run: Run, groups: list[_Alike]) -> AuditReport | None:
    if run.audit is None:
        return None
    sample, whole = audits.sample(db, run), _whole(groups)
    accepted = run.tally.get("accepted", 0)
    unreviewed = (g._replace(outcomes=g.outcomes._replace(points=g.graded_points)) for g in groups)
    clusters: Counter[tuple[float, int]] = Counter()
    for each, count in _clusters(unreviewed).items():
        clusters[each.points, each.scored] += count
    size, seed, rejected = run.audit.size, run.audit.seed, whole.scored - accepted
    report = statistics.audit(
        size, seed, accepted, rejected, sample.counted, clusters, sample.problems
    )
    report.waiting = sample.waiting
    if corrected := report.corrected_accuracy:
        # The sample is of the scored attempts, and says nothing of the others.
        share, (low, high) = whole.scored / whole.tried, corrected.interval
        corrected.interval = share * low, share * high + 1 - share
    return report


def _effort(run: Run) -> Effort | None:
    latencies = sorted((int(bucket), count) for bucket, count in run.under("latency").items())
    if not latencies:
        return None
    below = list(accumulate(count for _, count in latencies))
    solved, sums = below[-1], Counter(run.under("effort"))

    def quantile(share: float) -> float:
        place = next(i for i, count in enumerate(below) if count >= share * solved)
        return LATENCY_STEP ** latencies[place][0]

    return Effort(
        turns=sums["turns"] / solved,
        tokens=sums["tokens"] / solved,
        code_errors=sums["code_errors"] / solved,
        seconds=sums["seconds"] / SCALE / solved,
        median_seconds=quantile(0.5),
        p95_seconds=quantile(0.95),
    )
