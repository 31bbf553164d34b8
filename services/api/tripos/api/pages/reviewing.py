"""The review queue and the blind audit: one attempt at a time, decided through the REST routes."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from tripos.api.db import runs
from tripos.api.db.schema import attempts
from tripos.api.pages.responses import PageRoute, page, store_of
from tripos.api.review import answers, suspects
from tripos.api.runs import listing
from tripos.schema.attempts import AttemptFilter

router = APIRouter(route_class=PageRoute, include_in_schema=False)

# By id, since a place in the queue moves whenever someone else decides.
_Skipped = Annotated[str, Query(pattern=r"^([0-9]{1,18}(,[0-9]{1,18})*)?$")]


@router.get("/review")
def queues(request: Request) -> HTMLResponse:
    return page(request, "queues.html", runs=store_of(request).summaries())


@router.get("/runs/{run}/review")
def review(request: Request, run: str, skip: _Skipped = "", at: int | None = None) -> HTMLResponse:
    return _next(request, run, skip, at, blind=False)


@router.get("/runs/{run}/audit")
def audit(request: Request, run: str, skip: _Skipped = "", at: int | None = None) -> HTMLResponse:
    return _next(request, run, skip, at, blind=True)


def _next(request: Request, run: str, skip: str, at: int | None, *, blind: bool) -> HTMLResponse:
    store = store_of(request)
    with store.read() as db:
        found = runs.find(db, run)
        suspected = {
            answers.describe(suspect.pool).attempt: suspect
            for suspect in ([] if blind else suspects.find(db, found))
        }
        covered = {each.id for suspect in suspected.values() for each in suspect.pool}
        doubtful = AttemptFilter(only="to_audit" if blind else "to_review")
        queue = [
            *suspected,
            *(n for n in listing.matching(db, found.id, doubtful) if n not in covered),
        ]
        skipped = {int(n) for n in skip.split(",") if n}.intersection(queue)
        current = at if at in queue else next((n for n in queue if n not in skipped), None)
        attempt, pool = None, []
        if current is not None:
            [attempt] = listing.load(db, [current], whole=True, blind=blind)
            position = db.scalars(sa.select(attempts.c.position).filter_by(id=current)).one()
            pool = [] if blind else answers.same_as(db, found.id, position, current)
    return page(
        request,
        "review.html",
        run=store.summary(found.id),
        blind=blind,
        attempt=attempt,
        suspect=suspected.get(current or -1),
        alike=sum(not each.reviewed for each in pool),
        left=len(queue),
        skipped=sorted(skipped),
        gone=at is not None and at != current,
        unjudged=found.tally.get("unjudged", 0),
    )
