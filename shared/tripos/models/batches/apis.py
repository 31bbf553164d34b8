"""The two batch APIs: OpenAI's, which goes by files, and Anthropic's Message Batches."""

import asyncio
import json
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol
from urllib.parse import quote

from tripos.models.faults import RequestFailed
from tripos.models.providers.base import Body

if TYPE_CHECKING:
    from tripos.models.connection import Connection

_SECONDS = 60
"""For a request that carries no file."""
_PAGE = 100
# What stands for a request that the provider never got to. 408 is tried again like any outage.
_EXPIRED = 408, {"error": {"message": "its batch expired before it was answered"}}
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class State(NamedTuple):
    has_ended: bool
    was_cancelled: bool = False
    errors: Any = None
    """Why the whole batch failed, if it did."""


class Line(NamedTuple):
    """One request's result. One that was cancelled has none."""

    custom_id: str
    status: int
    body: Any


class BatchApi(Protocol):
    """Each raises `RequestFailed`. `name` is ours for a batch, and begins each `custom_id`."""

    async def submit(self, name: str, bodies: Mapping[str, Body]) -> str:
        """Gives the provider's id for the batch."""

    async def find(
        self, name: str, size: int, since: float, others: Collection[str]
    ) -> str | Literal[False] | None:
        """The id of a batch whose submission was interrupted. False if there is no such batch,
        and None if that cannot be told yet."""

    async def state(self, id: str) -> State: ...

    async def cancel(self, id: str) -> None: ...

    def lines(self, id: str) -> AsyncGenerator[Line, None]:
        """Of a batch that has ended, in any order."""

    async def remove(self, id: str) -> None: ...


class _Api:
    def __init__(self, connection: "Connection", path: str) -> None:
        self._connection, self._path = connection, path

    async def _ask(self, method: str, path: str, body: Body | None = None, **query: Any) -> Any:
        async with asyncio.timeout(None if body else _SECONDS):
            return await self._connection.request(method, path, body, query)

    async def _listed(self, path: str, cursor: str, since: float) -> AsyncGenerator[Body, None]:
        """Newest first."""
        after: Body = {}
        while True:
            page = await self._ask("get", path, limit=_PAGE, **after)
            for item in page["data"]:
                at = item["created_at"]
                if (datetime.fromisoformat(at).timestamp() if isinstance(at, str) else at) < since:
                    return
                yield item
            if not (page.get("has_more") and page["data"]):
                return
            after = {cursor: page["data"][-1]["id"]}


