"""What every page's route shares: rendering, and errors that a person can read."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from tripos.api.errors import NotFound
from tripos.api.pages.templating import environment
from tripos.api.runs.reader import Store
from tripos.schema import limits
from tripos.schema.errors import InputError, TriposError

Position = Annotated[int, Query(ge=0, le=limits.MAX_ATTEMPTS)]


def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def chosen_in(request: Request, filters: type[BaseModel]) -> dict[str, str]:
    """The filters that the address sets. A form sends its empty fields too."""
    asked = request.query_params
    return {name: asked[name] for name in filters.model_fields if asked.get(name)}


def page(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    keyed = request.app.state.settings.api_key is not None
    html = environment().get_template(template).render(keyed=keyed, **context)
    # Going back must not show a verdict or a queue as it was before a decision.
    return HTMLResponse(html, status_code, {"Cache-Control": "no-store"})


def error_page(request: Request, status_code: int, message: str) -> HTMLResponse:
    return page(request, "error.html", status_code, code=status_code, message=message)


class PageRoute(APIRoute):
    """Answers an error with a page, where the REST routes answer with JSON."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except (RequestValidationError, ValidationError) as error:
                first = error.errors()[0]
                fault = "it is not valid" if "pattern" in first["type"] else first["msg"]
                code, message = 422, f"In the address, `{first['loc'][-1]}`: {fault}."
            except NotFound as error:
                code, message = 404, str(error)
            except TriposError as error:
                code, message = 422 if isinstance(error, InputError) else 503, str(error)
            return await run_in_threadpool(error_page, request, code, message)

        return handler
