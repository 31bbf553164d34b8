"""A browser gives the key once, for a cookie."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse

from tripos.api.routes.access import COOKIE, SESSION_SECONDS

router = APIRouter(include_in_schema=False)

# Browsers read `//host` and `/\host` as another site, and drop tabs and newlines first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.post("/login")
def sign_in(
    request: Request,
    key: Annotated[str, Form()] = "",
    wanted: Annotated[str, Form(alias="next")] = "/",
) -> RedirectResponse:
    wanted = wanted if _OWN_PATH.fullmatch(wanted) else "/"
    session = request.app.state.access.sign_in(request, key.strip())
    if session is None:
        return RedirectResponse("/login?" + urlencode({"failed": 1, "next": wanted}), 303)
    response = RedirectResponse(wanted, 303)
    response.set_cookie(
        COOKIE,
        session,
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return response


@router.post("/logout")
def sign_out(request: Request) -> RedirectResponse:
    request.app.state.access.sign_out(request)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response
