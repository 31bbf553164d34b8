"""A person's verdicts, and the audit of the judge."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from tripos.api.db import runs
from tripos.api.review import audits, reviews
from tripos.api.routes.context import Api, RunRef
from tripos.schema.attempts import Attempt
from tripos.schema.requests import AuditRequest, ReviewRequest
from tripos.schema.summary import Summary

router = APIRouter(prefix="/v1/runs/{run}", tags=["reviews"])

_AttemptId = Annotated[int, Path(ge=0, le=2**62)]
_Decision = Annotated[
    str | None,
    Query(
        pattern=r"^[0-9a-f]{1,32}$",
        description="Undo this decision on every attempt that it covered, and no other decision.",
    ),
]
_Replaces = Annotated[
    str | None,
    Query(
        description="The audit that you expect the run to have now: `none`, or `SIZE-SEED` such "
        "as `100-0`. If the run has another audit, the answer is 409."
    ),
]


@router.put("/attempts/{attempt}/review")
def review_attempt(
    run: RunRef, attempt: _AttemptId, review: ReviewRequest, api: Api, response: Response
) -> Attempt:
    """Give a person's verdict. It counts in the score, and survives re-judging. The header
    `Tripos-Decision` names the decision, and `Tripos-Covered` says how many attempts it covers."""
    decided = api.store.change(lambda db: reviews.decide(db, runs.find(db, run), attempt, review))
    response.headers["Tripos-Decision"] = decided.decision
    response.headers["Tripos-Covered"] = str(decided.attempts)
    return api.store.attempt(run, attempt)


@router.delete("/attempts/{attempt}/review")
def undo_review(
    run: RunRef,
    attempt: _AttemptId,
    api: Api,
    decision: _Decision = None,
    keep_blind: Annotated[bool, Query(description="Keep the blind decision in the audit.")] = False,
) -> Attempt:
    """Undo a review. With `decision`, any review that the decision replaced comes back. Without
    it, the judge's verdict counts again."""
    api.store.change(
        lambda db: reviews.undo(db, runs.find(db, run), attempt, decision, keep_blind=keep_blind)
    )
    return api.store.attempt(run, attempt)


@router.post("/audit")
async def audit_run(
    run: RunRef, api: Api, audit: AuditRequest | None = None, replaces: _Replaces = None
) -> Summary:
    """Draw the audit's sample, in place of any earlier sample. List its attempts with
    `only=to_audit`, and review them in that order. If you change the size and keep the seed,
    your decisions are kept."""
    request = audit or AuditRequest()
    return await api.change(run, lambda db, found: audits.draw(db, found, request, replaces))
