"""The review queue and the blind audit: one attempt at a time, decided through the REST routes."""

import secrets
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from tripos.api.db import errata, runs
from tripos.api.db.schema import attempts
from tripos.api.pages.responses import PageRoute, page, store_of
from tripos.api.review import answers, queue
from tripos.api.runs import listing
from tripos.api.runs.reader import Store
from tripos.schema.attempts import Attempt
from tripos.schema.summary import Summary

router = APIRouter(route_class=PageRoute, include_in_schema=False)

_COUNTED_RUNS = 50
_REVIEWER = r"^[0-9a-f]{16}$"


class Place(BaseModel):
    """Where a reviewer is. Attempts go by id, since the queue moves whenever anyone decides."""

    skip: str = Field("", pattern=r"^([0-9]{1,18}(,[0-9]{1,18})*)?$")
    at: int | None = None
    who: str | None = Field(None, pattern=_REVIEWER, description="One for each tab.")
    was: str | None = Field(None, pattern=_REVIEWER, description="A `who` that it gives up.")


def queue_length(store: Store, run: Summary) -> int | None:
    """None while the run is going on, since finding its suspects reads most of it."""
    if run.status == "running":
        return None
    with store.read() as db:
        return len(queue.waiting(db, runs.find(db, run.id), blind=False).attempts)


@router.get("/review")
def queues(request: Request) -> HTMLResponse:
    store = store_of(request)
    summaries = store.summaries()
    lengths = {run.id: queue_length(store, run) for run in summaries[:_COUNTED_RUNS]}
    return page(request, "queues.html", runs=summaries, lengths=lengths)


@router.get("/errata")
def list_of_errata(request: Request) -> HTMLResponse:
    with store_of(request).read() as db:
        return page(request, "errata.html", errata=errata.every(db))


@router.get("/runs/{run}/review")
def review(request: Request, run: str, place: Annotated[Place, Query()]) -> HTMLResponse:
    return _next(request, run, place, blind=False)


@router.get("/runs/{run}/audit")
def audit(request: Request, run: str, place: Annotated[Place, Query()]) -> HTMLResponse:
    return _next(request, run, place, blind=True)


def _next(request: Request, run: str, place: Place, *, blind: bool) -> HTMLResponse:
    store, who = store_of(request), place.who or secrets.token_hex(8)
    with store.read() as db:
        found = runs.find(db, run)
        waiting, holders = queue.waiting(db, found, blind=blind), queue.holders(db, found.id)
        earlier = None
        if place.at is not None and listing.belongs(db, found.id, place.at):
            [earlier] = listing.load(db, [place.at], whole=False, blind=False)
    skipped = {int(n) for n in place.skip.split(",") if n}.intersection(waiting.attempts)
    choices = [n for n in waiting.attempts if n not in skipped]
    # An attempt that the reviewer goes back to may since have left the queue by a new grade.
    if back := earlier and (earlier.id in waiting.attempts or _is_open(earlier, blind)):
        choices = [place.at or 0]

    def hand_out(db: sa.Connection) -> int | None:
        queue.release(db, place.was or "")
        return queue.hand_out(db, found.id, who, choices, insist=bool(back) or not place.who)

    current = next(iter(choices), None) if store.read_only else store.change(hand_out)
    attempt, pool = None, []
    if current is not None:
        with store.read() as db:
            [attempt] = listing.load(db, [current], whole=True, blind=blind)
            position = db.scalars(sa.select(attempts.c.position).filter_by(id=current)).one()
            pool = [] if blind else answers.same_as(db, found.id, position, current)
    summary = store.summary(found.id)
    return page(
        request,
        "review.html",
        run=summary,
        blind=blind,
        attempt=attempt,
        points=attempt and full_marks(summary, attempt),
        suspect=waiting.suspects.get(current or -1),
        alike=sum(not each.reviewed for each in pool),
        left=len(waiting.attempts),
        elsewhere=0 if attempt else len(choices),
        skipped=sorted(skipped),
        gone=earlier if earlier and not back and (earlier.review or blind) else None,
        unjudged=found.tally.get("unjudged", 0),
        reviewer={"who": who, "new": not place.who, "holders": holders},
    )


def full_marks(run: Summary, attempt: Attempt) -> float | None:
    """What a person gives points out of, or None where a verdict is yes or no."""
    if run.settings.judge == "rubric":
        return attempt.answer_key.full_marks
    return 100 if run.partial_credit else None


def _is_open(attempt: Attempt, blind: bool) -> bool:
    return not blind and attempt.status == "judged" and attempt.review is None
