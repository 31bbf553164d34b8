"""Requests whose answers are records or files."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any, TypeVar, cast

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from tripos.client.bodies import body_of
from tripos.client.transport import Transport
from tripos.schema.errors import TriposError

T = TypeVar("T")


class BaseClient:
    _transport: Transport

    def _get(self, kind: type[T], path: str, **params: Any) -> T:
        return self._read(kind, self._transport.send("GET", path, params=params).content)

    def _post(
        self, kind: type[T], path: str, request: BaseModel | None = None, *, repeatable: bool = True
    ) -> T:
        body = None if request is None else body_of(request)
        response = self._transport.send("POST", path, body=body, repeatable=repeatable)
        return self._read(kind, response.content)

    def _chunks(self, path: str, **params: Any) -> Iterator[bytes]:
        with closing(self._transport.send("GET", path, params=params, stream=True)) as response:
            yield from response.iter_bytes()

    def _download(self, path: str, **params: Any) -> Iterator[bytes]:
        try:
            yield from self._chunks(path, **params)
        except httpx.TransportError as error:
            raise self._transport.unreachable(f"the download broke off ({error})") from error

    def _read(self, kind: type[T], content: bytes | str) -> T:
        try:
            return cast(T, _adapter(cast(Any, kind)).validate_json(content))
        except ValidationError as error:
            url = self._transport.url
            raise TriposError(f"{url} does not answer as a Tripos server does.") from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
