"""One turn of the dispatcher, in one transaction: store results, then choose the next jobs."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from tripos.api.db import runs, suites
from tripos.api.db.runs import Run
from tripos.api.runs import control
from tripos.api.runs.batches import NO_MODEL, default_model
from tripos.api.scheduling import claims, flight, results
from tripos.api.scheduling.batches import requests
from tripos.api.scheduling.leases import Owner
from tripos.api.scheduling.waits import queues_needed
from tripos.broker.base import serving
from tripos.schema.jobs import (
    RULES,
    Job,
    Queue,
    Result,
    Returned,
    Suspicion,
    judging_queue,
    solving_queue,
)
from tripos.schema.status import Status

WINDOW = 2
"""Jobs in flight for each worker slot: one in hand, and one queued so that it never idles."""
_RULES_SLOTS = 16
"""The most that count of one judge's slots for the rules. Such a job waits for no model, and holds
up to a megabyte of responses, so more of them would only take memory."""

Claim = Callable[[int], Sequence[Job]]


@dataclass
class TurnInput:
    """What the dispatcher has learned since its last turn."""

    status: Status
    results: Sequence[Result]
    back: Mapping[str, Suspicion] = field(default_factory=dict)
    """The jobs that were withdrawn or lost, whose attempts wait again."""
    long_unserved: Collection[tuple[str, Queue]] = ()
    """Those of an earlier turn's `unserved` that have stayed so."""


@dataclass
class TurnOutput:
    """What the broker must be told once the transaction is committed."""

    jobs: list[Job] = field(default_factory=list)
    urgent: list[Job] = field(default_factory=list)
    recall: set[str] = field(default_factory=set)
    """Jobs to take back if they have not started."""
    abort: set[str] = field(default_factory=set)
    """Jobs and runs whose results nobody wants."""
    unserved: set[tuple[str, Queue]] = field(default_factory=set)
    """Runs that need a model which no worker has."""
    owned: list[str] = field(default_factory=list)
    released: bool = False


def turn(
    db: sa.Connection, owner: Owner, given: TurnInput, owned_before: Collection[str] = ()
) -> TurnOutput:
    output = TurnOutput()
    named = {result.ticket.run or "" for result in given.results}.union(owned_before)
    held = owner.hold(db, named)
    mine = [run for run in held if run.owner == owner.name]
    # These were deleted, or taken over by a process that does their jobs again or has done them.
    output.abort |= named - {run.id for run in held} - {""}
    output.abort |= {run.id for run in held if run.id in owned_before and not owner.serves(run)}

    tickets = flight.tickets(db, [run.id for run in mine], given.back) if given.back else []
    returned = [Result(ticket=t, outcome=Returned(suspicion=given.back[t.job])) for t in tickets]
    by_run = defaultdict(list)
    for result in (*returned, *given.results):
        by_run[result.ticket.run].append(result)
    for run in held:
        if run.id in by_run:
            output.abort |= results.record(db, run, by_run[run.id])
    if not mine:
        return output
    for run in mine:
        _choose_model(db, run, given.status)
        _check_served(db, run, given, output)
        if run.returns_to:
            control.end_retry(db, run)
    suites.keep_budgets(db, mine)

    going = [run for run in mine if run.status == "running" and not owner.draining]
    stopping = [run for run in mine if run.status != "running" or owner.draining]
    flying = flight.Flight(db, mine)
    for queue, wanting in _claims(db, given.status, going, stopping, flying).items():
        # With no worker a few jobs still go to Redis, where `rq info` shows which queue needs one.
        room = _slots(given.status, queue) or int(owner.shared)
        _fill(output, room, wanting, flying.jobs[queue])
    for run in stopping:
        output.recall |= flight.paid_jobs(db, run)
        if not flight.attempts_of(db, run.id) and not requests.waiting(db, run).holds_run:
            owner.release(db, run)
            output.released = True
    output.owned = [run.id for run in mine if run.owner]
    return output


def _slots(status: Status, queue: Queue) -> int:
    each = (worker.slots for worker in serving(status.workers, queue))
    return sum(min(slots, _RULES_SLOTS) if queue == RULES else slots for slots in each)


