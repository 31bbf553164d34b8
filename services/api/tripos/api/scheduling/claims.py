"""Turns a run's waiting attempts into jobs, and marks them as sent."""

import secrets
from collections.abc import Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from tripos.api.db import suites
from tripos.api.db.runs import Run, part
from tripos.api.db.schema import attempts, problems, responses
from tripos.api.runs import chats
from tripos.api.runs.judging import stored_problems
from tripos.api.scheduling import order, steps
from tripos.api.scheduling.flight import COLLECTED, STAGES
from tripos.schema import graders
from tripos.schema.blobs import unpack
from tripos.schema.jobs import Job, JudgeJob, Role, SolveJob, Ticket
from tripos.schema.metadata import is_past_thinking, of_repeat
from tripos.schema.problem import GradeItem
from tripos.schema.served import ANY
from tripos.schema.settings import Sampling

BATCH = 64
"""Responses in one judge job, when only the rules judge: a job costs more than a verdict."""
_BATCH_CHARS = 1_000_000
_PACKED_CHARS = 5000
_ROWS_AT_ONCE = 16

Query = TypeVar("Query", bound="sa.Select[Any]")

_a, _p, _r = attempts.c, problems.c, responses.c
_WAITING = (
    sa.select(*_a["id", "repeat", "strikes", "tries", "job"], *_p["problem", "images"])
    .join_from(attempts, problems, (_p.run == _a.run) & (_p.position == _a.position))
    .where(_a.run == sa.bindparam("id"), _a.stage == sa.bindparam("waiting"))
    .order_by(_a.repeat, _a.place)
    .limit(sa.bindparam("limit"))
)
_TO_JUDGE = _WAITING.join(responses, _r.attempt == _a.id).add_columns(
    _a.alone, *_p["answer_key", "metadata"], *_r["text", "ending"]
)
_ALONE, _NOT_ALONE = _TO_JUDGE.where(_a.alone), _TO_JUDGE.where(_a.alone.is_not(True))
_BEING_JUDGED = sa.select(_a.id).filter_by(run=sa.bindparam("id"), stage="judging").limit(1)
_SEND = attempts.update().where(_a.id == sa.bindparam("attempt"))


def solve_jobs(db: sa.Connection, run: Run, limit: int) -> Sequence[Job]:
    settings = run.settings
    # A run keeps the prompts that it began with, even if an upgrade changes the defaults.
    prompts = (run.provenance[0].prompts if run.provenance else {}) | settings.prompts
    sampling = Sampling(**part(settings, Sampling))
    query = _allowed(run, _WAITING)
    rows = db.execute(query, {"id": run.id, "waiting": "pending", "limit": limit}).all()
    taken = steps.load(db, [row.id for row in rows if row.tries])
    jobs = [
        SolveJob(
            ticket=_ticket(run, row, row.id, strikes=row.strikes or 0),
            problem=row.problem,
            images=row.images or [],
            model=settings.model or "",
            code=settings.solver_code,
            best_of=settings.best_of,
            verifier_model=settings.verifier_model,
            verifier_prices=settings.verifier_prices,
            solver=settings.solver,
            prompts=prompts,
            sampling=sampling,
            max_turns=settings.max_turns,
            code_timeout=settings.code_timeout,
            call_timeout=settings.call_timeout,
            prices=settings.prices,
            template=settings.template,
            shots=settings.shots,
            session=settings.session,
            served=None if ANY in settings.tags.items() else run.served,
            seed=order.sampling_seed(settings.sampling_seed, row.repeat),
            steps=taken.get(row.id, []),
        )
        for row in rows
    ]
    return _sent(db, "solver", jobs)


def rules_jobs(db: sa.Connection, run: Run, limit: int, *, just_solved: bool) -> Sequence[Job]:
    """In a cascade too the rules go first, in batches, so that they never wait for the model."""
    query = _NOT_ALONE if run.settings.may_call_model else _TO_JUDGE
    query = query.where(_a.job.is_not(None)) if just_solved else query
    return _judge_jobs(db, run, query, limit, rules_only=True)


