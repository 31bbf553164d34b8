"""What the worker and the supervisor agree on.

A message is a header, a JSON object and an attempt's packed folder. The supervisor speaks first,
and then answers each request once. While a snippet runs, it sends an empty object now and then.
"""

from __future__ import annotations

import json
import struct
from _thread import allocate_lock
from typing import Any, BinaryIO, TypedDict

HEADER = struct.Struct("!II")
FLAVOURS = ("plain", "symbolic", "numeric")
"""What a warm process has imported. A fork costs more the more that is, so there are three."""
SCRIPTS = {"python": "snippet.py", "sh": "snippet.sh"}
INPUT, OUTPUT = "input", "output"
"""The files that a `bare` request and its reply carry, in place of a packed folder."""

DISK_BYTES = 64 * 2**20
DISK_ENTRIES = 10_000
CARRIED_BYTES = 16 * 2**20
MOST_SESSIONS = 128
"""In one sandbox, where they share the memory of one warm process."""
SMALL_SESSION_MB = 32
"""An idle session that has added no more than this is always kept."""
OUTPUT_BYTES = 8000
NEWEST_LANDLOCK = 9
TIMED_OUT = 124
"""The exit code that timeout(1) and AutoGen use."""


class Config(TypedDict):
    backend: str
    parent: str
    """The folder to work under."""
    memory_mb: int
    tasks: int
    """Processes and threads that a snippet may have."""
    cores: int
    """That a snippet can use at once on an idle machine."""
    sessions: int
    """How many this sandbox holds. With none, it runs single snippets."""
    site: str
    """The source of `site/sitecustomize.py`, for a container whose sessions share /dev/shm."""
    hidden: list[str]
    """Paths to keep unreadable even if they lie among the libraries."""
    toolchain: list[str]
    """The folders of a compiler that snippets may run. It maps gigabytes of them, so the memory
    limit then counts only what is not a file."""
    landlock: int
    """The newest version of Landlock's interface to use."""


def encode(message: dict[str, Any], folder: bytes = b"") -> bytes:
    text = json.dumps(message).encode()
    return HEADER.pack(len(text), len(folder)) + text + folder


class Streams:
    """The supervisor's end. Any thread may send."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests, self.replies = requests, replies
        # Importing `threading` would slow every fork.
        self._sending = allocate_lock()

    def receive(self) -> tuple[dict[str, Any], bytes]:
        text, packed = HEADER.unpack(self._exactly(HEADER.size))
        return json.loads(self._exactly(text)), self._exactly(packed)

    def send(self, message: dict[str, Any], packed: bytes = b"") -> None:
        try:
            with self._sending:
                self.replies.write(encode(message, packed))
                self.replies.flush()
        except BrokenPipeError:
            raise EOFError from None

    def _exactly(self, size: int) -> bytes:
        if len(data := self.requests.read(size)) < size:
            raise EOFError
        return data
