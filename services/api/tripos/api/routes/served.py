"""Asks the workers, who alone know the addresses, which model is behind a name just now."""

import asyncio
import secrets
from collections.abc import Collection
from contextlib import suppress

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.routes.context import Services
from tripos.api.runs import matching
from tripos.api.runs.batches import Batch
from tripos.broker.base import BrokerDown, slots
from tripos.schema.errors import InputError
from tripos.schema.jobs import Provenance, Solved, SolveJob, Ticket, solving_queue
from tripos.schema.served import Served
from tripos.schema.settings import Sampling
from tripos.schema.status import Status

_SECONDS = 20


async def check(api: Services, batch: Batch, status: Status) -> None:
    """Refuse to carry a run on with what is, or may be, another model."""

    def continued() -> Run | None:
        with api.store.read() as db:
            earlier = matching.start_of(db, batch)
        return earlier.run if earlier else None

    run = await asyncio.to_thread(continued) if batch.resume and not batch.recorded else None
    if run is None or not run.served or not (model := run.settings.model):
        return
    if (now := (await ask(api, [model], status)).get(model)) is None:
        return
    if conflict := now.conflict(model, run.served):
        raise InputError(conflict)
    # The workers of a run that is under way may be too busy to answer, and check each reply.
    is_busy = run.status == "running" and not now.address
    if not is_busy and (doubt := now.doubt(model, run.served, run.name)):
        raise InputError(doubt)


async def vouched_for(api: Services, name: str) -> Provenance | None:
    """To resume a run is to say that its model is the one now served. This gives what the run is
    to remember, if that is at a new address. A run with work left learns it from its attempts."""

    def find() -> Run:
        with api.store.read() as db:
            return runs.find(db, name)

    run = await asyncio.to_thread(find)
    if run.has_solving_left or not run.served or not (model := run.settings.model):
        return None
    status = await api.status()
    now = status and (await ask(api, [model], status)).get(model)
    if not now or not now.address or now.is_known(model, run.served):
        return None
    if conflict := now.conflict(model, run.served):
        raise InputError(conflict)
    return run.provenance[-1].model_copy(update={"served": now})


async def ask(api: Services, models: Collection[str], status: Status) -> dict[str, Served]:
    """For those of the models that a worker serves. Each attempt is checked again as it is made."""
    served = [model for model in models if slots(status, solving_queue(model))]
    return dict(zip(served, await asyncio.gather(*(_ask(api, m) for m in served)), strict=True))


async def _ask(api: Services, model: str) -> Served:
    job = SolveJob(
        ticket=Ticket(job=secrets.token_hex(8)),
        identify=True,
        model=model,
        problem="",
        solver="direct",
        prompts={},
        sampling=Sampling(),
        max_turns=0,
        code_timeout=_SECONDS,
        call_timeout=_SECONDS,
    )
    with suppress(TimeoutError, BrokerDown):
        outcome = await api.broker.ask(job, _SECONDS)
        if isinstance(outcome, Solved) and outcome.provenance.served:
            return outcome.provenance.served
    return Served()
