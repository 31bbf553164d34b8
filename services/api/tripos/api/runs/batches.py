"""Checks a submitted batch as a whole, and works out what identifies it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tripos import problems as sources
from tripos.api.runs import identity, pictures
from tripos.api.runs.judging import settle
from tripos.runtime.settings import Settings
from tripos.schema import advice, graders, lean, limits, solvers
from tripos.schema.errors import InputError
from tripos.schema.problem import Problem
from tripos.schema.requests import RunRequest
from tripos.schema.settings import SOLVERS, Judging, RunSettings
from tripos.schema.status import Status

NO_MODEL = (
    "No model is set. Name one as `model` in the request, or start the solver workers with "
    "TRIPOS_MODEL or with an OAI_CONFIG_LIST, whose first entry is the default."
)


class Chosen(NamedTuple):
    kept: list[Problem]
    """Those that pass the filters."""
    problems_hash: str
    sample: dict[int, Problem]
    seen: dict[int, str]
    contents: str
    implied: dict[str, Any]
    """The settings that a named benchmark brings, and those that it has already applied."""


@dataclass(frozen=True)
class Batch:
    problems: dict[int, Problem]
    """The subsample, by position in the whole list."""
    settings: RunSettings
    stem: str
    source: str
    named: bool
    resume: bool
    problems_hash: str
    seen: dict[int, str]
    """For each of `problems`, a hash of what the solver sees of it."""
    contents: str
    """Equal for batches whose `problems` are the same in every field."""
    filters: str
    """The subjects, levels and ids that were asked for."""
    digest: str
    """Equal for equal requests."""
    doubts: list[str]

    @property
    def recorded(self) -> bool:
        return self.settings.is_recorded

    @cached_property
    def attempts(self) -> int:
        return sum(map(self.repeats, self.problems.values()))

    @cached_property
    def judging(self) -> Judging:
        return Judging(**{name: getattr(self.settings, name) for name in Judging.model_fields})

    @cached_property
    def fingerprint(self) -> str:
        return identity.fingerprint(self.settings)

    def repeats(self, problem: Problem) -> int:
        return len(problem.recorded) if self.recorded else self.settings.repeat


def choose(request: RunRequest, warn: Callable[[str], None]) -> Chosen:
    recorded = request.is_recorded
    given, implied = (request.problems, {}) if request.problems else _benchmark(request, warn)
    request = request.model_copy(update=implied)
    _check_rows(given, recorded=recorded)
    given = list(map(pictures.left_out, given)) if request.no_images else given
    kept = sources.select(given, subjects=request.subjects, levels=request.levels, ids=request.ids)
    if not kept:
        raise InputError("No problem matches the filters.")
    sample = {at: kept[at] for at in sources.subsample(kept, request.subsample, request.seed)}
    seen = {at: identity.seen(problem, recorded=recorded) for at, problem in sample.items()}
    contents = identity.hashed(
        [at, p.id, seen[at], p.subject, p.level, identity.answer_key(p), p.metadata]
        for at, p in sample.items()
    )
    problems_hash = identity.problems_hash(kept, recorded=recorded)
    return Chosen(kept, problems_hash, sample, seen, contents, implied)


def _benchmark(
    request: RunRequest, warn: Callable[[str], None]
) -> tuple[list[Problem], dict[str, Any]]:
    given = {name: getattr(request, name) for name in request.model_fields_set}
    selection = sources.Selection(
        request.subjects, request.levels, request.ids, request.subsample, request.seed
    )
    source = sources.load_benchmark(
        request.dataset or "",
        warn=warn,
        skip_bad=request.skip_bad,
        selection=selection,
        settings=given,
    )
    completed = source.completed(given, warn)
    applied: dict[str, Any] = {name: [] for name in given.keys() - completed.keys()}
    return source.problems, applied | {k: v for k, v in completed.items() if v != given.get(k)}


def prepare(
    request: RunRequest,
    operator: Settings,
    status: Status,
    warn: Callable[[str], None],
    chosen: Chosen | None = None,
) -> Batch:
    check_solver(request.solver, status)
    kept, problems_hash, sample, seen, contents, implied = chosen or choose(request, warn)
    request = request.model_copy(update=implied)
    request = request.model_copy(update=graders.implied(request, kept))
    recorded, traits = request.is_recorded, status.traits(request.solver)
    solvers.check(request.solver, traits, dict(request))
    advice.check(request)
    for text in advice.about(request):
        warn(text)
    values = {name: getattr(request, name) for name in RunSettings.model_fields}
    values |= solvers.defaults(traits, values)
    values["solver_code"] = _solver_code(request.solver, status)
    values["no_images"] = pictures.are_left_out(request, kept, sample.values())
    if recorded:
        values["repeat"] = _recorded_repeat(request.repeat, kept)
    elif request.model is None and traits.needs_model is not False:
        values["model"] = operator.model or default_model(status)
        # With no worker to ask yet, the first one to come decides.
        if values["model"] is None and traits.needs_model and status.slots("solver"):
            raise InputError(NO_MODEL)
    values.update(settle(request, (), operator, status, values["model"]))
    if values["verifier_model"] == values["model"]:
        values["verifier_model"] = None
    settings = RunSettings(**values)
    graders.check_problems(settings.judge, status.grader(settings.judge), sample.values())

    batch = Batch(
        problems=sample,
        settings=settings,
        stem=request.name or request.source or request.dataset or "run",
        source=request.source or request.dataset or request.name or "run",
        named=request.name is not None,
        resume=request.name is not None if request.resume is None else request.resume,
        problems_hash=problems_hash,
        seen=seen,
        contents=contents,
        doubts=request.doubts,
        filters=identity.hashed([request.subjects, request.levels, request.ids])[:32],
        digest=identity.hashed(
            [problems_hash, request.model_dump(exclude={"problems"}, exclude_defaults=True)]
        ),
    )
    if batch.attempts > limits.MAX_ATTEMPTS:
        raise InputError(
            f"The problems times `repeat` make {batch.attempts:,} attempts; a run may have "
            f"{limits.MAX_ATTEMPTS:,}."
        )
    return batch


def default_model(status: Status) -> str | None:
    return next((w.model for w in status.workers if w.role == "solver" and w.model), None)


def check_solver(solver: str, status: Status) -> None:
    known = dict.fromkeys([*SOLVERS, *(name for w in status.workers for name in w.solvers)])
    if solver not in known:
        raise InputError(f"No worker has a `solver` {solver!r}. There are: {', '.join(known)}.")


def _solver_code(solver: str, status: Status) -> str | None:
    live = [w for w in status.workers if not w.draining] or status.workers
    codes = {worker.traits[solver].code for worker in live if solver in worker.traits}
    if len(codes) > 1:
        raise InputError(
            f"The workers have different code for the solver {solver!r}. Restart them with the "
            "same code, and submit again."
        )
    return next(iter(codes), None)


def _check_rows(problems: list[Problem], *, recorded: bool) -> None:
    """Also gives each problem without an id its row number, and makes a statement in Lean a part of
    the problem's text: every solver sees it, and a response is known by it."""
    rows: dict[str, int] = {}
    for row, problem in enumerate(problems, 1):
        problem.id = problem.id or str(row)
        if problem.formal_statement:
            problem.problem = lean.with_statement(problem.problem, problem)
        fault = None
        if (first := rows.setdefault(problem.id, row)) != row:
            fault = f"field `id`: {problem.id!r} is a duplicate of row {first}'s"
        elif recorded and not problem.recorded:
            fault = "field `response`: the `recorded` solver needs a `response` or `responses`"
        elif not (recorded or problem.problem.strip() or pictures.count(problem)):
            fault = "field `problem`: it is empty"
        if fault:
            raise InputError(f"Row {row} (problems[{row - 1}]), {fault}.")


def _recorded_repeat(asked: int, problems: list[Problem]) -> int:
    most = max(len(problem.recorded) for problem in problems)
    if asked not in (1, most):
        raise InputError(
            f"`repeat` is {asked}, but the number of recorded responses sets the repeats, and "
            f"there are {most} to a problem. Leave `repeat` out."
        )
    return most
