"""Every error is answered as `{"detail": "a sentence"}`, which never echoes a request's values."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from tripos.api.errors import Conflict, NotFound
from tripos.schema.errors import InputError, TriposError
from tripos.schema.fields import Record, storable
from tripos.schema.settings import Name, Tag, Word

_STATUSES = ((NotFound, 404), (Conflict, 409), (InputError, 422), (TriposError, 503))
_SHOWN = 5
_PATTERNS = {
    get_args(kind)[1].metadata[-1].pattern: rule
    for kind, rule in (
        (Name, "it may not start with a dot, nor hold a slash or a backslash"),
        (Word, "use letters, digits, - and _, and start with a letter or a digit"),
        (Tag, "use letters, digits, dots, - and _, and start with a letter or a digit"),
    )
}
_MEANINGS = {
    400: "The body cannot be read.",
    401: "The key is missing or wrong.",
    403: "The `Host` or `Origin` header names another site.",
    404: "No such run or attempt.",
    409: "Not possible in the present state.",
    413: "The body is too large.",
    422: "The request is invalid. Nothing was changed.",
    503: "The database or the workers cannot serve just now.",
}


class Error(Record):
    detail: str


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": meaning} for status, meaning in _MEANINGS.items()
}
_AS_JSON = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
BESIDE_A_STREAM: dict[int | str, dict[str, Any]] = {
    status: {"content": _AS_JSON, "description": meaning} for status, meaning in _MEANINGS.items()
}
"""FastAPI would document a `model` with the media type of the route's stream."""


def install(app: FastAPI) -> None:
    @app.exception_handler(TriposError)
    async def known(_: Request, error: TriposError) -> JSONResponse:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return JSONResponse({"detail": storable(str(error))}, status)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        errors = [{**each, "loc": each["loc"][1:]} for each in error.errors()]
        if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
            detail = "The body must be JSON, sent with `Content-Type: application/json`."
        else:
            detail = describe(errors)
        return JSONResponse({"detail": detail}, 422)


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors, by row and field."""
    more = f" And {len(errors) - _SHOWN:,} more." if len(errors) > _SHOWN else ""
    return storable(" ".join(map(_sentence, errors[:_SHOWN])) + more)


def _sentence(error: Mapping[str, Any]) -> str:
    place = list(error["loc"])
    if error["type"] == "json_invalid":
        where = f" at character {place[0]}" if place else ""
        return f"The JSON is not valid{where}: {error['ctx']['error']}."
    parts = []
    if len(place) > 1 and place[0] in ("problems", "items") and isinstance(place[1], int):
        parts.append(f"row {place[1] + 1} ({place[0]}[{place[1]}])")
        place = place[2:]
    # A union's errors name its members, such as `constrained-int`, which mean nothing to a user.
    if names := [str(name)[:80] for name in place if not str(name).startswith("constrained-")]:
        parts.append(f"field `{'.'.join(names)}`")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "there is no such field"
    elif error["type"] == "string_pattern_mismatch":
        message = _PATTERNS.get(error["ctx"]["pattern"], "it holds a character that is not allowed")
    text = f"{', '.join(parts) or 'the request'}: {message[0].lower()}{message[1:]}."
    return text[0].upper() + text[1:]
