"""Looking at attempts."""

import io
from collections.abc import Iterable, Iterator
from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import StreamingResponse
from pydantic import ConfigDict, Field

from tripos.api.routes.context import Api, RunRef
from tripos.schema import limits
from tripos.schema.attempts import Attempt, AttemptFilter, AttemptPage

router = APIRouter(prefix="/v1/runs/{run}", tags=["attempts"])
_CHUNK_CHARS = 200_000
_AttemptId = Annotated[int, Path(ge=0, le=2**62)]


class AttemptQuery(AttemptFilter):
    # A misspelt filter would otherwise pass off all attempts as the chosen ones.
    model_config = ConfigDict(extra="forbid")

    transcripts: bool = Field(True, description="Whether to include `messages`.")


class Paging(AttemptQuery):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=limits.MAX_PAGE)


@router.get("/attempts", response_model=AttemptPage)
def list_attempts(run: RunRef, wanted: Annotated[Paging, Query()], api: Api) -> StreamingResponse:
    """A page of attempts, in the order of the problems."""
    found, total = api.store.iter_page(run, wanted, wanted.offset, wanted.limit, wanted.transcripts)

    def page() -> Iterator[str]:
        yield f'{{"total":{total},"offset":{wanted.offset},"limit":{wanted.limit},"attempts":['
        for number, attempt in enumerate(found):
            yield ("," if number else "") + attempt.model_dump_json()
        yield "]}"

    return StreamingResponse(chunks(page()), media_type="application/json")


@router.get("/attempts/{attempt}")
def get_attempt(run: RunRef, attempt: _AttemptId, api: Api) -> Attempt:
    """One attempt, with its whole transcript."""
    return api.store.attempt(run, attempt)


def chunks(pieces: Iterable[str]) -> Iterator[str]:
    """Each piece of a stream costs a hop between threads, so small ones go together."""
    chunk = io.StringIO(newline="")
    for piece in pieces:
        chunk.write(piece)
        if chunk.tell() >= _CHUNK_CHARS:
            yield chunk.getvalue()
            chunk = io.StringIO(newline="")
    yield chunk.getvalue()
