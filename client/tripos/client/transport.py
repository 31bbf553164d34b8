"""HTTP for the client: what is sent again, for how long, and what a refusal becomes."""

import ipaddress
import random
import time
from collections.abc import Iterable, Mapping

import httpx

from tripos.schema.errors import InputError, TriposError

# A server that has never answered is more likely a mistyped address than a restart.
_FIRST_CONTACT_SECONDS = 2.0
_GATEWAY_ERRORS = (502, 504)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class ApiError(TriposError):
    """The server refused. The message is its own sentence."""

    def __init__(self, message: str, status_code: int) -> None:
        super().__init__(message, status_code)
        self.status_code = status_code

    def __str__(self) -> str:
        return str(self.args[0])


class Unreachable(TriposError):
    """The server did not answer, or broke off, and waiting did not help."""


class Backoff:
    """Growing, jittered pauses, until `patience` seconds have passed since the first."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._since: float | None = None
        self._step = 0.1

    def pause(self) -> bool:
        """Sleep and say True, or say False when it is time to give up."""
        if self._since is None:
            self._since = time.monotonic()
        left = self._since + self._patience - time.monotonic()
        if left <= 0:
            return False
        time.sleep(min(left, self._step * random.uniform(0.5, 1)))
        self._step = min(self._step * 2, 3.0)
        return True


class Transport:
    def __init__(self, url: str, api_key: str | None, timeout: float, patience: float) -> None:
        address = _address(url)
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise InputError("The API key holds a character that an HTTP header cannot carry.")
        self.url = str(address.copy_with(username=None, password=None)).rstrip("/")
        self.patience = patience
        self._answered = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {api_key.strip()}"} if api_key else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            # uvicorn closes a connection after 5 idle seconds, which is also httpx's default.
            limits=httpx.Limits(keepalive_expiry=2),
            # A proxy from the environment cannot reach our loopback, and must not see our key.
            trust_env=not _is_loopback(address.host),
            # Loading the certificates takes longer than most commands' own work.
            verify=address.scheme == "https",
        )

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int | bool] | None = None,
        body: str | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
        stream: bool = False,
    ) -> httpx.Response:
        """A request that is not `repeatable` goes again only if it surely had no effect."""
        if body is not None:
            headers = {"Content-Type": "application/json", **(headers or {})}
        request = self._http.build_request(
            method, path, params=params, content=body, headers=headers
        )
        backoff = Backoff(
            self.patience if self._answered else min(self.patience, _FIRST_CONTACT_SECONDS)
        )
        while True:
            try:
                response = self._http.send(request, stream=stream)
                self._answered = True
                if response.is_success:
                    return response
                response.read()
            except httpx.TransportError as error:
                if (repeatable or isinstance(error, _NEVER_SENT)) and backoff.pause():
                    continue
                raise self.unreachable(error) from error
            status = response.status_code
            passing = status == 503 or (repeatable and status in _GATEWAY_ERRORS)
            if not (passing and backoff.pause()):
                raise self._refusal(response)

    def unreachable(self, cause: Exception | str) -> Unreachable:
        why = str(cause) or type(cause).__name__
        return Unreachable(f"No answer from the Tripos server at {self.url}: {why}")

    def close(self) -> None:
        self._http.close()

    def _refusal(self, response: httpx.Response) -> ApiError:
        status = response.status_code
        try:
            detail = str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            detail = f"{self.url} answered {status} {response.reason_phrase}."
            if response.is_redirect:
                detail += f" It points to {response.headers.get('Location')}"
        return ApiError(detail, status)


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address
    except httpx.InvalidURL:
        pass
    raise InputError(f"A server's address looks like http://127.0.0.1:8000, not {url!r}.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
