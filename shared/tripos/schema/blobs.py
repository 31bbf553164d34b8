"""Responses, messages and steps as they are stored: JSON, compressed."""

import json
import zlib
from typing import Any

_LONG_BYTES = 2**18
"""More than this is compressed quickly rather than well, or long replies would wait in memory."""


def pack(value: object) -> bytes | None:
    return None if value is None else pack_any(value)


def pack_any(value: object) -> bytes:
    data = json.dumps(value).encode()
    is_long = len(data) > _LONG_BYTES
    return zlib.compress(data, zlib.Z_BEST_SPEED if is_long else zlib.Z_DEFAULT_COMPRESSION)


def unpack(blob: bytes | None) -> Any:
    return None if blob is None else json.loads(zlib.decompress(blob))
