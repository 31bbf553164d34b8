"""Lets a worker's jobs wait for batches."""

from tripos.broker.base import Handler
from tripos.models.batches.ledger import Ledger
from tripos.models.client import Models
from tripos.models.errors import WaitsForBatch
from tripos.schema.batches import Deferred
from tripos.schema.jobs import BatchJob, Blocked, Failed, Job, Outcome, SolveJob

_ASKS_OTHER_THINGS = (
    "The solver made different requests when it was run again with the replies of its batch. With "
    "--batch, a solver must make the same requests each time that it is run."
)


def with_batches(handler: Handler, models: Models) -> Handler:
    async def handle(job: Job) -> Outcome:
        if isinstance(job, BatchJob):
            return await models.perform(job)
        if job.ticket.reply_to or len(job.ticket.attempts) != 1:
            return await handler(job)
        ledger = Ledger(job.steps)
        with ledger.in_use():
            outcome = await handler(job.model_copy(update={"steps": ledger.other_steps}))
        if not (isinstance(outcome, Blocked) and outcome.reason == WaitsForBatch.REASON):
            return outcome
        if isinstance(job, SolveJob) and ledger.has_unread and not ledger.has_read:
            # It would pay for one batch after another, and never end.
            return Failed(error=_ASKS_OTHER_THINGS, usage=outcome.usage)
        return Deferred(requests=ledger.requests, usage=outcome.usage)

    return handle
