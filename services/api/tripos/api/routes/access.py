"""Who may come in: holders of the key, or with no key set, only the user who started the API."""

import asyncio
import hashlib
import hmac
import ipaddress
import logging
import secrets
from urllib.parse import quote, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response

from tripos.api.db import sign_ins
from tripos.api.errors import Unavailable
from tripos.api.routes.peers import Peers
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError

log = logging.getLogger(__name__)

COOKIE = "tripos_session"
SESSION_SECONDS = 30 * 24 * 3600
POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
"""What a page may load and do."""
_HEALTH = ("/healthz", "/readyz")
_OPEN = (*_HEALTH, "/login")


class Access:
    def __init__(self, settings: Settings, host: str) -> None:
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else None
        published = settings.publish_host or host
        if self._key is None and not _is_loopback(published):
            raise InputError(
                f"Refusing to serve on {published or 'every address'} without a key: anyone who "
                "can reach it could spend on your models. Set TRIPOS_API_KEY, or use 127.0.0.1."
            )
        # In a container, every connection comes from Docker, whoever made it.
        self._peers = Peers() if _is_loopback(host) else None
        if self._key is None and self._peers is None:
            log.warning(
                "TRIPOS_API_KEY is not set, so every user of this machine, and every container "
                "that can reach this one, can read and delete runs and spend on your models. "
                "Set it to let in only those who hold the key."
            )

    async def refusal(self, request: HTTPConnection) -> Response | None:
        if self._key is None:
            # A web page can point its own name at 127.0.0.1, but cannot then send our Host.
            if not _is_loopback(_hostname(request.headers.get("host", ""))):
                return _refuse(
                    403, "Without TRIPOS_API_KEY, Tripos answers only at localhost or 127.0.0.1."
                )
            if request.scope["path"] not in _HEALTH and not await self._is_from_owner(request):
                return _refuse(
                    403,
                    "Without TRIPOS_API_KEY, Tripos answers only the user who started it, and not "
                    "through a proxy. To share the server, start it with TRIPOS_API_KEY set.",
                )
            return self._if_foreign(request)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_key(token.strip().encode("latin-1")):
            return None
        path = request.scope["path"]
        if path in _OPEN or path.startswith("/static/"):
            return self._if_foreign(request)
        try:
            if await asyncio.to_thread(self._signed_in, request):
                return self._if_foreign(request)
        except Unavailable:
            return _refuse(503, "The database cannot be used, so nobody's sign-in can be checked.")
        if request.scope["method"] == "GET" and "text/html" in request.headers.get("accept", ""):
            query = request.scope["query_string"].decode("latin-1")
            wanted = quote(path) + (f"?{query}" if query else "")
            return RedirectResponse(f"/login?next={quote(wanted, safe='')}", 303)
        refusal = _refuse(401, "This server needs its TRIPOS_API_KEY, sent as a bearer token.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def sign_in(self, request: HTTPConnection, key: str) -> str | None:
        """A cookie's value, for the right key. It does not hold the key, and ends with it."""
        if not self._is_key(key.encode(errors="replace")):
            return None
        self.sign_out(request)
        cookie = secrets.token_urlsafe(32)
        with request.app.state.store.write() as db:
            sign_ins.add(db, self._digest(cookie), SESSION_SECONDS)
        return cookie

    def sign_out(self, request: HTTPConnection) -> None:
        if cookie := request.cookies.get(COOKIE):
            with request.app.state.store.write() as db:
                sign_ins.remove(db, self._digest(cookie))

    async def _is_from_owner(self, request: HTTPConnection) -> bool:
        if self._peers is None:
            return True
        # A proxy speaks for others, and uvicorn takes the client's address from this header.
        if "x-forwarded-for" in request.headers:
            return False
        client, server = request.scope.get("client"), request.scope.get("server")
        if not (client and server):
            return False
        # A call from within this process has a name where a connection has an address.
        return not _is_address(client[0]) or await self._peers.is_ours(client, server)

    def _is_key(self, given: bytes) -> bool:
        return self._key is None or hmac.compare_digest(given, self._key)

    def _digest(self, cookie: str) -> str:
        """What is stored, so that a copy of the database lets nobody in."""
        return hmac.new(self._key or b"", cookie.encode(), hashlib.sha256).hexdigest()

    def _signed_in(self, request: HTTPConnection) -> bool:
        if not (cookie := request.cookies.get(COOKIE)):
            return False
        with request.app.state.store.read() as db:
            return sign_ins.holds(db, self._digest(cookie))

    def _if_foreign(self, request: HTTPConnection) -> Response | None:
        origin, host = request.headers.get("origin"), request.headers.get("host", "")
        if origin is None or origin.partition("://")[2].lower() == host.lower():
            return None
        # Behind a proxy that rewrites Host, the browser itself can vouch for the origin.
        if self._key and request.headers.get("sec-fetch-site") == "same-origin":
            return None
        return _refuse(403, "Requests from pages of another origin are refused.")


def _refuse(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _hostname(host_header: str) -> str:
    try:
        return "" if "@" in host_header else urlsplit(f"//{host_header}").hostname or ""
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdecimal()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
