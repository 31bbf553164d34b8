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
from tripos.api.scoring import gate, statistics, warnings
from tripos.api.scoring.tally import LATENCY_STEP
from tripos.schema.summary import AuditReport, Counts, Effort, Score, Summary


class _Alike(NamedTuple):
    """Problems that have the same subject, level and counts."""

    subject: str | None
    level: int | None
    total: int
    correct: int
    incorrect: int
    undecided: int
    failed: int
    accepted: int
    problems: int


_KEY = scores.c[_Alike._fields[:-1]]
_GROUPS = sa.select(*_KEY, sa.func.count()).where(scores.c.run == sa.bindparam("id"))
_GROUPS = _GROUPS.group_by(*_KEY)


def figures(db: sa.Connection, run: Run) -> dict[str, Any]:
    """The costly fields of a summary. They change only with the run's `revision`."""
    groups = [_Alike._make(row) for row in db.execute(_GROUPS, {"id": run.id})]
    voted, majority = run.under("voted"), run.under("majority")
    subjects = _split(groups, "subject")
    rerun_error, rerun_interval = statistics.rerun(_clusters(groups)) or (None, None)
    return {
        **dict(_score(groups)),
        "rerun_error": rerun_error,
        "rerun_interval": rerun_interval,
        "pass_at_k": statistics.pass_at_k(_clusters(groups), run.settings.repeat),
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
        warnings=list(warnings.of(run, figures["audit"])),
        source=run.source,
        settings=run.settings,
        problems_hash=run.problems_hash,
        provenance=run.provenance,
        version=run.version,
    )


def bounds(counts: Counts) -> tuple[float, float] | None:
    ended, unknown = counts.total - counts.pending, counts.undecided + counts.failed
    return (counts.correct / ended, (counts.correct + unknown) / ended) if ended else None


def _split(groups: Iterable[_Alike], field: str) -> dict[str, list[_Alike]]:
    parts = defaultdict(list)
    for group in groups:
        if (value := getattr(group, field)) is not None:
            parts[value].append(group)
    return {str(value): parts[value] for value in sorted(parts)}


def _scores(groups: Iterable[_Alike], field: str) -> dict[str, Score]:
    return {name: _score(part) for name, part in _split(groups, field).items()}


def _score(groups: list[_Alike]) -> Score:
    total, correct, incorrect, undecided, failed = (
        sum(getattr(group, name) * group.problems for group in groups)
        for name in ("total", "correct", "incorrect", "undecided", "failed")
    )
    scored = correct + incorrect + undecided
    counts = Counts(
        total=total,
        pending=total - scored - failed,
        correct=correct,
        incorrect=incorrect,
        undecided=undecided,
        failed=failed,
    )
    return Score(
        problems=sum(group.problems for group in groups),
        counts=counts,
        accuracy=correct / scored if scored else None,
        interval=statistics.interval(_clusters(groups)),
        bounds=bounds(counts),
    )


def _clusters(groups: list[_Alike], successes: str = "correct") -> Counter[tuple[int, int]]:
    clusters: Counter[tuple[int, int]] = Counter()
    for group in groups:
        if scored := group.correct + group.incorrect + group.undecided:
            clusters[getattr(group, successes), scored] += group.problems
    return clusters


def _audit(db: sa.Connection, run: Run, groups: list[_Alike]) -> AuditReport | None:
    if run.audit is None:
        return None
    sample = audits.sample(db, run)
    counts, accepted = run.counts, run.tally.get("accepted", 0)
    rejected = counts.correct + counts.incorrect + counts.undecided - accepted
    size, seed, clusters = run.audit.size, run.audit.seed, _clusters(groups, "accepted")
    report = statistics.audit(size, seed, accepted, rejected, sample.counted, clusters)
    report.waiting = sample.waiting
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
