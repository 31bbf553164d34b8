"""A comparison in words: what it shows, and what would settle it if it shows nothing."""

import math
from collections import Counter
from collections.abc import Sequence

from tripos.api.scoring.pairing import Pair, Results, Scored
from tripos.api.scoring.statistics import paired, settling
from tripos.api.scoring.statistics.evidence import Evidence
from tripos.api.scoring.statistics.intervals import spread
from tripos.api.scoring.statistics.outcomes import Outcomes
from tripos.api.scoring.statistics.settling import Noise
from tripos.schema.comparison import ToSettle
from tripos.schema.rounding import points

_TOO_FEW = 5
"""Five differences, all one way, still give p = 1/16."""


def conclusion(evidence: Evidence, margin: float | None) -> str:
    sentences = [_difference(evidence)]
    if unknown := _open(evidence.both):
        sentences.append(
            f"The interval allows for any score of the attempts that have none: {unknown}."
        )
    if margin is not None:
        finding = {"worse": "is", "not_worse": "is not", "not_shown": "is not shown to be"}
        outcome = evidence.test.finding(margin)
        doubt = ", nor is that ruled out" if outcome == "not_shown" else ""
        sentences.append(
            f"B {finding[outcome]} worse than A by more than {100 * margin:g} points{doubt}."
        )
    return " ".join(sentences)


def _difference(evidence: Evidence) -> str:
    (low, high), p_value = evidence.test
    difference, shared = paired.mean(evidence.seen), len(evidence.scored)
    problems = f"{shared:,} shared problem{'s' * (shared != 1)}"
    if (clusters := sum(evidence.seen.values())) < shared:
        problems += f" in {clusters:,} cluster{'s' * (clusters != 1)}"
    span = f"95% interval {points(low)} to {points(high)}"
    if not difference:
        return f"A and B score the same on {problems}, which does not prove them equal ({span})."
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    gap = points(difference)[1:] if abs(difference) >= 0.0005 else "under 0.1"
    lead = f"B scores {gap} points {'higher' if difference > 0 else 'lower'} than A on {problems}"
    if p_value < paired.LEVEL:
        return f"{lead}, which is more than noise ({span}, {p})."
    if _hangs_on_open(evidence, 0):
        return f"{lead}, which settles nothing yet ({span}, {p})."
    differing = sum(count for (change, _), count in evidence.seen.items() if change)
    few = f" They differ on only {differing}: too few to tell." if differing <= _TOO_FEW else ""
    return f"{lead}, which could be noise ({span}, {p}).{few}"


def _open(outcomes: Outcomes) -> str:
    counts = {"failed": outcomes.failed, "undecided": outcomes.undecided}
    counts["unfinished"] = outcomes.overtaken
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _hangs_on_open(evidence: Evidence, margin: float) -> bool:
    """Whether the attempts that have no score are what keeps the question open."""
    if not evidence.both.open:
        return False
    either_way = paired.mean(evidence.worst) <= -margin <= paired.mean(evidence.best)
    return either_way or paired.compare(evidence.seen).finding(margin) != "not_shown"


def to_settle(
    evidence: Evidence,
    runs: Sequence[tuple[Results, Results]],
    pairs: Sequence[list[Pair]],
    margin: float,
) -> ToSettle:
    both = evidence.both
    if _hangs_on_open(evidence, margin) or both.total > both.ended:
        steps = {
            "finish the runs (`tripos resume`)": both.total - both.ended,
            "try the failed attempts again (`tripos retry`)": both.failed,
            "review the undecided attempts, or give them to a --judge-model": both.undecided,
        }
        first = ", and ".join(step for step, count in steps.items() if count)
        return ToSettle(advice=f"To settle it, first {first}.")

    # More repeats leave the same share of attempts open, so the nearer bound is what counts.
    nearer = evidence.worst if paired.mean(evidence.worst) > -margin else evidence.best
    sides = [
        (run, [each[side] for each in shared])
        for both_runs, shared in zip(runs, pairs, strict=True)
        for side, run in enumerate(both_runs)
    ]
    noises, measured = _noises(sides, settling.variance(nearer))
    if (need := settling.need(nearer, noises, margin)) is None:
        where = "is exactly the allowed drop" if margin else "is zero"
        return ToSettle(
            advice=f"The gap {where}, so Tripos cannot say how many repeats would settle it."
        )
    shared = len(evidence.scored)
    problems = _round_up(need.times * shared)
    if need.repeat is None:
        return ToSettle(
            problems=problems,
            advice=f"On these {shared:,} problems, no number of repeats is likely to settle it. "
            f"If the gap is as it appears, that takes about {problems:,} problems.",
        )
    result = _price([run for run, _ in sides], need.repeat)
    spend = f", about {result.tokens:,} tokens" if result.tokens else ""
    if result.cost is not None:
        spend += f" at a cost of {result.cost:,.{2 if result.cost >= 1 else 4}f}"
    result.problems = problems
    price = f"{result.attempts:,} more attempts{spend}"
    if need.likely:
        result.advice = (
            f"If the gap is as it appears, it would take {'about' if measured else 'at least'} "
            f"{need.repeat:,} repeats of each run to settle it ({price}), or about {problems:,} "
            "problems."
        )
    else:
        result.advice = (
            f"About {need.repeat:,} repeats of each run might settle it ({price}), but only if the "
            f"gap is larger than it appears. As it is, that takes about {problems:,} problems."
        )
    if not measured:
        result.advice += " This is the best case: runs with 4 repeats would give a better estimate."
    return result


def _noises(
    sides: Sequence[tuple[Results, list[Scored]]], whole: float
) -> tuple[list[Noise], bool]:
    """Each run's share of the variance, and whether repeats have measured them all. The rest of
    the `whole` is shared out among the runs that have no repeats, which is the best case."""
    noises, unmeasured = [], 0
    for run, problems in sides:
        totals = Counter((p.outcomes.points, p.outcomes.scored) for p in problems)
        within = spread(totals, math.fsum(p.squares for p in problems))
        if within is not None:
            share = 1 / len(problems) / (len(sides) / 2) ** 2
            noises.append(Noise(within * share, run.settings.repeat))
        elif run.settings.temperature != 0:
            unmeasured += 1
    rest = max(whole - sum(each.variance / each.repeat for each in noises), 0)
    return noises + ([Noise(rest, 1)] if unmeasured else []), not unmeasured


def _price(runs: Sequence[Results], repeat: int) -> ToSettle:
    """Of extending the runs to `repeat`, at what their attempts have cost so far."""
    more = [(run, len(run.problems) * max(repeat - run.settings.repeat, 0)) for run in runs]
    scaled = [(run.spent, count / run.counts.total) for run, count in more if count]
    tokens = [(spent.prompt_tokens + spent.completion_tokens) * times for spent, times in scaled]
    costs = [spent.cost * times for spent, times in scaled if spent.cost is not None]
    return ToSettle(
        repeat=repeat,
        attempts=sum(count for _, count in more),
        tokens=_round_up(sum(tokens)) if all(tokens) else None,
        cost=sum(costs) if len(costs) == len(scaled) else None,
        advice="",
    )


def _round_up(number: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(len(str(int(number))) - 2, 0)
    return math.ceil(number / step) * step
