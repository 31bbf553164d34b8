"""How each backend confines a snippet, in two steps so that a fork pays only for the second."""

from __future__ import annotations

import contextlib
import os
import resource
import socket
import struct
import sys

from . import landlock, linux, processes, seccomp
from .protocol import DISK_BYTES, FLAVOURS, MOST_SESSIONS, Config
from .syscalls import SyscallTable

SHARED_FOLDERS = ("/dev/shm", "/dev/mqueue")
"""Where Docker lets any process of a container write."""
LISTENER = b"L"
"""Sent to the supervisor with the descriptor of a snippet's notifier."""

_DESCRIPTORS = (socket.SOL_SOCKET, socket.SCM_RIGHTS)
_DESCRIPTORS_A_SESSION = 8
_READ_ANY_FILE = 1 << 2
"""CAP_DAC_READ_SEARCH"""


class Unconfined:
    """Limits only: the `none` backend, and the ground that the other two build on.

    All that can be is made ready before any fork, which would have to copy each page it touched.
    """

    def __init__(self, config: Config) -> None:
        self._memory, self._toolchain = config["memory_mb"] * 2**20, config["toolchain"]

    def prepare(self, folder: str) -> None:
        """In a warm process, once it has imported its libraries, or in a session's."""
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_FSIZE, DISK_BYTES)
        _limit(resource.RLIMIT_NOFILE, 1024)
        if not self._toolchain and (pages := processes.mapped_pages()):
            _limit(resource.RLIMIT_AS, pages * resource.getpagesize() + self._memory)

    def enter(self, supervisor: socket.socket) -> None:
        """In the snippet's process."""


class Container(Unconfined):
    """The container keeps snippets from the host. This keeps them from those that follow."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        # Snippets have our user id, so they could otherwise open our memory and our pipes.
        linux.prctl(linux.SET_DUMPABLE, 0)
        self._table = SyscallTable()
        self._in_session = bool(config["sessions"])
        self._become_ordinary = linux.prepare("prctl", linux.SET_DUMPABLE, 1, 0, 0, 0)
        self._version = _landlock_version(config)

    def prepare(self, folder: str) -> None:
        super().prepare(folder)
        if self._version:
            self._ruleset = landlock.Ruleset(self._version, ["/"], [folder, *SHARED_FOLDERS], [])
        seccomp.allow_list(self._table, unix_sockets=True, in_container=True).install()
        ours = [1, *processes.descendants(1)[: len(FLAVOURS)]]
        if self._in_session:  # This is the snippets' own process, and not the one they fork from.
            ours.remove(os.getpid())
        seccomp.shield(self._table, ours).install()

    def enter(self, supervisor: socket.socket) -> None:
        self._become_ordinary()
        _die_first()
        if self._version:
            self._ruleset.enter()


class Local(Unconfined):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._version = version = _landlock_version(config)
        if not version:
            raise OSError("Landlock is not available (it needs Linux 5.13 or later, and to be on)")
        table = SyscallTable()
        self._readable, self._hidden = self._find_readable(config), config["hidden"]
        self._capset = table.numbers["capset"]
        # Under sudo, Python may be in another user's home. Landlock still rules what is read.
        programs = (sys.prefix, sys.base_prefix, *self._toolchain)
        private = os.geteuid() == 0 and any(map(_in_private_folder, programs))
        self._capabilities = _READ_ANY_FILE if private else 0
        self._allowed = seccomp.allow_list(
            table, unix_sockets=version >= landlock.RULES_UNIX_SOCKETS, in_container=False
        )
        self._referrals = seccomp.referrals(table, signals=version < landlock.SCOPES_SIGNALS)

    def _find_readable(self, config: Config) -> list[str]:
        libraries = landlock.libraries()
        roots = tuple(f"{path}/" for path in libraries)
        sys.path[:] = [path for path in sys.path if f"{os.path.realpath(path)}/".startswith(roots)]
        return [*libraries, *self._toolchain]

    def prepare(self, folder: str) -> None:
        super().prepare(folder)
        self._ruleset = landlock.Ruleset(self._version, self._readable, [folder], self._hidden)
        linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
        linux.keep_capabilities(self._capset, self._capabilities)
        self._allowed.install()

    def enter(self, supervisor: socket.socket) -> None:
        self._ruleset.enter()
        listener = self._referrals.install()
        supervisor.sendmsg([LISTENER], [(*_DESCRIPTORS, struct.pack("i", listener))])
        os.close(listener)


class SharedContainer(Local):
    """The container keeps sessions from the host. They are kept from each other as in `local`."""

    def __init__(self, config: Config) -> None:
        os.mkdir(site := f"{config['parent']}/site")
        with open(f"{site}/sitecustomize.py", "x") as file:
            file.write(config["site"])
        paths = filter(None, [site, os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
        exec(config["site"], {"__name__": "sitecustomize"})
        super().__init__(config)

    def _find_readable(self, config: Config) -> list[str]:
        shared = ("/proc", "/sys", "/dev", config["parent"])
        image = [entry.path for entry in os.scandir("/") if entry.path not in shared]
        return [*image, *landlock.libraries()]

    def enter(self, supervisor: socket.socket) -> None:
        _die_first()
        super().enter(supervisor)


def for_backend(config: Config) -> Unconfined:
    container = SharedContainer if config["sessions"] > 1 else Container
    kinds = {"none": Unconfined, "docker": container, "local": Local}
    return kinds[config["backend"]](config)


def room_for_sessions(config: Config) -> int:
    """How many could share a sandbox like this one, and still be kept apart."""
    if config["backend"] == "docker" and not _landlock_version(config):
        return 1
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(1, min(MOST_SESSIONS, descriptors // _DESCRIPTORS_A_SESSION))


def _landlock_version(config: Config) -> int:
    return min(landlock.version(), config["landlock"])


def _die_first() -> None:
    """If the container runs out of memory, the kernel should pick a snippet."""
    with contextlib.suppress(OSError):
        score = os.open("/proc/self/oom_score_adj", os.O_WRONLY)
        try:
            os.write(score, b"1000")
        finally:
            os.close(score)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _in_private_folder(path: str) -> bool:
    status = os.stat(path)
    if status.st_uid != 0 and not status.st_mode & 0o001:
        return True
    return path != "/" and _in_private_folder(os.path.dirname(path))
