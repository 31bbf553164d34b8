"""Finds the problems that two runs share."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

import sqlalchemy as sa

from tripos.api.db.runs import Run
from tripos.api.db.schema import problems, scores


class Scored(NamedTuple):
    position: int
    id: str
    text: str
    reference: str
    correct: int
    judged: int

    @property
    def score(self) -> float:
        return self.correct / self.judged


Pair = tuple[Scored, Scored]


def problems_of(db: sa.Connection, run: Run) -> list[Scored]:
    p, s = problems.c, scores.c
    judged = s.correct + s.incorrect + s.undecided
    query = (
        sa.select(p.position, p.id, p.problem, p.reference, s.correct, judged)
        .join_from(problems, scores, (p.run == s.run) & (p.position == s.position))
        .where(p.run == run.id)
        .order_by(p.position)
    )
    return [
        Scored(position, id_, " ".join(text.split()), *rest)
        for position, id_, text, *rest in db.execute(query)
    ]


def pair(in_a: list[Scored], in_b: list[Scored]) -> list[Pair]:
    """By text, since ids may be mere row numbers. Among equal texts, equal ids go together."""
    keys: list[Callable[[Scored], Hashable]] = [
        lambda problem: (problem.id, problem.text),
        lambda problem: problem.text or problem,
    ]
    pairs: list[Pair] = []
    for key in keys:
        waiting: defaultdict[Hashable, deque[Scored]] = defaultdict(deque)
        for problem in in_b:
            waiting[key(problem)].append(problem)
        unpaired = []
        for problem in in_a:
            if partners := waiting.get(key(problem)):
                pairs.append((problem, partners.popleft()))
            else:
                unpaired.append(problem)
        in_a, in_b = unpaired, [problem for rest in waiting.values() for problem in rest]
    return pairs
