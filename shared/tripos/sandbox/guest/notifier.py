"""The supervisor's word on calls that neither Landlock nor a fixed filter can decide.

See seccomp_unotify(2). A call is let through only on what its registers say. One that names a path
is made here instead, because the snippet could change the path after it was checked.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import functools
import os
import signal
import stat
import struct

from . import linux, processes, seccomp
from .syscalls import SyscallTable

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_REQUEST = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_SA_RESTART = 0x10000000


@functools.cache
def _names() -> dict[int, str]:
    return {number: name for name, number in SyscallTable().numbers.items()}


def _int(register: int) -> int:
    return (register + 2**31) % 2**32 - 2**31


class Notifier:
    def __init__(self, listener: int, zygote: int, folder: str, tasks: int) -> None:
        self.listener = listener
        self._zygote = zygote
        self._folder = folder
        self._limit = tasks
        self._at_most = 1

    def answer(self) -> None:
        request = bytearray(_REQUEST.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, request)
        except OSError:  # The caller has died or was interrupted.
            return
        ticket, caller, _, number, _, _, *arguments = _REQUEST.unpack(request)
        try:
            error, go_on = 0, self._decide(_names()[number], caller, arguments)
        except OSError as refusal:
            error, go_on = refusal.errno or errno.EPERM, False
        except (OverflowError, ValueError):
            error, go_on = errno.EFAULT, False
        with contextlib.suppress(OSError):
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(ticket, 0, -error, go_on))

    def _decide(self, name: str, caller: int, arguments: list[int]) -> bool:
        """Whether the kernel should go on with the call. If not, it has been done."""
        if name in seccomp.METADATA:
            self._change_metadata(name, caller, arguments)
            return False
        if name in seccomp.FORKS:
            self._count_task()
        elif name in seccomp.SIGNALS:
            self._check_signal(name, caller, _int(arguments[0]))
        elif arguments[1]:
            _restart_after_handler(caller, arguments[1])
        return True

    def _count_task(self) -> None:
        # RLIMIT_NPROC would not do: it ignores root, and counts all of a user's other processes.
        if self._at_most >= self._limit:
            self._at_most = processes.count_tasks(processes.descendants(self._zygote))
        if self._at_most >= self._limit:
            raise OSError(errno.EAGAIN, "too many processes")
        self._at_most += 1

    def _check_signal(self, name: str, caller: int, target: int) -> None:
        own = processes.descendants(self._zygote)
        if name == "pidfd_send_signal":
            raise OSError(errno.ENOSYS, "the descriptor could be swapped after a check")
        if name == "tkill":
            allowed = target in processes.threads(caller)
        elif target > 0:
            os.kill(target, 0)
            allowed = target in own
        else:  # A snippet has its own session, so a group that it leads holds no stranger.
            allowed = target == 0 or (target != -1 and -target in own)
        if not allowed:
            raise OSError(errno.EPERM, "not a process of the snippet")

    def _change_metadata(self, name: str, caller: int, arguments: list[int]) -> None:
        """Landlock does not cover modes and times, so it would let a snippet change the host's."""
        if name == "chmod":
            arguments = [_AT_FDCWD, *arguments]
        elif name == "fchmod":
            arguments = [arguments[0], 0, arguments[1], 0]
        base, address, value, flags = arguments[:4]
        start = "cwd" if _int(base) == _AT_FDCWD else f"fd/{_int(base)}"
        path = f"/proc/{caller}/{start}".encode()
        if address and (named := _read(caller, address, 4096).partition(b"\0")[0]):
            path = os.path.join(path, named.replace(b"/proc/self/", b"/proc/%d/" % caller))
        no_follow = address and name in ("utimensat", "fchmodat2") and flags & _AT_SYMLINK_NOFOLLOW
        fd = os.open(path, os.O_PATH | (os.O_NOFOLLOW if no_follow else 0))
        try:
            pinned = f"/proc/self/fd/{fd}"
            target = os.readlink(pinned)
            if not f"{target}/".startswith(f"{self._folder}/"):
                raise OSError(errno.EPERM, "outside the folder")
            if stat.S_ISLNK(os.fstat(fd).st_mode):
                return
            if name == "utimensat":
                times = _read(caller, value, 32).ljust(32, b"\0") if value else None
                linux.call("utimensat", _AT_FDCWD, pinned.encode(), times, 0)
            else:
                os.chmod(pinned, value & (0o700 if target == self._folder else 0o777))
        finally:
            os.close(fd)


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        return os.pread(memory.fileno(), size, address)


def _restart_after_handler(pid: int, action: int) -> None:
    """Add SA_RESTART to a handler of SIGCHLD that is about to be set.

    A fork that waits for our word can be interrupted, as no ordinary fork can. Without this, dash
    gives up on a pipeline whose first command ends before its second has started.
    """
    with contextlib.suppress(OSError, struct.error), open(f"/proc/{pid}/mem", "r+b", 0) as memory:
        handler, flags = struct.unpack("QQ", os.pread(memory.fileno(), 16, action))
        if handler > signal.SIG_IGN:
            os.pwrite(memory.fileno(), struct.pack("Q", flags | _SA_RESTART), action + 8)
