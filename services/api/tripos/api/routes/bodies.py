"""Reading a JSON body that holds pictures, without holding their base64 in memory."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from decimal import Decimal
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import ijson
from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from tripos.schema import limits
from tripos.schema.image import Image

_IN_MEMORY_BYTES = 16 * 2**20
_DATA_URL = b";base64,"


class BatchRoute(APIRoute):
    """For a route that takes problems or responses."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_BatchRequest(request.scope, request.receive))

        return handler


class _BatchRequest(Request):
    async def body(self) -> bytes:
        """FastAPI asks for this, and then for `json`, which Starlette keeps as `_json`."""
        if hasattr(self, "_body"):
            return self._body
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
            has_images, tail = False, b""
            async for chunk in self.stream():
                has_images = has_images or _DATA_URL in tail + chunk
                tail = chunk[-len(_DATA_URL) :]
                file.write(chunk)
                if not has_images and file.tell() > limits.MAX_BODY_BYTES:
                    raise HTTPException(413)
            is_large = file.tell() > _IN_MEMORY_BYTES
            file.seek(0)
            if has_images and is_large:
                self._json, self._body = await asyncio.to_thread(_parse, file), b"..."
            else:
                self._body = file.read()
        return self._body


def _parse(file: IO[bytes]) -> Any:
    try:
        [document] = ijson.items(_events(file), "")
    except (ijson.JSONError, ValueError) as error:
        raise json.JSONDecodeError(str(error).splitlines()[0], "", 0) from None
    return document


def _events(file: IO[bytes]) -> Iterator[tuple[str, str, Any]]:
    size = 0
    for prefix, event, value in ijson.parse(file):
        if event == "string" and prefix.endswith(".images.item") and ".metadata." not in prefix:
            # One that is refused stays text, so that validation says where it is.
            with suppress(ValueError):
                value = Image.from_url(value)
        size += len(value) if isinstance(value, str) else 1
        if size > limits.MAX_BODY_BYTES:
            raise HTTPException(413)
        yield prefix, event, float(value) if isinstance(value, Decimal) else value
