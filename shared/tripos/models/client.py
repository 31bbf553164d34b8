"""The one way in which the solver and the judge call a model."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

from tripos.broker.base import Broker
from tripos.broker.pacing import Pacer
from tripos.models.batches import ledger, operations
from tripos.models.batches.policy import BatchedCall
from tripos.models.call import Check, Messages, new_call
from tripos.models.completion import Completion
from tripos.models.endpoints import Endpoints
from tripos.models.errors import ModelUnavailable
from tripos.models.images import urls_in
from tripos.models.patience import Patience
from tripos.models.route import Route
from tripos.models.sender import Sender
from tripos.runtime.settings import Settings
from tripos.schema.batches import BatchReport
from tripos.schema.errors import InputError
from tripos.schema.jobs import BatchJob
from tripos.schema.served import Served
from tripos.schema.settings import Prices, Sampling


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
        self.patience = patience or Patience()
        self._routes: dict[str, Route] = {}
        self._retired: list[Route] = []
        """Those whose entry has changed. Calls that began on one finish there."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        routes = [*self._routes.values(), *self._retired]
        self._routes, self._retired = {}, []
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
        check: Check | None = None,
    ) -> Completion:
        """Raises `ModelError` or one of its kinds.

        Whatever the model's API, `messages` and the `extra` fields, such as `tools`, have the form
        of chat completions. Those named in `optional` are left out if the server refuses them.
        `timeout` is the limit that the user set. `problem` tells one problem's repeats from others.
        On a chat's `first` call, a context that is too short is not the model's doing.
        """
        route = self._route(model)
        made = partial(new_call, route.endpoint, messages, sampling, extra)
        # Converting a large picture takes seconds, in which other calls must go on.
        call = await asyncio.to_thread(made) if any(urls_in(messages)) else made()
        call.timeout, call.prices = timeout, prices or route.endpoint.prices
        call.first, call.optional, call.check = first, optional, check
        asked = problem or str([m.get("content") for m in messages if m["role"] == "user"][:1])
        call.problem = str(hash(asked))  # It is remembered, and may hold pictures.
        waits = ledger.current()
        if waits and (route.endpoint.batch or waits.has_results):
            return BatchedCall(route, call, waits).complete() or await route.complete(call)
        return await route.complete(call)

    async def perform(self, job: BatchJob) -> BatchReport:
        try:
            return await operations.perform(job, self._route(job.model))
        except ModelUnavailable as error:
            return BatchReport(trouble=str(error))

    def api(self, model: str) -> str:
        return self._endpoints.api(model)

    async def prepare(self, model: str | None = None) -> None:
        """Import the SDK for a model, or for the default one, ahead of the first call."""
        if name := model or self._endpoints.default_model:
            with suppress(ModelUnavailable):
                await self._route(name).sender.connection()

    async def served(self, model: str, *, since: float | None = None) -> Served:
        """What the server's list of models says is behind this name now, or has said `since` that
        time of the monotonic clock. It never raises."""
        try:
            route = self._route(model)
        except ModelUnavailable:
            return Served()
        if route.endpoint.batch:  # A hosted service, whose replies name its models.
            return Served(address=self.address(model))
        listed = await route.listing.since(time.monotonic() if since is None else since)
        return Served(listed=listed.weights, address=self.address(model))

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
            pace = partial((self._broker or Pacer()).pace, name, rate) if rate else None
            sender = Sender(endpoint, pace, self.patience, self._settings.concurrency)
            route = Route(name, endpoint, sender, self._endpoints.redact, self.patience)
            self._routes[name] = route
        return route
