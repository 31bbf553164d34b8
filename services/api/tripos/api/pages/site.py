"""Puts the pages, their files and the sign-in form on an app."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from tripos.api.pages import analysis, reviewing, runs, suites
from tripos.api.pages.mathml import typeset
from tripos.api.pages.responses import error_page, page
from tripos.api.pages.templating import environment
from tripos.api.routes.access import POLICY


def install(app: FastAPI) -> None:
    for module in (runs, suites, reviewing, analysis):
        app.include_router(module.router)
    app.add_api_route("/login", _sign_in, include_in_schema=False)
    app.add_api_route("/docs", _docs, include_in_schema=False)
    # FastAPI's own page would load Swagger UI from another site.
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    otherwise = app.router.default

    async def not_found(scope: Scope, receive: Receive, send: Send) -> None:
        """A browser gets a page for an unknown address; a program gets the API's JSON."""
        if scope["type"] == "http" and "text/html" in Request(scope).headers.get("accept", ""):
            response = error_page(Request(scope), 404, "There is no page at this address.")
            await response(scope, receive, send)
        else:
            await otherwise(scope, receive, send)

    app.router.default = not_found


def prepare() -> None:
    """For a server that will live long: do now what would slow its first page by 0.3 s."""
    typeset("x")
    for name in environment().list_templates():
        environment().get_template(name)


def _docs(request: Request) -> Response:
    response = page(request, "docs.html")
    # Swagger UI's style sheet holds its icons.
    response.headers["Content-Security-Policy"] = f"{POLICY}; img-src 'self' data:"
    return response


def _sign_in(request: Request, next: str = "/", failed: str = "") -> Response:
    if request.app.state.settings.api_key is None:
        return RedirectResponse("/")
    return page(request, "login.html", next=next, failed=bool(failed))
