"""A snippet's output, capped while it is read."""

from __future__ import annotations

from .protocol import OUTPUT_BYTES


class OutputBuffer:
    def __init__(self) -> None:
        self._head = self._tail = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        room = OUTPUT_BYTES // 2 - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-(OUTPUT_BYTES // 2) :]

    def text(self) -> str:
        if self._size <= OUTPUT_BYTES:
            return (self._head + self._tail).decode(errors="replace")
        # The cuts may fall inside a character.
        head = self._head.decode(errors="replace").rstrip("\ufffd")
        tail = self._tail.decode(errors="replace").lstrip("\ufffd")
        cut = self._size - OUTPUT_BYTES
        return f"{head}\n[sandbox] {cut:,} bytes of output are left out here. Print less.\n{tail}"