class OpenAiBatches(_Api):
    async def submit(self, name: str, bodies: Mapping[str, Body]) -> str:
        url = f"/v1{self._path}"
        rows = (
            json.dumps({"custom_id": id, "method": "POST", "url": url, "body": body}) + "\n"
            for id, body in bodies.items()
        )
        file = await self._connection.upload(_file_name(name), "".join(rows).encode())
        asked = {"input_file_id": file, "endpoint": url, "completion_window": "24h"}
        try:
            batch = await self._ask("post", "/batches", {**asked, "metadata": {"tripos": name}})
        except RequestFailed as failure:
            if failure.was_refused:
                with suppress(RequestFailed):
                    await self._ask("delete", _at("/files", file))
            raise
        return str(batch["id"])

    async def find(
        self, name: str, size: int, since: float, others: Collection[str]
    ) -> str | Literal[False] | None:
        async for batch in self._listed("/batches", "after", since):
            if (batch.get("metadata") or {}).get("tripos") == name:
                return str(batch["id"])
        return False

    async def remove_upload(self, name: str, since: float) -> None:
        """Of a batch that was never made. Nor can a worker that was only frozen make it now."""
        files = [file async for file in self._listed("/files", "after", since)]
        for file in files:
            if file.get("filename") == _file_name(name):
                await self._ask("delete", _at("/files", file["id"]))

    async def state(self, id: str) -> State:
        batch = await self._ask("get", _at("/batches", id))
        status = batch["status"]
        errors = (batch.get("errors") or {}).get("data") or [{"message": "no reason was given"}]
        return State(
            has_ended=status in ("completed", "failed", "expired", "cancelled"),
            was_cancelled=status in ("cancelling", "cancelled"),
            errors=errors if status == "failed" else None,
        )

    async def cancel(self, id: str) -> None:
        await self._ask("post", f"{_at('/batches', id)}/cancel")

    async def lines(self, id: str) -> AsyncGenerator[Line, None]:
        batch = await self._ask("get", _at("/batches", id))
        for file in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
            async with aclosing(self._connection.rows(f"{_at('/files', file)}/content")) as rows:
                async for row in rows:
                    response, error = row.get("response") or {}, row.get("error") or {}
                    if response.get("body"):
                        yield Line(row["custom_id"], response["status_code"], response["body"])
                    elif error.get("code") == "batch_expired":
                        yield Line(row["custom_id"], *_EXPIRED)
                    elif error.get("code") != "batch_cancelled":
                        status = response.get("status_code") or 200
                        yield Line(row["custom_id"], status, {"error": error or "no response"})

    async def remove(self, id: str) -> None:
        batch = await self._ask("get", _at("/batches", id))
        for kind in ("input", "output", "error"):
            if file := batch.get(f"{kind}_file_id"):
                try:
                    await self._ask("delete", _at("/files", file))
                except RequestFailed as failure:
                    if failure.fault.status != 404:
                        raise


class AnthropicBatches(_Api):
    _BATCHES = "/messages/batches"

    async def submit(self, name: str, bodies: Mapping[str, Body]) -> str:
        requests = [{"custom_id": id, "params": body} for id, body in bodies.items()]
        return str((await self._ask("post", self._BATCHES, {"requests": requests}))["id"])

    async def find(
        self, name: str, size: int, since: float, others: Collection[str]
    ) -> str | Literal[False] | None:
        """A batch has no label here, so only its results can show whose it is."""
        may_be_running = False
        async for batch in self._listed(self._BATCHES, "after_id", since):
            if batch["id"] in others or sum(batch["request_counts"].values()) != size:
                continue
            if batch["processing_status"] != "ended":
                may_be_running = True
                continue
            async with aclosing(self._rows(batch["id"])) as rows:
                first = await anext(rows, None)
            if first and first["custom_id"].startswith(name):
                return str(batch["id"])
        return None if may_be_running else False

    async def state(self, id: str) -> State:
        batch = await self._ask("get", _at(self._BATCHES, id))
        return State(batch["processing_status"] == "ended", bool(batch.get("cancel_initiated_at")))

    async def cancel(self, id: str) -> None:
        await self._ask("post", f"{_at(self._BATCHES, id)}/cancel")

    async def lines(self, id: str) -> AsyncGenerator[Line, None]:
        async with aclosing(self._rows(id)) as rows:
            async for row in rows:
                result = row["result"]
                if result["type"] == "succeeded":
                    yield Line(row["custom_id"], 200, result["message"])
                elif result["type"] == "expired":
                    yield Line(row["custom_id"], *_EXPIRED)
                elif result["type"] != "canceled":
                    error = result.get("error") or {}
                    kind = (error.get("error") or error).get("type", "")
                    yield Line(row["custom_id"], _STATUSES.get(kind, 500), error)

    async def remove(self, id: str) -> None:
        await self._ask("delete", _at(self._BATCHES, id))

    def _rows(self, id: str) -> AsyncGenerator[Body, None]:
        # Not from the batch's `results_url`, which could take the key to another address.
        return self._connection.rows(f"{_at(self._BATCHES, id)}/results")


def _at(collection: str, id: str) -> str:
    return f"{collection}/{quote(id, safe='')}"


def _file_name(name: str) -> str:
    return f"tripos-{name}.jsonl"
