"""A warm process that forks once for each snippet, or for each session.

It never sees a snippet's code, files or output, so no fork can find another attempt's in memory.
"""

from __future__ import annotations

import gc
import os
import select
import signal
import socket
import struct
import sys
from collections.abc import Callable
from typing import NoReturn

from . import linux, processes, runner, warm
from .confinement import LISTENER, Unconfined
from .notifier import Notifier
from .protocol import SCRIPTS, Config

REPORT = struct.Struct("=ci")
READY, STARTED, ENDED, ENDED_WITH_STRAYS, PAUSED, STIRRED = b"R", b"S", b"E", b"D", b"P", b"W"
"""A report's kinds. The number is a process id when ready or started, the wait status when ended,
and the exit code of a session's snippet when paused. A session stirs when it stops or goes on for
any other reason."""


class Parent:
    """The supervisor's handle on a process that forks a snippet's process and reports on it."""

    def __init__(self, pid: int, reports: socket.socket) -> None:
        self.pid = pid
        self.socket = reports
        self.child = 0
        self.notifier: Notifier | None = None

    def receive(self) -> tuple[bytes, int]:
        data, fds, _, _ = socket.recv_fds(self.socket, 1, 1)
        if data == LISTENER:
            return LISTENER, fds[0]
        if not data:
            raise OSError("the warm process has died")
        kind, number = REPORT.unpack(data + self.socket.recv(REPORT.size - 1, socket.MSG_WAITALL))
        return kind, number

    def kill_children(self) -> None:
        if self.child:
            processes.kill_group(self.child)
        processes.kill_descendants(self.pid)

    def forget_child(self) -> None:
        if self.notifier:
            os.close(self.notifier.listener)
        self.child, self.notifier = 0, None


class Zygote(Parent):
    """The process is forked at once, and warms up only when asked. Then it calls `serve`."""

    def __init__(
        self, flavour: str, serve: Callable[[socket.socket], None], close: list[int]
    ) -> None:
        ours, theirs = socket.socketpair()
        self._asked = self._ready = False
        super().__init__(os.fork(), ours)
        if self.pid == 0:
            try:
                ours.close()
                for fd in close:
                    os.close(fd)
                _warm_up(theirs, flavour)
                serve(theirs)
            except BaseException:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(1)
        theirs.close()

    def start_warming(self) -> None:
        if not self._asked:
            self._asked = True
            self.socket.send(READY)

    def await_ready(self, worker: int) -> None:
        """Raises EOFError if the worker goes away meanwhile."""
        if not self._ready:
            if worker in select.select([self.socket.fileno(), worker], [], [])[0]:
                raise EOFError
            self._ready = self.receive()[0] == READY

    def fork(self, kind: str, fds: list[int]) -> None:
        socket.send_fds(self.socket, [kind[:1].encode()], fds)


def adopt_orphans() -> None:
    """Make this process the one that its descendants cannot leave, and that ends them."""
    os.setpgid(0, 0)
    linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
    # A signal that no snippet uses, so that none has to spend time on resetting its handler.
    signal.signal(signal.SIGURG, _give_up)
    linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGURG)


def _warm_up(supervisor: socket.socket, flavour: str) -> None:
    adopt_orphans()
    if not supervisor.recv(1):
        os._exit(0)
    gc.disable()
    warm.warm(flavour)
    # A module that is rewritten within a second must not be run from a stale copy.
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    gc.freeze()
    gc.enable()


def serve_snippets(
    config: Config, confinement: Unconfined, folder: str, supervisor: socket.socket
) -> None:
    confinement.prepare(folder)
    gc.freeze()
    supervisor.send(REPORT.pack(READY, os.getpid()))
    while True:
        language, fds, _, _ = socket.recv_fds(supervisor, 1, 1)
        if not language:
            os._exit(0)
        child = os.fork()
        if child == 0:
            become_snippet(supervisor, confinement, folder, fds[0], None)
            if language == b"s":
                runner.run_shell(f"{folder}/{SCRIPTS['sh']}")
            runner.run_python(f"{folder}/{SCRIPTS['python']}", config["memory_mb"])
        os.close(fds[0])
        while (ended := os.wait())[0] != child:
            pass
        report_end(supervisor, child, ended[1])


def report_end(supervisor: socket.socket, child: int, status: int) -> None:
    strays = processes.end_descendants(child)
    supervisor.send(REPORT.pack(ENDED_WITH_STRAYS if strays else ENDED, status))


def become_snippet(
    supervisor: socket.socket, confinement: Unconfined, folder: str, output: int, seed: int | None
) -> None:
    os.setsid()
    os.chdir(folder)
    confinement.enter(supervisor)
    warm.reseed(seed)
    # A failure up to here is the sandbox's own, and from here on the snippet's.
    os.write(supervisor.fileno(), REPORT.pack(STARTED, os.getpid()))
    os.close(supervisor.fileno())
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)


def _give_up(*_: object) -> NoReturn:
    processes.end_descendants()
    os._exit(1)
