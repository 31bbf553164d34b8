"""The pages that say why a score is what it is."""

from collections import defaultdict
from itertools import chain, zip_longest
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from tripos.api.db import errata, runs
from tripos.api.errors import NotFound
from tripos.api.pages.responses import PageRoute, Position, chosen_in, page, store_of
from tripos.api.review import reviews
from tripos.api.runs import listing
from tripos.api.scoring import analysis, token_curve
from tripos.schema import limits
from tripos.schema.analysis import ProblemDetail, ProblemFilter
from tripos.schema.attempts import Attempt, AttemptFilter
from tripos.schema.comparison import Comparing, PairBy
from tripos.schema.fields import Record

router = APIRouter(route_class=PageRoute, include_in_schema=False)

_ROWS = 50
_SIDE_BY_SIDE = 12


class _Tokens(Record):
    limit: int | None = Field(None, ge=1, le=10**9)


@router.get("/runs/{run}/problems")
def problems(request: Request, run: str, offset: Position = 0) -> HTMLResponse:
    store, chosen = store_of(request), chosen_in(request, ProblemFilter)
    wanted = ProblemFilter.model_validate(chosen)
    with store.read() as db:
        table = analysis.page(db, runs.find(db, run), wanted, offset, _ROWS)
    return page(request, "problems.html", run=store.summary(run), table=table, chosen=chosen)


@router.get("/runs/{run}/problem")
def problem(
    request: Request,
    run: str,
    id: str,
    answer: int | None = None,
    within: str = "",
    offset: Position = 0,
) -> HTMLResponse:
    """`answer` keeps the attempts that answer as the one with this id, and `within` one run's."""
    store = store_of(request)
    with store.read() as db:
        detail = analysis.detail(db, runs.find(db, run), id)
        run_of = _attempts_at(db, detail)
        alike = next((set(each.attempts) for each in detail.answers if answer in each.attempts), ())
        by_run = defaultdict(list)
        for attempt, its_run in run_of.items():
            if within in ("", its_run) and (not alike or attempt in alike):
                by_run[its_run].append(attempt)
        # In turns, so that every run is on the first page.
        ids = [n for n in chain.from_iterable(zip_longest(*by_run.values())) if n is not None]
        shown = listing.load(db, ids[offset : offset + _SIDE_BY_SIDE], whole=False, blind=False)
        latest = _latest_decisions(db, detail, run_of)
        applying = errata.of_run(db, detail.runs[0].run).values()
    chosen = {"id": id, "answer": answer if alike else None, "within": within}
    return page(
        request,
        "problem.html",
        run=store.summary(run),
        detail=detail,
        shown=shown,
        run_of=run_of,
        latest=latest,
        erratum=next((each for each in applying if each.problem_id == id), None),
        chosen={name: value for name, value in chosen.items() if value},
        paging={"offset": offset, "limit": _SIDE_BY_SIDE, "total": len(ids)},
    )


@router.get("/runs/{run}/tokens")
def tokens(request: Request, run: str) -> HTMLResponse:
    store = store_of(request)
    limit = _Tokens.model_validate(chosen_in(request, _Tokens)).limit
    with store.read() as db:
        curve = token_curve.of(db, runs.find(db, run), also=limit)
    return page(request, "tokens.html", run=store.summary(run), curve=curve, limit=limit)


@router.get("/compare/flip")
def flip(request: Request, a: str, b: str, id: str, pair_by: PairBy = "text") -> HTMLResponse:
    """`id` is the problem's in A."""
    store = store_of(request)
    comparison = store.compare(a, b, Comparing(pair_by=pair_by))
    flips = comparison.lost + comparison.gained
    place = next((n for n, each in enumerate(flips) if each.problem_id == id), None)

    def side(run: str, problem_id: str | None, *, better: bool) -> Attempt:
        """An attempt that shows the difference: the better run's best, and the other's worst."""
        wanted = AttemptFilter(problem_id=problem_id, status="judged")
        if not (attempts := store.attempts(run, wanted, 0, limits.MAX_PAGE, False).attempts):
            raise NotFound("The verdicts on this problem have just changed.")
        chosen = (max if better else min)(attempts, key=lambda attempt: attempt.score or 0)
        return store.attempt(run, chosen.id)

    def address(n: int) -> str | None:
        if 0 <= n < len(flips):
            query = {"a": a, "b": b, "id": flips[n].problem_id}
            return "/compare/flip?" + urlencode(query) + "&pair_by=id" * (pair_by == "id")
        return None

    if place is None:
        if not store.attempts(a, AttemptFilter(problem_id=id), 0, 1, False).total:
            raise NotFound(f"These two runs do not differ on a problem {id[:120]!r}.")
        left = {"first": address(0), "total": len(flips), "pair_by": pair_by}
        return page(request, "no_flip.html", 200, id=id, comparison=comparison, **left)
    found = flips[place]
    in_a = side(a, found.problem_id, better=found.a > found.b)
    in_b = side(b, found.problem_id_b, better=found.b > found.a)
    return page(
        request,
        "flip.html",
        sides=[("A", comparison.a, found.a, in_a), ("B", comparison.b, found.b, in_b)],
        pair_by=pair_by,
        place=place,
        total=len(flips),
        previous=address(place - 1),
        following=address(place + 1),
    )


def _attempts_at(db: sa.Connection, detail: ProblemDetail) -> dict[int, str]:
    """The id of every attempt at the problem, and of its run."""
    return {
        attempt: each.run
        for each in detail.runs
        for attempt in listing.matching(db, each.run, AttemptFilter(problem_id=each.problem_id))
    }


def _latest_decisions(
    db: sa.Connection, detail: ProblemDetail, run_of: dict[int, str]
) -> dict[int, str | None]:
    """For each of the first run's answers, by the attempt that stands for it."""
    run = detail.runs[0].run
    return {
        each.runs[run].attempt: reviews.latest(db, [n for n in each.attempts if run_of[n] == run])
        for each in detail.answers
        if run in each.runs and each.runs[run].reviewed
    }
