"""Responses, messages and steps as they are stored: JSON, compressed."""

import json
import zlib
from typing import Any


def pack(value: object) -> bytes | None:
    return None if value is None else pack_any(value)


def pack_any(value: object) -> bytes:
    return zlib.compress(json.dumps(value).encode())


def unpack(blob: bytes | None) -> Any:
    return None if blob is None else json.loads(zlib.decompress(blob))
