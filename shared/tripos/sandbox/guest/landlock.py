"""Landlock: which paths a snippet may use. See landlock(7)."""

from __future__ import annotations

import os
import stat
import struct
import sys
from collections.abc import Iterable

from . import linux

SCOPES_SIGNALS = 6
RULES_UNIX_SOCKETS = 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
# How many rights over files there are, from each version on.
_RIGHTS = {1: 13, 2: 14, 3: 15, 5: 16, RULES_UNIX_SOCKETS: 17}

# Not all of /usr or /etc: applications live in /usr/src, and their secrets in /etc.
_SYSTEM = """
/bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include
/usr/local/bin /usr/local/lib /usr/local/lib64 /usr/share/fonts /usr/share/locale
/usr/share/zoneinfo /nix/store /etc/ld.so.cache /etc/localtime /proc/cpuinfo /proc/meminfo
/sys/devices/system/cpu
"""
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


def version() -> int:
    """Of the kernel's interface, or 0 if it has none."""
    try:
        return linux.call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def holds_packages(path: str) -> bool:
    return os.path.basename(path) in ("site-packages", "dist-packages")


def libraries() -> list[str]:
    """Python and the system's libraries, without the source trees of editable installs."""
    paths = [*_SYSTEM.split(), *filter(holds_packages, sys.path)]
    paths += os.environ.get("PYTHONPATH", "").split(os.pathsep)
    for prefix in {sys.prefix, sys.base_prefix, sys.base_exec_prefix}:
        paths += [os.path.join(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
    return sorted({os.path.realpath(path) for path in paths if path})


class Ruleset:
    """Built once, and entered by each snippet."""

    def __init__(
        self, version: int, readable: Iterable[str], writable: Iterable[str], hidden: list[str]
    ) -> None:
        self._handled = (1 << max(n for v, n in _RIGHTS.items() if v <= version)) - 1
        signals_and_abstract_sockets = 3 if version >= SCOPES_SIGNALS else 0
        attributes = struct.pack("3Q", self._handled, 0, signals_and_abstract_sockets)
        self._fd = linux.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
        self._restrict = linux.prepare("syscall", _RESTRICT_SELF, self._fd, 0)
        for path in readable:
            self._allow_reading(path, hidden)
        for path in (*writable, *_DEVICES):
            self._allow(path, ~_MAKE_DEVICES)

    def enter(self) -> None:
        self._restrict()
        os.close(self._fd)

    def _allow_reading(self, path: str, hidden: list[str]) -> None:
        if path in hidden:
            return
        if not any(secret.startswith(f"{path}/") for secret in hidden):
            self._allow(path, _READ)
        elif os.path.isdir(path):
            # Rules can only grant, so a path is hidden by granting everything beside it.
            self._allow(path, _READ_DIR)
            for entry in os.scandir(path):
                if not entry.is_symlink():
                    self._allow_reading(entry.path, hidden)

    def _allow(self, path: str, rights: int) -> None:
        try:
            fd = os.open(path, os.O_PATH)
        except OSError:
            return
        try:
            if not stat.S_ISDIR(os.fstat(fd).st_mode):
                rights &= _FOR_FILES
            rule = struct.pack("=Qi", rights & self._handled, fd)
            linux.call("syscall", _ADD_RULE, self._fd, 1, rule, 0)
        finally:
            os.close(fd)
