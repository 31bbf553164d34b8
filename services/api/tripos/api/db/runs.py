"""A run's row, and the events that follow from its tally."""

import time
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from tripos.api.db.schema import runs
from tripos.api.errors import NotFound
from tripos.api.runs.status import Event, after
from tripos.api.scoring.statistics.sequential import Sequential
from tripos.schema.controls import Controls
from tripos.schema.fields import Record, storable
from tripos.schema.jobs import Provenance
from tripos.schema.requests import AuditRequest
from tripos.schema.served import Served
from tripos.schema.settings import Judging, Request, RunSettings
from tripos.schema.summary import Counts, RunStatus
from tripos.schema.usage import Usage

SCALE = 10**9
"""Tallies are integers, so that adding and taking away is exact. Fractions are in billionths."""

_UPDATE = runs.update().where(runs.c.id == sa.bindparam("run"))


class Run(Record):
    id: str
    name: str
    stem: str
    """The name that was asked for, without the suffix that made it unique."""
    source: str = "run"
    budget_suite: str | None = None
    """The id of the suite whose budget it shares."""
    fingerprint: str
    problems_hash: str
    version: str
    contents: str | None = None
    """As its latest batch's."""
    filters: str | None = None
    """As its latest batch's."""
    corrected: int = 0
    """How many of its references errata correct."""
    dropped: int = 0
    """How many of its problems errata drop."""
    created_at: float = Field(default_factory=time.time)
    finished_at: float | None = None
    status: RunStatus = "running"
    message: str | None = None
    judging_only: bool = False
    """It was not running when it was re-judged, so it solves nothing, and pauses afterwards."""
    returns_to: RunStatus | None = None
    """It was in this status when its failed attempts were retried, and is running only those."""
    owner: str | None = None
    """Set for as long as the run may have jobs in flight."""
    lease_until: float = 0
    shared: bool = False
    """Whether its jobs go through Redis, so that any API on Redis may take it over."""
    total: int = 0
    revision: int = 0
    """Grows whenever a score changes."""
    tally: dict[str, int] = Field(default_factory=dict)
    judge_usage: Usage = Field(default_factory=Usage)
    judge_controls: Controls | None = None
    audit: AuditRequest | None = None
    settings: RunSettings
    provenance: list[Provenance] = Field(default_factory=list)
    gate: Sequential | None = None
    doubts: list[str] = Field(default_factory=list)
    """What was left out of its source, or guessed about it."""

    def under(self, prefix: str) -> dict[str, int]:
        """The part of the tally whose keys are `prefix:...`."""
        start = prefix + ":"
        return {k.removeprefix(start): n for k, n in self.tally.items() if k.startswith(start)}

    @property
    def counts(self) -> Counts:
        ended = self.under("count")
        return Counts(total=self.total, pending=self.total - sum(ended.values()), **ended)

    @property
    def usage(self) -> Usage:
        sums: dict[str, Any] = self.under("usage")
        sums |= {name: sums[name] / SCALE for name in sums if name.endswith(("cost", "seconds"))}
        sums["cost"] = sums.get("cost", 0.0) if self.tally.get("priced") else None
        its = self.settings
        given = (its.model, its.prices), (its.verifier_model, its.verifier_prices)
        free = [model for model, prices in given if prices and not (prices.input or prices.output)]
        return Usage.from_flat(sums, its.model, free)

    @property
    def unpriced(self) -> bool:
        """Whether the run's own model is being called with no prices."""
        usage, its = self.usage, self.settings
        return usage.calls > 0 and usage.cost is None and not (its.prices or its.is_recorded)

    @property
    def judging(self) -> Judging:
        return Judging(**part(self.settings, Judging))

    @property
    def served(self) -> list[Served]:
        return [way.served for way in self.provenance if way.served]

    @property
    def spends(self) -> bool:
        """Whether what is left to do calls a model."""
        solves = self.tally.get("solved", 0) < self.total and not self.judging_only
        return solves or self.settings.may_call_model

    def change(self, **settings: object) -> None:
        self.settings = self.settings.model_copy(update=settings)

    @property
    def has_solving_left(self) -> bool:
        return self.counts.pending > self.tally.get("unjudged", 0) and not self.judging_only

    def on(self, event: Event, message: str | None = None) -> None:
        """The one way in which the status changes."""
        if status := after(self.status, event):
            self.status, self.message, self.returns_to = status, message, None
            self.finished_at = (self.finished_at or time.time()) if status == "finished" else None

    def start(self, *, judging_only: bool = False) -> None:
        # With nothing to do, it finishes again at once, and keeps the time at which it first did.
        finished_at = None if self.counts.pending else self.finished_at
        self.on("start")
        self.judging_only, self.finished_at = judging_only, finished_at

    def pause(self, message: str | None) -> None:
        self.on("pause", message)

    def settle(self) -> None:
        """Let the events happen that its counts and its spending call for."""
        if self.counts.pending == 0:
            return self.on("finish")
        if self.status == "finished":
            self.judging_only = False
        self.on("reopen")
        if message := _over_budget(self) or _without_judge(self):
            self.pause(message)
        if self.judging_only and not self.tally.get("unjudged"):
            self.pause("Re-judged. Resume the run to solve the rest.")


def part(settings: Request, kind: type[Request]) -> dict[str, Any]:
    """Those of the settings that `kind` declares."""
    return {name: getattr(settings, name) for name in kind.model_fields}


def where(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Run]:
    """Oldest first."""
    rows = db.execute(runs.select().where(*conditions).order_by(runs.c.created_at))
    return [Run.model_validate(dict(row)) for row in rows.mappings()]


def find(db: sa.Connection, id_or_name: str) -> Run:
    wanted = storable(id_or_name)
    found = where(db, runs.c.id == wanted) or where(db, runs.c.name == wanted)
    if not found:
        raise NotFound(f"There is no run with the name or id {wanted[:120]!r}.")
    return found[0]


def save(db: sa.Connection, run: Run) -> None:
    """Settle the run's status, and store it."""
    run.settle()
    db.execute(_UPDATE, {"run": run.id, **run.model_dump(mode="json", exclude={"id", "name"})})


def _without_judge(run: Run) -> str | None:
    """To go on would leave every attempt undecided, and show that as a score."""
    controls = run.judge_controls
    if controls and not controls.any_counts and not run.settings.grader.first:
        return (
            f"No judge model passed its controls: {controls}. The responses are kept. Go on with "
            "a stronger --judge-model, in the same command or in `tripos rejudge`."
        )
    return None


def _over_budget(run: Run) -> str | None:
    tokens, money = run.settings.token_budget, run.settings.cost_budget
    if tokens is None and money is None:
        return None
    if not run.spends:
        return None
    spent = run.usage + run.judge_usage
    used = spent.prompt_tokens + spent.completion_tokens
    if tokens is not None and used >= tokens:
        return f"The budget of {tokens:,} tokens is reached ({used:,} used). Raise it to go on."
    if money is not None and spent.cost is not None and spent.cost >= money:
        return f"The budget of {money:g} is reached ({spent.cost:.4g} spent). Raise it to go on."
    if spent.calls and not used:
        return (
            "The budget cannot be kept: the model's server reports no tokens. Remove the budget "
            "to go on."
        )
    if money is not None and (run.unpriced or any(u.cost is None for u in spent.by_model.values())):
        return (
            "The money budget cannot be kept without prices. To go on, give prices or remove the "
            "budget."
        )
    return None
