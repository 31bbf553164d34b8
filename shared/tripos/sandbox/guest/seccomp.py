"""Seccomp: which system calls a snippet may make. See seccomp(2)."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import socket
import struct
from collections.abc import Iterable

from . import linux
from .syscalls import SyscallTable

FORKS = ("clone", "fork", "vfork")
SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal")
METADATA = ("chmod", "fchmod", "fchmodat", "fchmodat2", "utimensat")

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_NEW_LISTENER = 8
_NEW_NAMESPACES = 0x7E020000
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# F_SETOWN, F_SETOWN_EX and F_SETLEASE can signal or stall another process.
_FCNTLS = (8, 15, 1024)
# PR_SET_PDEATHSIG, PR_GET_DUMPABLE, PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ
_PRCTLS = (1, 3, 15, 16, 23)


def _op(code: int, value: int, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skip_if_false, value)


def _fail(number: int) -> bytes:
    return _op(_RETURN, _ERRNO | number)


def _when(values: Iterable[int], then: bytes) -> bytes:
    return b"".join(_op(_IF_EQUAL, value, len(then) // 8) + then for value in values)


def _argument(index: int, mask: int = 0xFFFFFFFF) -> bytes:
    return _op(_LOAD, 16 + 8 * index) + _op(_AND, mask)


class Filter:
    def __init__(
        self,
        table: SyscallTable,
        rules: list[tuple[Iterable[str], bytes]],
        rest: bytes,
        flags: int = 0,
    ) -> None:
        # A 64-bit process can also make 32-bit calls, whose numbers mean something else.
        code = _op(_LOAD, 4) + struct.pack("HBBI", _IF_EQUAL, 1, 0, table.architecture)
        code += _fail(errno.ENOSYS) + _op(_LOAD, 0)
        for names, action in rules:
            code += _when((table.numbers[name] for name in names if name in table.numbers), action)
        code += rest
        self._code = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._install = linux.prepare("syscall", table.numbers["seccomp"], 1, flags, program)

    def install(self) -> int:
        """A method, so that the code which the call points to lives until it returns."""
        return self._install()


def allow_list(table: SyscallTable, *, unix_sockets: bool, in_container: bool) -> Filter:
    """Whatever is not named fails as if the kernel lacked it, which libraries cope with."""
    allow, deny = _op(_RETURN, _ALLOW), _fail(errno.EPERM)

    def only(index: int, values: Iterable[int], mask: int = 0xFFFFFFFF) -> bytes:
        return _argument(index, mask) + _when(values, allow) + deny

    def no_blind_truncation(flags: int) -> bytes:
        # Before its third version, Landlock lets a file be emptied by opening it for reading.
        modes = (os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)
        return _argument(flags, os.O_TRUNC | os.O_ACCMODE) + _when(modes, deny) + allow

    xattrs = [name for name in table.numbers if name.endswith("xattr")]
    identities = [name for name in table.numbers if name.endswith(("uid", "gid", "chown"))]
    prctls = (*_PRCTLS, linux.SET_DUMPABLE) if in_container else _PRCTLS
    rules: list[tuple[Iterable[str], bytes]] = [
        (["open"], no_blind_truncation(1)),
        (["openat"], no_blind_truncation(2)),
        (["ioctl"], _argument(1) + _when(_IOCTLS, allow) + _fail(errno.ENOTTY)),
        (["fcntl"], _argument(1) + _when(_FCNTLS, deny) + allow),
        (["clone"], only(0, [0], _NEW_NAMESPACES)),
        (["prctl"], only(0, prctls)),
        (["prlimit64", "sched_setaffinity"], only(0, [0])),
        (["setpriority"], _argument(0) + _when([os.PRIO_PROCESS], only(1, [0])) + deny),
        (["socket"], only(0, [socket.AF_UNIX] if unix_sockets else [])),
        # One end of a datagram pair could still send to any named socket.
        (
            ["socketpair"],
            _argument(0) + _when([socket.AF_UNIX], only(1, [socket.SOCK_STREAM], 0xF)) + deny,
        ),
        (["bind", "connect"], allow if unix_sockets else deny),
        (["truncate"], allow if in_container else deny),
        ([*table.harmless, *FORKS, *SIGNALS, *METADATA, "rt_sigaction"], allow),
        ([*xattrs, "fallocate"], _fail(errno.EOPNOTSUPP)),
        ([*identities, "fchownat"], deny),
    ]
    return Filter(table, rules, _fail(errno.ENOSYS))


def shield(table: SyscallTable, pids: list[int]) -> Filter:
    """No signal to these processes or their groups. Landlock can do this only from Linux 6.12."""
    allow = _op(_RETURN, _ALLOW)
    targets = [target & 0xFFFFFFFF for pid in pids for target in (pid, -pid)]
    rules: list[tuple[Iterable[str], bytes]] = [
        (["pidfd_send_signal"], _fail(errno.ENOSYS)),
        (SIGNALS, _argument(0) + _when(targets, _fail(errno.EPERM)) + allow),
    ]
    return Filter(table, rules, allow)


def referrals(table: SyscallTable, *, signals: bool) -> Filter:
    """The calls that wait for the supervisor's word: see notifier.py."""
    allow, refer = _op(_RETURN, _ALLOW), _op(_RETURN, _NOTIFY)
    rules: list[tuple[Iterable[str], bytes]] = [
        ([*FORKS, *METADATA, *(SIGNALS if signals else ())], refer),
        (["rt_sigaction"], _argument(0) + _when([signal.SIGCHLD], refer) + allow),
    ]
    return Filter(table, rules, allow, _NEW_LISTENER)
