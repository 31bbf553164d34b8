"""Keeps each problem's score, and the run's sum of them, in step with the attempts."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from tripos.api.db import derived
from tripos.api.db.runs import SCALE, Run
from tripos.api.db.schema import attempts, grades, responses, scores
from tripos.api.scoring import statistics

LATENCY_STEP = 1.1
"""Latencies are counted in buckets this far apart, so a bucket's middle is within 5%."""
_COUNTS = ("correct", "incorrect", "undecided", "failed")
_ROWS_AT_ONCE = 10_000
_FEW_REPEATS = 8

_a = attempts.c
_COLUMNS = sa.select(
    *_a["position", "stage", "usage"],
    responses.c.ending,
    *grades.c["approximate", "vote"],
    grades.c.score.label("graded"),
    derived.SCORE.label("score"),
    derived.VERDICT.label("final"),
    derived.REVIEWED.label("reviewed"),
    derived.LOSS.label("loss"),
    derived.TO_REVIEW.label("to_review"),
    derived.CHANGED.label("changed"),
).select_from(derived.ATTEMPTS)
_ATTEMPTS = _COLUMNS.where(
    _a.run == sa.bindparam("id"), _a.position.in_(sa.bindparam("positions"))
).order_by(_a.position)
_SOME = _COLUMNS.where(_a.id.in_(sa.bindparam("ids")))
_TALLIES = sa.select(*scores.c["tally", "position", "total"]).where(
    scores.c.run == sa.bindparam("id"), scores.c.position.in_(sa.bindparam("positions"))
)
_UPDATE = scores.update().where(
    scores.c.run == sa.bindparam("id"), scores.c.position == sa.bindparam("at")
)


def recount(db: sa.Connection, run: Run, positions: Collection[int]) -> None:
    """Count these problems afresh, after any change to their attempts. The caller saves the run."""
    total, ordered = Counter(run.tally), sorted(set(positions))
    step = _ROWS_AT_ONCE // run.settings.repeat
    for start in range(0, len(ordered), step):
        which = {"id": run.id, "positions": ordered[start : start + step]}
        for old in db.scalars(_TALLIES, which):
            total.subtract(old or {})
        updates = []
        rows = db.execute(_ATTEMPTS, which).mappings().all()
        for position, group in groupby(rows, lambda row: row["position"]):
            tally = _of_problem(list(group), run.settings.repeat)
            total.update(tally)
            updates.append(_score(run, position, tally))
        db.execute(_UPDATE, updates)
    run.tally = dict(+total)
    run.revision += 1


@contextmanager
def changing(db: sa.Connection, run: Run, positions: Mapping[int, int]) -> Iterator[None]:
    """Count what the block does to these attempts, which are given with their positions, without
    reading their problems' other repeats. The caller saves the run."""
    afresh = set(positions.values())
    if run.settings.repeat <= _FEW_REPEATS:
        yield
        return recount(db, run, afresh)
    before = _shares(db, positions)
    yield
    after, total, updates = _shares(db, positions), Counter(run.tally), []
    for old, position, size in db.execute(_TALLIES, {"id": run.id, "positions": list(afresh)}):
        tally, change = Counter(old or {}), after[position]
        change.subtract(before[position])
        was_ended = _ended(tally)
        tally.update(change)
        # The vote of a problem whose attempts have all ended takes them all.
        if size not in (was_ended, _ended(tally)):
            afresh.remove(position)
            total.update(change)
            updates.append(_score(run, position, tally))
    if updates:
        db.execute(_UPDATE, updates)
    run.tally = dict(+total)
    recount(db, run, afresh)


def _shares(db: sa.Connection, ids: Collection[int]) -> Mapping[int, Counter[str]]:
    shares: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for row in db.execute(_SOME, {"ids": list(ids)}).mappings():
        _count(shares[row["position"]], row)
    return shares


def _ended(tally: Counter[str]) -> int:
    return sum(tally[f"count:{name}"] for name in _COUNTS)


def _score(run: Run, position: int, tally: Counter[str]) -> dict[str, Any]:
    counts = {name: tally[f"count:{name}"] for name in _COUNTS}
    return counts | {
        "id": run.id,
        "at": position,
        "tally": +tally,
        "accepted": tally["accepted"],
        "points": counts["correct"] + tally["partial"] / SCALE,
        "graded_points": tally["accepted"] + tally["graded_partial"] / SCALE,
    }


def _count(tally: Counter[str], row: Mapping[Any, Any]) -> None:
    _count_outcome(tally, row)
    if row["usage"]:
        _count_usage(tally, row["usage"], solved=row["ending"] is not None)


def _of_problem(rows: Sequence[Mapping[Any, Any]], repeat: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    for row in rows:
        _count(tally, row)
    judged = [row for row in rows if row["final"]]
    # A proof has no answer to vote with, and the right ones would all count as one.
    votable = all(row["vote"] or row["graded"] != 1 for row in judged)
    if judged and votable and len(judged) + tally["count:failed"] == len(rows):
        votes = Counter(row["vote"] for row in judged if row["final"] != "correct")
        abstained = votes.pop(None, 0)
        wrong = sorted(votes.values())
        for k, chance in statistics.majority(
            tally["count:correct"], wrong, abstained, repeat
        ).items():
            tally[f"majority:{k}"] = round(chance * SCALE)
            tally[f"voted:{k}"] = 1
    return tally


def _count_outcome(tally: Counter[str], row: Mapping[Any, Any]) -> None:
    if row["ending"]:
        tally["solved"] += 1
        tally[f"ending:{row['ending']}"] += 1
        tally["unjudged"] += row["stage"] in ("solved", "judging")
    if row["loss"]:
        tally[f"loss:{row['loss']}"] += 1
    if row["reviewed"]:
        tally["reviewed"] += 1
    if row["stage"] == "failed":
        tally["count:failed"] += 1
    if row["final"]:
        for name, score in (("partial", row["score"]), ("graded_partial", row["graded"])):
            tally[name] += round(score * SCALE) if score and score < 1 else 0
        if row["final"] == "incorrect":
            tally["partial_squares"] += round(row["score"] ** 2 * SCALE)
        tally[f"count:{row['final']}"] += 1
        tally["accepted"] += row["graded"] == 1
        tally["approximate"] += bool(row["approximate"]) and row["final"] == "correct"
        tally["to_review"] += bool(row["to_review"])
        tally["changed"] += bool(row["changed"])


def _count_usage(tally: Counter[str], usage: Mapping[str, Any], *, solved: bool) -> None:
    for name, amount in usage.items():
        is_fraction = name.endswith(("cost", "seconds"))
        tally[f"usage:{name}"] += round(amount * SCALE) if is_fraction else amount
    tally["priced"] += "cost" in usage
    if solved:
        seconds = usage.get("seconds", 0)
        tally["effort:turns"] += usage.get("calls", 0)
        tally["effort:tokens"] += usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
        tally["effort:code_errors"] += usage.get("code_errors", 0)
        tally["effort:seconds"] += round(seconds * SCALE)
        tally[f"latency:{round(math.log(max(seconds, 0.001), LATENCY_STEP))}"] += 1
