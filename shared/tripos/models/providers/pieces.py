"""What has come of a reply so far. A worker may hold hundreds of long ones for many minutes."""

import zlib
from typing import Any

from tripos.runtime import memory

_BLOCK_BYTES = 2**16
_LONG_BLOCKS = 4
_ERRORS = "surrogatepass"
"""Some servers send the halves of a surrogate pair apart."""


class Buffer:
    """Bytes, of which all but the last block are kept compressed."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._last = bytearray()

    @property
    def is_long(self) -> bool:
        return len(self._blocks) >= _LONG_BLOCKS

    def add(self, data: bytes) -> None:
        self._last += data
        while len(self._last) >= _BLOCK_BYTES:
            self._blocks.append(zlib.compress(self._last[:_BLOCK_BYTES], zlib.Z_BEST_SPEED))
            self._last = self._last[_BLOCK_BYTES:]

    def take(self) -> bytes:
        """All of them, which leaves it empty."""
        data = b"".join([*map(zlib.decompress, self._blocks), self._last])
        self._blocks, self._last = [], bytearray()
        memory.note_freed(len(data))
        return data


class Pieces(Buffer):
    """One field of a stream. A string for each token would take fifteen times the text's size."""

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Any] = []
        self._is_in_text = False

    def append(self, piece: Any) -> None:
        if isinstance(piece, str):
            self.add(piece.encode("utf-8", _ERRORS))
            self._is_in_text = True
        else:
            self.joined().append(piece)

    def joined(self) -> list[Any]:
        """The pieces in order, with each row of texts as one text."""
        if self._is_in_text:
            self._items.append(self.take().decode("utf-8", _ERRORS))
            self._is_in_text = False
        return self._items
