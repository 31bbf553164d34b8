"""Compares two runs, or two rows of a suite, on the problems that they share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from tripos.api.scoring import findings
from tripos.api.scoring.pairing import Pair, Results, pair
from tripos.api.scoring.statistics import clusters, paired
from tripos.api.scoring.statistics.evidence import Evidence, Shared
from tripos.api.scoring.statistics.outcomes import Outcomes, bounds
from tripos.schema.comparison import Comparing, Comparison, Flip, Side
from tripos.schema.errors import InputError
from tripos.schema.settings import Judging
from tripos.schema.summary import Counts


def of_runs(a: Results, b: Results, how: Comparing) -> Comparison:
    pairs = pair(a.problems, b.problems, how.pair_by)
    if not (scored := _scored(pairs)):
        same_ids = how.pair_by == "text" and _scored(pair(a.problems, b.problems, "id"))
        advice = " If one is a reworded copy of the other, add --pair-by id." if same_ids else ""
        raise InputError(f"Runs {a.name} and {b.name} have no judged problem in common.{advice}")
    flips = [
        Flip(problem_id=x.id, problem_id_b=y.id, a=x.outcomes.score, b=y.outcomes.score)
        for x, y in scored
        if abs(x.outcomes.score - y.outcomes.score) > 1e-9
    ]
    flips.sort(key=lambda flip: -abs(flip.b - flip.a))
    return Comparison(
        a=_side(a, [x.outcomes.score for x, _ in scored]),
        b=_side(b, [y.outcomes.score for _, y in scored]),
        gained=[flip for flip in flips if flip.b > flip.a],
        lost=[flip for flip in flips if flip.b < flip.a],
        warnings=list(_warnings(a, b, pairs)),
        **_finding([(a, b)], [pairs], how),
    )


def of_rows(
    suite: str,
    labels: tuple[str, str],
    cells: Mapping[str, tuple[Results, Results]],
    how: Comparing,
) -> Comparison:
    """The mean over the benchmarks in `cells`, and each of them."""
    parts = {name: of_runs(a, b, how) for name, (a, b) in cells.items()}
    pairs = [pair(a.problems, b.problems, how.pair_by) for a, b in cells.values()]
    where: dict[str, list[str]] = {}
    for name, part in parts.items():
        for text in part.warnings:
            where.setdefault(text, []).append(name)
    return Comparison(
        a=_row(suite, labels[0], [part.a for part in parts.values()]),
        b=_row(suite, labels[1], [part.b for part in parts.values()]),
        gained=[],
        lost=[],
        warnings=[f"On {', '.join(names)}: {text}" for text, names in where.items()],
        benchmarks=parts,
        **_finding(list(cells.values()), pairs, how),
    )


def _finding(
    runs: Sequence[tuple[Results, Results]], pairs: Sequence[list[Pair]], how: Comparing
) -> dict[str, Any]:
    """The fields that the statistics give. Each argument has an entry for each benchmark."""
    flat = [(x, y, benchmark) for benchmark, some in enumerate(pairs) for x, y in some]
    firsts = clusters.join((*x.marks, *y.marks) for x, y, _ in flat)
    evidence = Evidence(
        [
            Shared(first, x.outcomes, y.outcomes, benchmark)
            for first, (x, y, benchmark) in zip(firsts, flat, strict=True)
        ]
    )
    margin = None if how.max_drop is None else how.max_drop / 100
    test = evidence.test
    settled = test.p_value < paired.LEVEL if margin is None else test.finding(margin) != "not_shown"
    return {
        "shared": len(evidence.scored),
        "difference": paired.mean(evidence.seen),
        "interval": test.interval,
        "p_value": test.p_value,
        "conclusion": findings.conclusion(evidence, margin),
        "outcome": None if margin is None else test.finding(margin),
        "incomplete": margin is not None and evidence.is_incomplete(margin),
        "to_settle": None if settled else findings.to_settle(evidence, runs, pairs, margin or 0),
    }


def _scored(pairs: list[Pair]) -> list[Pair]:
    return [(x, y) for x, y in pairs if x.outcomes.scored and y.outcomes.scored]


def _side(run: Results, shared: list[float]) -> Side:
    whole = bounds(Outcomes.sum(problem.outcomes for problem in run.problems))
    return Side(id=run.id, name=run.name, accuracy=fmean(shared), counts=run.counts, bounds=whole)


def _row(suite: str, label: str, cells: list[Side]) -> Side:
    counts: Counter[str] = Counter()
    for cell in cells:
        counts.update(dict(cell.counts))
    low, high = map(fmean, zip(*(cell.bounds for cell in cells if cell.bounds), strict=True))
    accuracy = fmean(cell.accuracy for cell in cells)
    return Side(
        id=suite, name=label, accuracy=accuracy, counts=Counts(**counts), bounds=(low, high)
    )


def _warnings(a: Results, b: Results, pairs: list[Pair]) -> Iterator[str]:
    in_a, in_b = len(a.problems), len(b.problems)
    if len(pairs) < max(in_a, in_b):
        yield (
            f"The problems differ: {a.name} has {in_a:,} and {b.name} {in_b:,}. "
            f"Only the {len(pairs):,} that they share are compared."
        )
    if unlike := sum(x.reference != y.reference for x, y in pairs):
        yield f"The reference answers differ on {unlike:,} of the shared problems."
    if (of_a := _judge(a)) != (of_b := _judge(b)):
        yield f"The judges differ: {of_a} for {a.name}, and {of_b} for {b.name}."
    for one, other in ((a, b), (b, a)):
        if one.reviewed and not other.reviewed:
            yield (
                f"Only {one.name} has been reviewed: a person decided {one.reviewed:,} of its "
                f"verdicts, and none of {other.name}'s."
            )
    for run in (a, b) if a.id != b.id else (a,):
        if pending := run.counts.pending:
            yield f"{run.name} is not finished: {pending:,} of its attempts are pending."
    yield from (text for text in a.warnings if text in b.warnings)
    for one, other in ((a, b), (b, a)):
        yield from (f"{one.name}: {text}" for text in one.warnings if text not in other.warnings)


def _judge(run: Results) -> str:
    settings = run.settings
    model = f" with {', '.join(settings.judge_models)}" if settings.judge_model else ""
    others = Judging.model_fields.keys() - {"judge", "judge_model", "strict"}
    given = settings.model_dump(include=others, exclude_defaults=True)
    rest = "".join(f", {name} {value}" for name, value in given.items())
    return f"{'strict ' if settings.strict else ''}{settings.judge}{model}{rest}"
