"""The calls into Linux that the standard library does not wrap."""

from __future__ import annotations

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Callable

SET_PARENT_DEATH_SIGNAL = 1
SET_DUMPABLE = 4
SET_CHILD_SUBREAPER = 36
SET_NO_NEW_PRIVILEGES = 38


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def prepare(name: str, *arguments: int | bytes | None) -> Callable[[], int]:
    """A call made ready before a fork. After one, each page that is touched has to be copied."""
    function = getattr(_libc(), name)
    # A variadic function would find rubbish in the upper half of a plain C int.
    words = tuple(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)

    def make() -> int:
        result: int = function(*words)
        if result < 0:
            number = ctypes.get_errno()
            raise OSError(number, os.strerror(number))
        return result

    return make


def call(name: str, *arguments: int | bytes | None) -> int:
    return prepare(name, *arguments)()


def prctl(option: int, value: int) -> None:
    """Does nothing on other systems, where only the `none` backend comes this far."""
    if sys.platform == "linux":
        call("prctl", option, value, 0, 0, 0)


def keep_capabilities(syscall: int, mask: int) -> None:
    version_3 = 0x20080522
    sets = struct.pack("6I", mask, mask, 0, 0, 0, 0)
    call("syscall", syscall, struct.pack("Ii", version_3, 0), sets)
