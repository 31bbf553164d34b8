"""Why a score is what it is."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from tripos.api.db import runs
from tripos.api.routes.context import Api, RunRef
from tripos.api.scoring import analysis, token_curve
from tripos.schema import limits
from tripos.schema.analysis import ProblemDetail, ProblemFilter, ProblemPage, TokenCurve

router = APIRouter(prefix="/v1/runs/{run}", tags=["analysis"])


class ProblemPaging(ProblemFilter):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=limits.MAX_PAGE)


@router.get("/problems")
def list_problems(run: RunRef, wanted: Annotated[ProblemPaging, Query()], api: Api) -> ProblemPage:
    """A page of the run's problems, each with its pass rate and its distinct answers."""
    with api.store.read() as db:
        return analysis.page(db, runs.find(db, run), wanted, wanted.offset, wanted.limit)


@router.get("/problem")
def get_problem(
    run: RunRef, id: Annotated[str, Query(description="The problem's id.")], api: Api
) -> ProblemDetail:
    """One problem, in this run and in every other that has the same text."""
    with api.store.read() as db:
        return analysis.detail(db, runs.find(db, run), id)


@router.get("/token-curve")
def get_token_curve(
    run: RunRef,
    api: Api,
    tokens: Annotated[
        list[Annotated[int, Field(ge=0)]] | None,
        Query(max_length=200, description="The token limits to try. By default, round numbers."),
    ] = None,
) -> TokenCurve:
    """What the accuracy would have been at each smaller limit on a reply's tokens."""
    with api.store.read() as db:
        return token_curve.of(db, runs.find(db, run), tokens or ())
