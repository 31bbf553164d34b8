"""Standard output: text for people, and bytes for programs."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tripos.runtime.terminal import plain

if TYPE_CHECKING:
    from pydantic import BaseModel


def show(text: str = "") -> None:
    print(plain(text), flush=True)


def write(pieces: Iterable[bytes]) -> None:
    """Data is UTF-8, whatever the terminal's encoding."""
    for piece in pieces:
        sys.stdout.buffer.write(piece)
    sys.stdout.buffer.flush()


def show_json(text: str) -> None:
    write([text.encode(), b"\n"])


def show_records(records: Iterable["BaseModel"]) -> None:
    values = [record.model_dump(mode="json") for record in records]
    show_json(json.dumps(values, indent=2, ensure_ascii=False))
