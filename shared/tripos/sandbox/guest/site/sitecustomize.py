"""Let `multiprocessing` work without /dev/shm, in every Python that a `local` snippet starts.

The C library keeps semaphores and shared memory there, where all of the machine's programs meet.
These go in the attempt's folder instead.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_SEMAPHORE_BYTES = 64


def _path(name: str) -> str:
    return os.path.join(os.environ["TMPDIR"], f".shm-{name.lstrip('/')}")


def _move_semaphores() -> None:
    import ctypes
    import mmap

    _multiprocessing = import_module("_multiprocessing")
    native: Any = _multiprocessing.SemLock
    mappings = []

    def attach(name: str, flags: int) -> int:
        fd = os.open(_path(name), os.O_RDWR | flags, 0o600)
        try:
            os.ftruncate(fd, _SEMAPHORE_BYTES)
            mappings.append(ctypes.c_char.from_buffer(mmap.mmap(fd, _SEMAPHORE_BYTES)))
        finally:
            os.close(fd)
        return ctypes.addressof(mappings[-1])

    class SemLock(native):  # type: ignore[misc]
        name: str | None = None

        def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
            address = attach(name, os.O_CREAT | os.O_EXCL)
            if ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value):
                raise ValueError("a semaphore's value is out of range")
            # Given no name, the native class adopts the semaphore at an address.
            lock = super()._rebuild(address, kind, most, None)
            if unlink:
                os.unlink(_path(name))
            else:
                lock.name = name
            return lock

        @classmethod
        def _rebuild(cls, address: int, kind: int, most: int, name: str) -> Any:
            lock = super()._rebuild(attach(name, 0), kind, most, None)
            lock.name = name
            return lock

    vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=lambda name: os.unlink(_path(name)))


def _patch_package(multiprocessing: Any) -> None:
    _move_semaphores()
    vars(import_module("_posixshmem")).update(
        shm_open=lambda name, flags, mode=0o777: os.open(_path(name), flags, mode),
        shm_unlink=lambda name: os.unlink(_path(name)),
    )
    # Python 3.14 starts workers through a named socket, which older kernels cannot confine.
    multiprocessing.context._default_context._default_context = multiprocessing.get_context("fork")


def _patch_heap(heap: Any) -> None:
    heap.Arena._dir_candidates = []


_PATCHES = {"multiprocessing": _patch_package, "multiprocessing.heap": _patch_heap}


class _Finder:
    """Patches on import, so that a snippet which needs none of this pays nothing."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _PATCHES else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                _PATCHES[name](module)

            vars(spec.loader)["exec_module"] = execute_and_patch
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _Finder())
