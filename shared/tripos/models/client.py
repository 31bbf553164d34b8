"""The one way in which the solver and the judge call a model."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from tripos.broker.base import Broker, BrokerDown
from tripos.models.call import Messages, new_call
from tripos.models.completion import Completion
from tripos.models.endpoints import Endpoints
from tripos.models.errors import ModelUnavailable
from tripos.models.patience import Patience
from tripos.models.providers.base import Body
from tripos.models.route import Route
from tripos.models.sender import Sender
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.served import Served
from tripos.schema.settings import Prices, Sampling

_LISTING_SECONDS = 3
_LISTING_IS_FRESH = 2


class Models:
    """Shared by all the jobs of a worker, on one event loop."""

    def __init__(
        self,
        endpoints: Endpoints,
        settings: Settings,
        broker: Broker | None = None,
        patience: Patience | None = None,
    ) -> None:
        self._endpoints, self._settings, self._broker = endpoints, settings, broker
        self._patience = patience or Patience()
        self._routes: dict[str, Route] = {}
        self._retired: list[Route] = []
        """Those whose entry has changed. Calls that began on one finish there."""
        self._listings: dict[Route, tuple[float, asyncio.Task[list[Body]]]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        for _, listing in self._listings.values():
            listing.cancel()
        routes = [*self._routes.values(), *self._retired]
        self._routes, self._retired, self._listings = {}, [], {}
        for route in routes:
            await route.sender.close()

    async def complete(
        self,
        model: str,
        messages: Messages,
        *,
        sampling: Sampling | None = None,
        timeout: float | None = None,
        prices: Prices | None = None,
        extra: Mapping[str, Any] | None = None,
        problem: str | None = None,
        first: bool = False,
        optional: Sequence[str] = (),
    ) -> Completion:
        """Raises `ModelError` or one of its kinds.

        Whatever the model's API, `messages` and the `extra` fields, such as `tools`, have the form
        of chat completions. Those named in `optional` are left out if the server refuses them.
        `timeout` is the limit that the user set. `problem` tells one problem's repeats from others.
        On a chat's `first` call, a context that is too short is not the model's doing.
        """
        route = self._route(model)
        call = new_call(route.endpoint, messages, sampling, extra)
        call.timeout, call.prices = timeout, prices or route.endpoint.prices
        call.first, call.optional = first, optional
        call.problem = problem or str(
            [m.get("content") for m in messages if m["role"] == "user"][:1]
        )
        return await route.complete(call)

    def api(self, model: str) -> str:
        return self._endpoints.api(model)

    async def prepare(self, model: str | None = None) -> None:
        """Import the SDK for a model, or for the default one, ahead of the first call."""
        if name := model or self._endpoints.default_model:
            with suppress(ModelUnavailable):
                await self._route(name).sender.connection()

    async def served(self, model: str, *, fresh: bool = False) -> Served:
        """What the server's list of models says is behind this name. It never raises."""
        try:
            route = self._route(model)
        except ModelUnavailable:
            return Served()
        asked_at, listing = self._listings.get(route, (0.0, None))
        is_stale = fresh or time.monotonic() - asked_at > _LISTING_IS_FRESH
        if listing is None or (listing.done() and is_stale):
            listing = asyncio.create_task(_listing(route))
            self._listings[route] = time.monotonic(), listing
        listed = _behind(route.endpoint.model, await asyncio.shield(listing))
        listed = listed and self._endpoints.redact.error(listed)[:300]
        return Served(listed=listed, address=self.address(model))

    def address(self, model: str) -> str | None:
        """Its digest. None for a server that Tripos starts, which has another port each time."""
        try:
            return None if self._endpoints.is_served(model) else self._route(model).endpoint.digest
        except ModelUnavailable:
            return None

    def _route(self, model: str) -> Route:
        try:
            name = self._endpoints.resolve(model)
            endpoint = self._endpoints.find(name)
        except InputError as error:
            raise ModelUnavailable(str(error)) from None
        route = self._routes.get(name)
        if route is None or route.endpoint != endpoint:
            self._retired += [route] if route else []
            rate = endpoint.requests_per_minute or self._settings.requests_per_minute
            pace = _Pace(self._broker, name, rate).wait if rate else None
            sender = Sender(endpoint, pace, self._patience, self._settings.concurrency)
            route = Route(name, endpoint, sender, self._endpoints.redact, self._patience)
            self._routes[name] = route
        return route


async def _listing(route: Route) -> list[Body]:
    connection = await route.sender.connection()
    with suppress(TimeoutError):
        async with asyncio.timeout(_LISTING_SECONDS):
            return await connection.listed_models()
    return []


def _behind(name: str, listing: list[Body]) -> str | None:
    """vLLM gives the weights' path as `root`. llama.cpp lists its one model, whatever name it is
    called by, with the size of its weights."""
    found = next((model for model in listing if model.get("id") == name), None)
    found = found or (listing[0] if len(listing) == 1 else {})
    meta = found.get("meta") if isinstance(found.get("meta"), dict) else None
    weights = found.get("root") or found.get("id")
    if meta and meta.get("size"):
        return f"{weights} ({meta['size']} bytes)"
    return str(weights) if weights and weights != name else None


class _Pace:
    """Calls ask one at a time, so a worker that stops leaves no long line of booked turns."""

    def __init__(self, broker: Broker | None, key: str, per_minute: float) -> None:
        self._broker, self._key, self._per_minute = broker, key, per_minute
        self._turn = asyncio.Lock()
        self._next = 0.0

    async def wait(self) -> None:
        async with self._turn:
            while self._broker:
                try:
                    return await self._broker.pace(self._key, self._per_minute)
                except BrokerDown:
                    await asyncio.sleep(1)
            await asyncio.sleep(self._next - time.monotonic())
            self._next = time.monotonic() + 60 / self._per_minute
