"""The judge's error rates from a blind sample, and the accuracy corrected for them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean

from tripos.api.scoring.statistics.intervals import Clusters, interval, wilson
from tripos.schema.summary import AuditReport, Rate


def audit(
    size: int,
    seed: int,
    accepted: int,
    rejected: int,
    sample: Sequence[tuple[float, float]],
    clusters: Clusters,
    problems: Sequence[Hashable] = (),
) -> AuditReport:
    """`sample` has the judge's score and the person's for each reviewed attempt, and `problems`
    says which problem each is of, if any share one.

    `accepted`, `rejected` and `clusters` count the judge's own scores over the whole run.
    """
    wrongly_accepted = [person < 1 for judge, person in sample if judge == 1]
    wrongly_rejected = [person == 1 for judge, person in sample if judge < 1]
    accepts, rejects = _rate(wrongly_accepted), _rate(wrongly_rejected)
    scored, points = accepted + rejected, sum(each * count for (each, _), count in clusters.items())
    bias = corrected = judges = None
    if sample and scored:
        bias, judges = _bias(sample), points / scored
        if points > accepted or any(0 < score < 1 for pair in sample for score in pair):
            people = _by_problem([person for _, person in sample], problems or range(len(sample)))
            unseen = max(0, 1 - len(sample) / scored)
            corrected = _shift(judges, bias, people, sum(clusters.values()), unseen)
        else:
            anything = Rate(value=0.0, interval=(0.0, 1.0))
            corrected = _correct(judges, accepts or anything, rejects or anything, clusters)
    return AuditReport(
        size=size,
        seed=seed,
        reviewed=len(sample),
        accepted=len(wrongly_accepted),
        rejected=len(wrongly_rejected),
        false_accepts=sum(wrongly_accepted),
        false_rejects=sum(wrongly_rejected),
        false_accept_rate=accepts,
        false_reject_rate=rejects,
        judge_accuracy=judges,
        bias=bias,
        mean_error=fmean(abs(judge - person) for judge, person in sample) if sample else None,
        corrected_accuracy=corrected,
    )


def _rate(errors: Sequence[bool]) -> Rate | None:
    if not errors:
        return None
    return Rate(value=sum(errors) / len(errors), interval=wilson(sum(errors), len(errors)))


def _bias(sample: Sequence[tuple[float, float]]) -> Rate:
    """A difference of scores runs from -1 to 1, and is halved to fit an interval's range."""
    halves = Counter(((judge - person + 1) / 2, 1) for judge, person in sample)
    low, high = interval(halves) or (0.0, 1.0)
    value = fmean(judge - person for judge, person in sample)
    return Rate(value=value, interval=(2 * low - 1, 2 * high - 1))


def _by_problem(
    scores: Sequence[float], problems: Sequence[Hashable]
) -> Counter[tuple[float, int]]:
    grouped = defaultdict(list)
    for problem, score in zip(problems, scores, strict=True):
        grouped[problem].append(score)
    return Counter((sum(each), len(each)) for each in grouped.values())


def _shift(
    judges: float, bias: Rate, people: Counter[tuple[float, int]], problems: float, unseen: float
) -> Rate:
    """With partial credit: the judge's mean score, less its bias.

    The doubt from the problems is that of a run of this size which people scored as they did the
    sample. The doubt from the bias shrinks with the share of the attempts that is `unseen`.
    """
    scale = problems / people.total()
    low, high = interval({each: count * scale for each, count in people.items()}) or (0.0, 1.0)
    mean = sum(s * count for (s, _), count in people.items()) / sum(n for _, n in people.elements())
    value, weight = min(1.0, max(0.0, judges - bias.value)), math.sqrt(unseen)
    down = math.hypot(mean - low, weight * (bias.interval[1] - bias.value))
    up = math.hypot(high - mean, weight * (bias.value - bias.interval[0]))
    return Rate(value=value, interval=(max(0.0, value - down), min(1.0, value + up)))


def _correct(share: float, accepts: Rate, rejects: Rate, clusters: Clusters) -> Rate:
    """Add in quadrature (Zou and Donner's MOVER) the doubt from the problems and each rate."""
    value = share * (1 - accepts.value) + (1 - share) * rejects.value
    low, high = interval(_overturn(clusters, accepts.value, rejects.value)) or (0.0, 1.0)
    down = math.hypot(
        value - low,
        share * (accepts.interval[1] - accepts.value),
        (1 - share) * (rejects.value - rejects.interval[0]),
    )
    up = math.hypot(
        high - value,
        share * (accepts.value - accepts.interval[0]),
        (1 - share) * (rejects.interval[1] - rejects.value),
    )
    return Rate(value=value, interval=(max(0.0, value - down), min(1.0, value + up)))


def _overturn(clusters: Clusters, accepts: float, rejects: float) -> Clusters:
    """The problems' true scores, if the judge errs on a whole problem at a time.

    That is the worst case, and the usual one: a misread reference spoils every repeat.
    """
    overturned: defaultdict[tuple[float, int], float] = defaultdict(float)
    for (right, n), count in clusters.items():
        for kept, chance in ((right, 1 - accepts), (0, accepts)):
            overturned[kept, n] += count * chance * (1 - rejects)
            overturned[kept + n - right, n] += count * chance * rejects
    return overturned
