"""Compares two runs on the problems that they share."""

from collections.abc import Iterator
from statistics import fmean

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.scoring import statistics
from tripos.api.scoring.pairing import Pair, pair, problems_of
from tripos.api.scoring.summaries import bounds
from tripos.schema.comparison import Comparison, Flip, Side
from tripos.schema.errors import InputError


def compare(db: sa.Connection, a: Run, b: Run) -> Comparison:
    in_a, in_b = ([p for p in problems_of(db, run) if p.judged] for run in (a, b))
    pairs = pair(in_a, in_b)
    if not pairs:
        raise InputError(f"Runs {a.name} and {b.name} have no judged problem in common.")
    of_a, of_b = [x.score for x, _ in pairs], [y.score for _, y in pairs]
    difference, interval, p_value, conclusion = statistics.compare(of_a, of_b)
    flips = [
        Flip(problem_id=x.id, problem_id_b=y.id, a=x.score, b=y.score)
        for x, y in pairs
        if x.score != y.score
    ]
    flips.sort(key=lambda flip: -abs(flip.b - flip.a))
    return Comparison(
        a=_side(a, of_a),
        b=_side(b, of_b),
        shared=len(pairs),
        difference=difference,
        interval=interval,
        p_value=p_value,
        conclusion=conclusion,
        gained=[flip for flip in flips if flip.b > flip.a],
        lost=[flip for flip in flips if flip.b < flip.a],
        warnings=list(_warnings(a, b, len(in_a), len(in_b), pairs)),
    )


def _side(run: Run, shared: list[float]) -> Side:
    counts = run.counts
    return Side(
        id=run.id, name=run.name, accuracy=fmean(shared), counts=counts, bounds=bounds(counts)
    )


def _warnings(a: Run, b: Run, in_a: int, in_b: int, pairs: list[Pair]) -> Iterator[str]:
    if len(pairs) < max(in_a, in_b):
        yield (
            f"The problems differ: {a.name} has scored {in_a:,} and {b.name} {in_b:,}. "
            f"Only the {len(pairs):,} that they share are compared."
        )
    if unlike := sum(x.reference != y.reference for x, y in pairs):
        yield f"The reference answers differ on {unlike:,} of the shared problems."
    if a.judging != b.judging:
        yield f"The judges differ: {_judge(a)} for {a.name}, and {_judge(b)} for {b.name}."
    for one, other in ((a, b), (b, a)):
        if (reviewed := one.tally.get("reviewed")) and not other.tally.get("reviewed"):
            yield (
                f"Only {one.name} has been reviewed: a person decided {reviewed:,} of its "
                f"verdicts, and none of {other.name}'s."
            )
    for run in (a, b) if a.id != b.id else (a,):
        counts = run.counts
        if counts.pending:
            yield f"{run.name} is not finished: {counts.pending:,} of its attempts are pending."
        if counts.failed:
            yield f"{counts.failed:,} of the attempts of {run.name} failed, and are left out."


def _judge(run: Run) -> str:
    judging = run.judging
    model = f" with {' and '.join(judging.judge_models)}" if judging.judge_model else ""
    others = judging.model_dump(exclude={"judge", "judge_model", "strict"}, exclude_defaults=True)
    settings = "".join(f", {name} {value}" for name, value in others.items())
    return f"{'strict ' if judging.strict else ''}{judging.judge}{model}{settings}"
