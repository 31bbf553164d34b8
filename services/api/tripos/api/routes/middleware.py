"""What every request passes through: the access check, a limit on size, and safe headers."""

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripos.api.routes.access import POLICY, Access
from tripos.schema.limits import MAX_BODY_BYTES, MAX_BODY_IMAGE_BYTES

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, browsers send `Origin: null` from our own sign-in form.
    "Referrer-Policy": "same-origin",
}
_JSON_BATCH_PATHS = ("/v1/runs", "/v1/grade", "/v1/suites", "/v1/suites/plan")
_BATCH_PATHS = (*_JSON_BATCH_PATHS, "/v1/runs/upload")
_SMALL_BODY_BYTES = 2**20


class CheckRequests:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        limit = _limit(request)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await self._access.refusal(request)
        declared = request.headers.get("content-length", "")
        # Starlette would refuse this too, but in plain text, and our errors are all JSON.
        if refusal is None and declared.isdecimal() and int(declared) > limit:
            refusal = too_large(request)
        if request.scope["path"] in _JSON_BATCH_PATHS:
            limit += MAX_BODY_IMAGE_BYTES  # `BatchRoute` holds the rest to the usual limit.
        app = refusal or RequestBodyLimitMiddleware(self._app, limit)
        await app(scope, receive, with_headers)


def too_large(request: HTTPConnection, error: Exception | None = None) -> JSONResponse:
    detail = f"The request's body is larger than the limit of {_limit(request) // 2**20} MiB."
    return JSONResponse({"detail": detail}, 413)


def _limit(request: HTTPConnection) -> int:
    return MAX_BODY_BYTES if request.scope["path"] in _BATCH_PATHS else _SMALL_BODY_BYTES