def _choose_model(db: sa.Connection, run: Run, status: Status) -> None:
    """For a run that named no model, and was submitted before any solver worker was there."""
    settings = run.settings
    needs_model = status.traits(settings.solver).needs_model
    if settings.model or needs_model is False or not status.slots("solver"):
        return
    if model := default_model(status):
        run.change(model=model)
    elif needs_model:
        run.pause(NO_MODEL)
    else:
        return
    runs.save(db, run)


def _check_served(db: sa.Connection, run: Run, given: TurnInput, output: TurnOutput) -> None:
    """A model that has never answered, and that no worker has, is most likely misspelt. Workers
    that were told to serve only some models expect others to come, so then the run waits."""
    for queue in queues_needed(run) if run.status == "running" else ():
        answered = run.usage.calls if queue.role == "solver" else run.judge_usage.calls
        if not answered and (why := why_unserved(given.status, queue)):
            output.unserved.add((run.id, queue))
            if (run.id, queue) in given.long_unserved:
                run.pause(why)
                runs.save(db, run)


def why_unserved(status: Status, queue: Queue) -> str | None:
    general = [w for w in status.workers if w.role == queue.role and w.only is None]
    if _slots(status, queue) or all(worker.draining for worker in general):
        return None
    offered = ", ".join(dict.fromkeys(model for worker in general for model in worker.models))
    return (
        f"No endpoint is set for the model {queue.model!r} on any {queue.role} worker: give a "
        "worker OPENAI_API_KEY for OpenAI, OPENAI_BASE_URL or --base-url for another server, or "
        "an entry in OAI_CONFIG_LIST." + (f" The workers have {offered}." if offered else "")
    )


def _claims(
    db: sa.Connection,
    status: Status,
    going: Sequence[Run],
    stopping: Sequence[Run],
    flying: flight.Flight,
) -> dict[Queue, list[tuple[Run, Claim]]]:
    """For each queue, the runs that may have work for it, and how to take that work."""
    queues: defaultdict[Queue, list[tuple[Run, Claim]]] = defaultdict(list)
    for place, run in enumerate((*going, *stopping)):
        settings, goes = run.settings, place < len(going)
        # What a batch has brought is paid for, and is read even if the run was cancelled, or was
        # paused by its budget. Someone who pauses it wants it to stop now.
        was_stopped = run.status == "cancelled" or (run.status == "paused" and run.message)
        may_call = goes or (was_stopped and flight.has_collected(db, run.id))
        # A run that names no model is given one by the first worker.
        if may_call and run.has_solving_left and (settings.model or status.slots("solver")):
            queues[solving_queue(settings.model)].append((run, partial(claims.solve_jobs, db, run)))
        if run.tally.get("unjudged", 0) <= flying.judging[run.id]:
            continue
        # The rules are free, so the chats that end after a pause still get their verdicts.
        if settings.starts_without_model:
            queues[RULES].append((run, partial(claims.rules_jobs, db, run, just_solved=not goes)))
        if may_call and settings.may_call_model:
            queues[judging_queue(settings)].append((run, partial(claims.model_jobs, db, run)))
    return queues


def _fill(
    output: TurnOutput, room: int, wanting: list[tuple[Run, Claim]], flying: Counter[str]
) -> None:
    """Each run may have an equal share of the queue's window even when it is full, so that a new
    run starts at once. What a run does not use goes to the others."""
    window = room * WINDOW

    def take(run: Run, claim: Claim, limit: int) -> bool:
        """Whether the run may have more."""
        if run.settings.token_budget or run.settings.cost_budget or run.budget_suite:
            # With none queued, only the chats in hand can overshoot the budget.
            limit = min(limit, room - flying[run.id])
        if limit <= 0:
            return True
        jobs = claim(limit)
        for job in jobs:
            (output.urgent if job.ticket.strikes or not flying[run.id] else output.jobs).append(job)
        flying[run.id] += len(jobs)
        return len(jobs) == limit

    if not room:
        return
    share = max(1, window // len(wanting))
    wanting = [(run, claim) for run, claim in wanting if take(run, claim, share - flying[run.id])]
    wanting.sort(key=lambda pair: flying[pair[0].id])
    for place, (run, claim) in enumerate(wanting):
        take(run, claim, math.ceil((window - flying.total()) / (len(wanting) - place)))
