"""Giving freed memory back to the system.

glibc keeps what is freed for later use by the same thread. The blocks of many streams lie among
each other, so a finished stream leaves holes too small for its joined text, and another thread can
use none of them. A process would grow to twice what it holds.
"""

import sys

_WORTH_RETURNING = 8 * 2**20
_freed = 0


def note_freed(size: int) -> None:
    """Say that about so many bytes are no longer needed. Every few megabytes, they are returned."""
    global _freed
    _freed += size
    if _freed >= _WORTH_RETURNING and sys.platform == "linux":
        import ctypes

        _freed = 0
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # musl has no need of it.
            trim(0)
