"""What a server's list of models says is behind a name."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from tripos.models.providers.base import Body
from tripos.models.redaction import Redactor
from tripos.models.sender import Sender
from tripos.schema import private

_SECONDS = 5


class Listed(NamedTuple):
    asked_at: float
    weights: str | None
    """None if the server did not say. A path is given as its digest."""


class Listing:
    """One request at a time, whose answer serves all who wait for it."""

    def __init__(self, model: str, sender: Sender, redact: Redactor) -> None:
        self._model, self._sender, self._redact = model, sender, redact
        self._latest: Listed | None = None
        self._asking = asyncio.Lock()

    async def since(self, moment: float) -> Listed:
        """An answer to a request that was made after that moment."""
        async with self._asking:
            if self._latest is None or self._latest.asked_at <= moment:
                connection, listing = await self._sender.connection(), []
                asked_at = time.monotonic()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_SECONDS):
                        listing = await connection.listed_models()
                self._latest = Listed(asked_at, self._behind(listing))
            return self._latest

    def _behind(self, listing: list[Body]) -> str | None:
        """vLLM gives the weights' path as `root`. llama.cpp lists its one model, whatever name it
        is called by, with the size of its weights."""
        found = next((model for model in listing if model.get("id") == self._model), None)
        found = found or (listing[0] if len(listing) == 1 else {})
        if not (named := found.get("root") or found.get("id")):
            return None
        weights = private.listed_name(self._redact.keys(str(named))[:300], self._model)
        if isinstance(meta := found.get("meta"), dict) and meta.get("size"):
            return f"{weights} ({meta['size']} bytes)"
        return weights if weights != self._model else None