def model_jobs(db: sa.Connection, run: Run, limit: int) -> Sequence[Job]:
    """Each is one response for the judge models. Their controls go first, and alone, in the name
    of a waiting attempt: that stores their replies and counts their cost."""
    query = _ALONE if run.settings.starts_without_model else _TO_JUDGE
    query = _allowed(run, query)
    kind = run.settings.grader.controls
    if not kind or run.judge_controls:
        return _judge_jobs(db, run, query, limit, rules_only=False)
    being_tried = _BEING_JUDGED.where(_a.alone) if run.settings.grader.first else _BEING_JUDGED
    if db.scalar(being_tried, {"id": run.id}):
        return []
    jobs = _judge_jobs(db, run, query, 1, rules_only=False)
    for job in jobs:
        job.task, job.packed = "controls", {}
        job.items = graders.control_problems(stored_problems(db, run) if kind == "proofs" else ())
        pictures = sa.select(_p.images).filter_by(run=run.id)
        job.images = [db.scalar(pictures.filter_by(id=item.id)) or [] for item in job.items]
    return jobs


def _judge_jobs(
    db: sa.Connection, run: Run, query: sa.Executable, limit: int, *, rules_only: bool
) -> list[JudgeJob]:
    size = BATCH if rules_only else 1
    which = {"id": run.id, "waiting": "solved", "limit": limit * size}
    jobs: list[JudgeJob] = []
    room = 0
    # Long responses fill the jobs after a few of these rows, and the rest are never read.
    rows = db.execute(query, which, execution_options={"yield_per": _ROWS_AT_ONCE})
    for row in rows:
        item = GradeItem(
            problem=row.problem,
            **row.answer_key,
            metadata=of_repeat(row.metadata or {}, row.repeat),
            response=unpack(row.text),
            cut_off=row.ending == "truncated",
        )
        item.past_thinking = item.cut_off and (
            is_past_thinking(item.metadata)
            if run.settings.is_recorded
            else chats.had_thought(db, row.id, item.response)
        )
        if room <= 0 or row.alone or len(jobs[-1].items) == size:
            if len(jobs) == limit:
                break
            timeout = run.settings.call_timeout
            jobs.append(
                JudgeJob(
                    ticket=_ticket(run, row), items=[], judging=run.judging, call_timeout=timeout
                )
            )
            room = 0 if row.alone else _BATCH_CHARS
            jobs[-1].rules_only = rules_only
        jobs[-1].ticket.attempts.append(row.id)
        jobs[-1].ticket.strikes = max(jobs[-1].ticket.strikes, row.strikes or 0)
        if len(item.response) > _PACKED_CHARS:
            jobs[-1].packed[len(jobs[-1].items)] = row.text
        jobs[-1].items.append(item)
        if not rules_only or run.settings.judge not in graders.BUILT_IN:
            jobs[-1].images.append(row.images or [])
        room -= (
            len(item.response) + len(row.problem) + sum(map(len, map(str, row.answer_key.values())))
        )
    rows.close()
    taken = steps.load(db, [job.ticket.attempts[0] for job in jobs if not rules_only])
    # A run of recorded responses calls only its judge model, so its prices can be for no other.
    its = run.settings
    judge_prices = its.judge_prices or (its.prices if its.is_recorded else None)
    needs_prices = bool(jobs) and not rules_only and suites.has_cost_budget(db, run)
    for job in jobs:
        job.ticket.role, job.steps = "judge", taken.get(job.ticket.attempts[0], [])
        job.prices, job.priced_model = run.settings.prices, run.settings.model
        job.judge_prices, job.needs_prices = judge_prices, needs_prices
        job.controls = run.judge_controls
    _sent(db, "judge", jobs)
    return jobs


def _ticket(run: Run, row: sa.Row[*tuple[Any, ...]], *ids: int, strikes: int = 0) -> Ticket:
    job = COLLECTED * (row.job == COLLECTED) + secrets.token_hex(10)
    return Ticket(job=job, run=run.id, attempts=list(ids), strikes=strikes)


def _allowed(run: Run, query: Query) -> Query:
    """Of the attempts whose jobs may call a model."""
    if run.status != "running":
        return query.where(_a.job == COLLECTED)
    return query.where(_a.retried) if run.returns_to else query


def _sent(db: sa.Connection, role: Role, jobs: Sequence[Job]) -> Sequence[Job]:
    marks = [
        {"attempt": attempt, "stage": STAGES[role].working, "job": job.ticket.job}
        for job in jobs
        for attempt in job.ticket.attempts
    ]
    if marks:
        db.execute(_SEND, marks)
    return jobs
