"""A run's results as a comparison needs them, and the problems that two runs share."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from tripos.api.db import schema
from tripos.api.db.runs import SCALE, Run
from tripos.api.scheduling import order
from tripos.api.scoring import problem_scores, warnings
from tripos.api.scoring.statistics import clusters
from tripos.api.scoring.statistics.outcomes import Front, Outcomes
from tripos.schema.attempts import Attempt
from tripos.schema.metadata import CLUSTER, IMAGES_LEFT_OUT
from tripos.schema.settings import RunSettings
from tripos.schema.summary import Counts, Summary
from tripos.schema.usage import Usage

T = TypeVar("T")


class Scored(NamedTuple):
    """One problem in one run."""

    position: int
    id: str
    digest: str | None
    marks: tuple[str | None, str | None]
    """What it shares with its cluster: its text, or the name that its source gives the cluster."""
    reference: str
    outcomes: Outcomes
    squares: float
    """The sum of its attempts' squared scores."""


class Results(NamedTuple):
    id: str
    name: str
    settings: RunSettings
    counts: Counts
    reviewed: int
    spent: Usage
    warnings: list[str]
    problems: list[Scored]


Pair = tuple[Scored, Scored]


def stored(db: sa.Connection, run: Run) -> Results:
    p, s = schema.problems.c, schema.scores.c
    outcomes = problem_scores.outcomes(db, run)
    query = (
        sa.select(p.position, p.id, p.digest, p.reference)
        .add_columns(problem_scores.SAME_TEXT, problem_scores.CLUSTER_NAME)
        .add_columns(s.tally["partial_squares"].as_float())
        .select_from(problem_scores.WITH_PROBLEMS)
        .where(p.run == run.id)
        .order_by(p.position)
    )
    problems = []
    for at, id_, digest, reference, text, cluster, partial in db.execute(query):
        squares = outcomes[at].correct + (partial or 0) / SCALE
        marks = text, clusters.name_of(cluster)
        problems.append(Scored(at, id_, digest, marks, reference, outcomes[at], squares))
    return Results(
        id=run.id,
        name=run.name,
        settings=run.settings,
        counts=run.counts,
        reviewed=run.tally.get("reviewed", 0),
        spent=run.usage.plus(run.judge_usage),
        warnings=list(warnings.of(run)),
        problems=problems,
    )


def exported(summary: Summary, attempts: Iterable[Attempt]) -> Results:
    """Of a run that is in another database, or of which only the reports are at hand."""
    found: dict[str, Scored] = {}
    for attempt in attempts:
        id_ = attempt.problem_id
        if (problem := found.get(id_)) is None:
            digest = schema.digest(attempt.problem, attempt.images)
            text = None if IMAGES_LEFT_OUT in attempt.metadata else digest
            marks = text, clusters.name_of(attempt.metadata.get(CLUSTER))
            problem = Scored(len(found), id_, digest, marks, attempt.answer, Outcomes(), 0)
        ending = attempt.verdict or attempt.status
        score = 1.0 if ending == "correct" else attempt.score or 0.0
        ended = (ending == name for name in ("correct", "incorrect", "undecided", "failed"))
        one = Outcomes(1, *ended)._replace(points=score)
        outcomes = Outcomes.sum([problem.outcomes, one])
        found[id_] = problem._replace(outcomes=outcomes, squares=problem.squares + score**2)
    places = {id_: order.place(summary.settings.seed, id_) for id_ in found}
    front = max(
        (Front(p.outcomes.ended, places[p.id]) for p in found.values()), default=Front(0, 0)
    )
    problems = []
    for problem in found.values():
        counts = *problem.outcomes[:5], problem.outcomes.points
        outcomes = front.outcomes(counts, places[problem.id] > front.place)
        problems.append(problem._replace(outcomes=outcomes))
    return Results(
        id=summary.id,
        name=summary.name,
        settings=summary.settings,
        counts=summary.counts,
        reviewed=summary.reviewed,
        spent=summary.usage.plus(summary.judge_usage),
        warnings=summary.warnings,
        problems=problems,
    )


def pair(in_a: list[Scored], in_b: list[Scored], by: str = "text") -> list[Pair]:
    """By default by text and pictures, since ids may be mere row numbers. Among equal problems,
    equal ids go together."""
    keys: list[Callable[[Scored], Hashable]] = [
        lambda problem: (problem.id, problem.digest),
        lambda problem: problem.digest or problem.id,
    ]
    return pair_off(in_a, in_b, keys if by == "text" else [lambda problem: problem.id])


def pair_off(
    in_a: list[T], in_b: list[T], keys: Iterable[Callable[[T], Hashable]]
) -> list[tuple[T, T]]:
    """Pair items that have the same first key, in order. Then pair the rest by the next key."""
    pairs = []
    for key in keys:
        waiting: defaultdict[Hashable, deque[T]] = defaultdict(deque)
        for item in in_b:
            waiting[key(item)].append(item)
        unpaired = []
        for item in in_a:
            if partners := waiting.get(key(item)):
                pairs.append((item, partners.popleft()))
            else:
                unpaired.append(item)
        in_a, in_b = unpaired, [item for rest in waiting.values() for item in rest]
    return pairs
