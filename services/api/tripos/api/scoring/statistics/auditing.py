"""The judge's error rates from a blind sample, and the accuracy corrected for them."""

import math
from collections import defaultdict
from collections.abc import Sequence

from tripos.api.scoring.statistics.intervals import Clusters, interval, proportion
from tripos.schema.summary import AuditReport, Rate


def audit(
    size: int,
    seed: int,
    accepted: int,
    rejected: int,
    sample: Sequence[tuple[bool, bool]],
    clusters: Clusters,
) -> AuditReport:
    """`sample` has (the judge says correct, the person says correct) for each reviewed attempt.

    `accepted`, `rejected` and `clusters` count the judge's own verdicts over the whole run.
    """
    wrongly_accepted = [not person for judge, person in sample if judge]
    wrongly_rejected = [person for judge, person in sample if not judge]
    accepts, rejects = _rate(wrongly_accepted), _rate(wrongly_rejected)
    corrected = None
    if sample and accepted + rejected:
        unseen = Rate(value=0.0, interval=(0.0, 1.0))
        share = accepted / (accepted + rejected)
        corrected = _correct(share, accepts or unseen, rejects or unseen, clusters)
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
        corrected_accuracy=corrected,
    )


def _rate(errors: Sequence[bool]) -> Rate | None:
    if not errors:
        return None
    return Rate(value=sum(errors) / len(errors), interval=proportion(sum(errors), len(errors)))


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
