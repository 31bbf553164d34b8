"""Which model a job's server says it serves, before the chat and in its replies."""

from collections.abc import Iterable

from tripos.models import Completion, Models
from tripos.schema.jobs import Provenance, Solved, SolveJob
from tripos.schema.served import Served
from tripos.schema.usage import Usage


async def identify(job: SolveJob, models: Models) -> Solved:
    provenance = Provenance(served=await models.served(job.model, fresh=True))
    return Solved(response="", messages=[], ending="answered", usage=Usage(), provenance=provenance)


async def before(job: SolveJob, models: Models) -> Served | None:
    if not job.model or job.served is None:
        return None
    if job.served and not any(earlier.listed for earlier in job.served):
        # A list that told nothing as the run began is not worth a request for each attempt.
        return Served(address=models.address(job.model))
    now = await models.served(job.model, fresh=not job.served)
    if now.conflict(job.model, job.served):
        now = await models.served(job.model, fresh=True)
    return now


def replied(replies: Iterable[Completion], asked: str) -> str | None:
    """A chat that two models took part in is like neither's."""
    names = dict.fromkeys(reply.model for reply in replies if reply.model not in (None, "", asked))
    return " and ".join(map(str, names))[:300] or None
