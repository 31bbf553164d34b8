"""Starting runs."""

import asyncio
import json
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Body, Form, Header, Response, UploadFile
from fastapi.openapi.models import Example
from pydantic import BaseModel, ValidationError

from tripos import problems as sources
from tripos.api.routes import checks, served
from tripos.api.routes.bodies import BatchRoute
from tripos.api.routes.context import Api
from tripos.api.routes.failures import describe
from tripos.api.runs import batches
from tripos.api.runs.submit import submit
from tripos.schema.errors import InputError
from tripos.schema.options import settings_of
from tripos.schema.requests import RunRequest
from tripos.schema.settings import FileOptions
from tripos.schema.solvers import RECORDED
from tripos.schema.status import Dataset, Status
from tripos.schema.summary import Summary

R = TypeVar("R", bound=BaseModel)
router = APIRouter(tags=["runs"], route_class=BatchRoute)

_MAX_WARNINGS = 10
_PROBLEM = {"problem": "What is the sum of the first 20 odd numbers?", "answer": "400"}
_EXAMPLES = {
    "problems": Example(
        summary="Your own problems, four attempts each",
        value={"problems": [_PROBLEM], "model": "gpt-4o-mini", "name": "first", "repeat": 4},
    ),
    "dataset": Example(
        summary="A built-in data set", value={"dataset": "demo", "model": "gpt-4o-mini"}
    ),
    "recorded": Example(
        summary="Responses made elsewhere",
        value={"problems": [{**_PROBLEM, "response": r"It is \boxed{400}."}], "solver": RECORDED},
    ),
}
_Key = Annotated[
    str | None,
    Header(max_length=300, description="A request repeated with the same key makes one run."),
]


@router.post("/v1/runs", status_code=202)
async def submit_run(
    request: Annotated[RunRequest, Body(openapi_examples=_EXAMPLES)],
    api: Api,
    response: Response,
    idempotency_key: _Key = None,
) -> Summary:
    """Start a run. If any problem or setting is invalid, nothing is run.

    The header `Tripos-Submission` says whether the run was `created`, or is an earlier run that
    was `resumed`, `extended` or `rejudged`. The header `Tripos-Changes`, which is
    percent-encoded, says how the run differs from the earlier run that it starts from.
    """
    status = await api.status() or Status(workers=[], queues={})
    batch = await asyncio.to_thread(
        batches.prepare, request, api.settings, status, _warner(response)
    )
    await served.check(api, batch, status)
    await checks.check(api, [batch])
    run, submission, changes = await asyncio.to_thread(
        api.store.change,
        lambda db: submit(db, batch, idempotency_key, api.store.owner, api.settings.home),
    )
    response.headers["Tripos-Submission"] = submission
    response.headers["Tripos-Changes"] = quote(" ".join(changes), safe=" :,")
    response.headers["Location"] = f"/v1/runs/{run.id}"
    return await api.changed(run.id)


@router.post("/v1/runs/upload", status_code=202)
async def upload_run(
    file: UploadFile,
    api: Api,
    response: Response,
    settings: Annotated[str, Form(description="JSON: the other fields of a run.")] = "{}",
    fields: Annotated[str, Form(description='JSON, such as `{"answer": "gold"}`.')] = "{}",
    idempotency_key: _Key = None,
) -> Summary:
    """Start a run from a file of problems, in any format that `tripos run` reads."""
    values, columns = _object("settings", settings), _object("fields", fields)
    if not all(isinstance(column, str) for column in columns.values()):
        raise InputError("Field `fields`: each value must be the name of a column.")
    name = PurePosixPath((file.filename or "upload").replace("\\", "/")).name
    how = [s.name for s in settings_of(FileOptions) if s.option.in_forms and s.name in values]
    reading = _checked(FileOptions, {"fields": columns} | {key: values.pop(key) for key in how})
    # The settings are checked first, since the filters apply while the file is read.
    asked = _checked(RunRequest, {**values, "problems": [_PROBLEM]})
    selection = sources.Selection(
        asked.subjects, asked.levels, asked.ids, asked.subsample, asked.seed, asked.model
    )
    warn = _warner(response)
    source = await asyncio.to_thread(
        sources.load_upload,
        name,
        file.file,
        **reading.model_dump(exclude_unset=True),
        warn=warn,
        skip_bad=asked.skip_bad,
        selection=selection,
        settings=values,
    )
    values = source.completed(values, warn)
    request = _checked(RunRequest, {"source": source.name, **values, "problems": source.problems})
    return await submit_run(request, api, response, idempotency_key)


@router.get("/v1/datasets")
def list_datasets() -> list[Dataset]:
    """The data sets that a run may name."""
    return sources.datasets()


def _checked(kind: type[R], values: dict[str, Any]) -> R:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None


def _warner(response: Response) -> Callable[[str], None]:
    """What a reader had to guess goes into `Tripos-Warning` headers."""

    def warn(text: str) -> None:
        if len(response.headers.getlist("Tripos-Warning")) < _MAX_WARNINGS:
            line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
            escaped = line.encode("ascii", "backslashreplace").decode()
            response.headers.append("Tripos-Warning", escaped[:500].strip())

    return warn


def _object(name: str, text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"Field `{name}`: it must be a JSON object.")
    return value
