"""Which model a job's server says it serves: before the chat, and again after each reply."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import JsonValue

from tripos.models import Completion, Models, ModelUnavailable
from tripos.schema.jobs import Provenance, Solved, SolveJob
from tripos.schema.served import Served
from tripos.schema.usage import Usage

_FRESH_SECONDS = 2


async def identify(job: SolveJob, models: Models) -> Solved:
    provenance = Provenance(served=await models.served(job.model))
    return Solved(response="", messages=[], ending="answered", usage=Usage(), provenance=provenance)


async def before(job: SolveJob, models: Models) -> Served | None:
    if not job.model or job.served is None:
        return None
    if not _is_worth_asking(job):
        return Served(address=models.address(job.model))
    recently = time.monotonic() - _FRESH_SECONDS
    now = await models.served(job.model, since=recently if job.served else None)
    if now.conflict(job.model, job.served):
        now = await models.served(job.model)
    # A run that has finished no attempt has no model yet, but its chats may have begun with one.
    job.steps = [
        step for step in job.steps if _weights(step) in (None, now.listed) or not now.listed
    ]
    return now


class Beginnings:
    """The model that each run began with, until one of its attempts has finished and stored that.
    It is forgotten soon after the run's jobs end, so a run with no attempt can take another."""

    def __init__(self) -> None:
        self._models: dict[str | None, Served] = {}
        self._jobs: Counter[str | None] = Counter()

    @contextmanager
    def joined(self, job: SolveJob, now: Served | None) -> Iterator[None]:
        """Gives the job that model, if its run has none."""
        run, is_early = job.ticket.run, job.served == []
        if is_early:
            self._jobs[run] += 1
            if now and now.listed:
                self._models.setdefault(run, now.model_copy())
            job.served = [self._models[run]] if run in self._models else []
        try:
            yield
        finally:
            if is_early:
                asyncio.get_running_loop().call_later(_FRESH_SECONDS, self._leave, run)

    def _leave(self, run: str | None) -> None:
        self._jobs -= Counter([run])
        if run not in self._jobs:
            self._models.pop(run, None)


class Checked:
    """`Models`, which gives a job no reply that may be from other weights than its run's."""

    def __init__(self, models: Models, job: SolveJob, now: Served | None) -> None:
        self._models, self._job, self._now = models, job, now

    async def complete(self, model: str, *args: Any, **options: Any) -> Completion:
        is_checked = model == self._job.model and self._now and _is_worth_asking(self._job)
        check = self._check if is_checked else None
        return await self._models.complete(model, *args, check=check, **options)

    async def _check(self, began_at: float) -> str | None:
        """A reply is from the right weights if the server listed them after the reply began."""
        assert self._now
        model, patience = self._job.model, self._models.patience
        known = [self._now, *(self._job.served or ())]
        names_weights = any(old.listed and old.address == self._now.address for old in known)
        until = time.monotonic() + patience.errors
        after = await self._models.served(model, since=began_at)
        while names_weights and not after.listed and time.monotonic() < until:
            began_at = time.monotonic()
            await asyncio.sleep(patience.first_wait)
            after = await self._models.served(model, since=began_at)
        if conflict := after.conflict(model, known):
            raise ModelUnavailable(conflict)
        if names_weights and not after.listed:
            raise ModelUnavailable(
                f"The server of {model} has stopped saying which model it serves, so its latest "
                "replies were not kept. Resume the run when the server is back."
            )
        self._now.listed = after.listed
        return after.listed


def replied(replies: Iterable[Completion], asked: str) -> str | None:
    """A chat that two models took part in is like neither's."""
    names = dict.fromkeys(reply.model for reply in replies if reply.model not in (None, "", asked))
    return " and ".join(map(str, names))[:300] or None


def _is_worth_asking(job: SolveJob) -> bool:
    """A list that told nothing as the run began is not worth a request for each call."""
    return not job.served or any(earlier.listed for earlier in job.served)


def _weights(step: JsonValue) -> JsonValue:
    reply = step.get("reply") if isinstance(step, dict) else None
    return reply.get("weights") if isinstance(reply, dict) else None
