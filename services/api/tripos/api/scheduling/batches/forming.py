"""Gathering a run's requests into batches, within the providers' limits and the run's budgets."""

import math
import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from tripos.api.db import runs, suites
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, batch_requests, batches
from tripos.api.scheduling import flight
from tripos.api.scheduling.batches import requests
from tripos.schema.usage import Usage

# OpenAI takes 50,000 requests and 200 MB in a batch, and Anthropic 100,000 and 256 MB. A batch also
# passes through the broker, and through a worker's memory, in one piece.
MOST_REQUESTS = 50_000
MOST_BYTES = 100 * 10**6
_ENVELOPE_BYTES = 150
_USUAL_REPLY = 8192
"""The tokens that a reply is expected to have, while none has come and it has no limit."""
_FEW_PROBLEMS = 3

_a, _b, _r = attempts.c, batches.c, batch_requests.c
_UNSENT = (_r.run == sa.bindparam("id")) & _r.batch.is_(None)
_Request = sa.Row[*tuple[Any, ...]]


@dataclass
class _Room:
    """What is left of a run's budgets."""

    tokens: float = math.inf
    cost: float = math.inf

    def narrow(self, tokens: int | None, cost: float | None, used: Usage) -> None:
        spent = used.prompt_tokens + used.completion_tokens
        self.tokens = min(self.tokens, (tokens or math.inf) - spent)
        self.cost = min(self.cost, (cost or math.inf) - (used.cost or 0))


def form(db: sa.Connection, run: Run, most: int | None) -> None:
    """Once no more requests are on their way. `most` is what its provider has been found to take
    at one time."""
    has_unsent = db.scalar(sa.select(sa.exists().where(_UNSENT)), {"id": run.id})
    if not has_unsent or flight.attempts_of(db, run.id) or flight.has_collected(db, run.id):
        return
    settings = run.settings
    is_budgeted = bool(settings.token_budget or settings.cost_budget or run.budget_suite)
    if (is_budgeted or most) and db.scalar(sa.select(sa.exists().where(_b.run == run.id))):
        return
    waits = sa.exists().where(_a.id == _r.attempt, requests.WAITS)
    db.execute(batch_requests.delete().where(_UNSENT, ~waits), {"id": run.id})
    columns = _r["id", "role", "model", "size", "prompt_tokens", "max_tokens", "prices"]
    query = sa.select(*columns, _a.position).join(attempts, _a.id == _r.attempt).where(_UNSENT)
    unsent: Sequence[_Request] = db.execute(
        query.order_by(_a.repeat, _a.place, _r.id).limit(most), {"id": run.id}
    ).all()
    if is_budgeted:
        unsent = _affordable(db, run, unsent)
    groups: defaultdict[tuple[str, str], list[_Request]] = defaultdict(list)
    sizes: defaultdict[tuple[str, str], int] = defaultdict(int)
    for request in unsent:
        kind, size = (request.role, request.model), request.size + _ENVELOPE_BYTES
        if groups[kind] and (len(groups[kind]) == MOST_REQUESTS or sizes[kind] + size > MOST_BYTES):
            _store(db, run, groups.pop(kind))
            del sizes[kind]
        groups[kind].append(request)
        sizes[kind] += size
    for group in groups.values():
        _store(db, run, group)


def _store(db: sa.Connection, run: Run, group: list[_Request]) -> None:
    id, expected = f"tripos{secrets.token_hex(8)}", [_expected(run, each) for each in group]
    # A few stragglers cannot vouch for each other, but the run's finished attempts can.
    are_few = len({request.position for request in group}) < _FEW_PROBLEMS
    db.execute(
        batches.insert().values(
            id=id,
            run=run.id,
            role=group[0].role,
            model=group[0].model,
            state="new",
            size=len(group),
            sent_at=time.time(),
            tokens=sum(tokens for tokens, _ in expected),
            cost=sum(cost for _, cost in expected),
            has_answers=are_few and run.counts.pending + run.counts.failed < run.total,
            is_cancelled=False,
        )
    )
    join = batch_requests.update().where(_r.id == sa.bindparam("request")).values(batch=id)
    db.execute(join, [{"request": request.id} for request in group])


def _affordable(db: sa.Connection, run: Run, unsent: Sequence[_Request]) -> Sequence[_Request]:
    """Those that the budgets have room for. If there are none, the run pauses."""
    room, is_shared = _room(db, run)
    if room.cost < math.inf and any(request.prices is None for request in unsent):
        run.pause(
            "The money budget cannot be kept without prices. To go on, give prices or remove the "
            "budget."
        )
        runs.save(db, run)
        return []
    for count, request in enumerate(unsent):
        tokens, cost = _expected(run, request)
        # The first request of all goes if its prompt fits, since its reply shows what to expect.
        is_trial = not (count or is_shared or _spent(run, request).calls or request.max_tokens)
        if is_trial and tokens > room.tokens > request.prompt_tokens:
            return unsent[:1]
        if tokens > room.tokens or cost > room.cost:
            if not (count or is_shared):
                left = f"{room.tokens:,.0f} tokens" if tokens > room.tokens else f"{room.cost:.4g}"
                need = f"{tokens:,}" if tokens > room.tokens else f"{cost:.4g}"
                run.pause(
                    f"The budget has {left} left, and the next request may need {need}. A batch "
                    "cannot be paused, so it was not submitted. Raise the budget to go on."
                )
                runs.save(db, run)
            return unsent[:count]
        room.tokens, room.cost = room.tokens - tokens, room.cost - cost
    return unsent


def _room(db: sa.Connection, run: Run) -> tuple[_Room, bool]:
    """And whether other runs' batches have taken some of it for now."""
    room = _Room()
    room.narrow(run.settings.token_budget, run.settings.cost_budget, run.usage + run.judge_usage)
    if not run.budget_suite:
        return room, False
    suite = suites.find(db, run.budget_suite)
    members = suites.runs_of(db, suite)
    taken = db.execute(sa.select(_b.tokens, _b.cost).where(_b.run.in_(members))).all()
    if any(flight.has_collected(db, id) for id, each in members.items() if each.owner):
        return _Room(0, math.inf), True  # Those replies are paid for, and not yet counted.
    reserved = (Usage(prompt_tokens=tokens, cost=cost) for tokens, cost in taken)
    room.narrow(
        suite.token_budget, suite.cost_budget, sum(reserved, suites.spent(members.values()))
    )
    return room, bool(taken)


def _expected(run: Run, request: _Request) -> tuple[int, float]:
    """A request's tokens and cost: twice those of the run's replies so far, within its limit."""
    spent, limit = _spent(run, request), request.max_tokens
    prompt, written = request.prompt_tokens, limit or _USUAL_REPLY
    if spent.calls:
        written = min(limit or 2**31, math.ceil(2 * spent.completion_tokens / spent.calls))
        prompt = max(prompt, math.ceil(spent.prompt_tokens / spent.calls))
    prices = request.prices or {"input": 0, "output": 0}
    return prompt + written, (prompt * prices["input"] + written * prices["output"]) / 1e6


def _spent(run: Run, request: _Request) -> Usage:
    return run.usage if request.role == "solver" else run.judge_usage
