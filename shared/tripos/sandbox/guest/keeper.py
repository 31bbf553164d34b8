"""A session's two processes: the Python that holds its variables, and the keeper above it.

The session stops itself after each snippet, and the supervisor lets it go on for the next. So it
holds no descriptor that a snippet could close or write to, and none of its threads runs in between.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import signal
import socket
import struct
import sys
from os import _exit, getpid
from os.path import lexists
from signal import ITIMER_REAL, SIGSTOP, raise_signal, setitimer
from typing import NoReturn

from . import linux, runner, zygote
from .confinement import Unconfined
from .protocol import SCRIPTS, Config
from .zygote import PAUSED, READY, REPORT, STIRRED

BEGINNING = struct.Struct("=I8s")
"""A session's seed and the name of its folder, which the warm process must not see."""


def serve_sessions(config: Config, confined: Unconfined, supervisor: socket.socket) -> None:
    """In the warm process. Each session confines itself, since each has a folder of its own."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    supervisor.send(REPORT.pack(READY, os.getpid()))
    while True:
        asked, fds, _, _ = socket.recv_fds(supervisor, 1, 2)
        if not asked:
            os._exit(0)
        if os.fork() == 0:
            supervisor.close()
            with contextlib.suppress(ConnectionError):
                _keep(config, confined, socket.socket(fileno=fds[0]), fds[1])
            os._exit(0)
        for fd in fds:
            os.close(fd)


def _keep(config: Config, confined: Unconfined, supervisor: socket.socket, output: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    zygote.adopt_orphans()
    supervisor.send(REPORT.pack(READY, os.getpid()))
    # Whether a snippet has just ended, and its exit code.
    outcome = mmap.mmap(-1, 2)
    child = os.fork()
    if child == 0:
        _live(config, confined, supervisor, output, outcome)
    os.close(output)
    try:
        while True:
            pid, status = os.waitpid(-1, os.WUNTRACED | os.WCONTINUED)
            if pid != child:
                continue
            if os.WIFEXITED(status) or os.WIFSIGNALED(status):
                break
            if os.WIFSTOPPED(status) and outcome[0]:
                outcome[0] = 0
                supervisor.send(REPORT.pack(PAUSED, outcome[1]))
            else:
                supervisor.send(REPORT.pack(STIRRED, 0))
    except ConnectionError:
        status = 0
    zygote.report_end(supervisor, child, status)


def _live(
    config: Config, confined: Unconfined, supervisor: socket.socket, output: int, outcome: mmap.mmap
) -> NoReturn:
    try:
        linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        seed, name = BEGINNING.unpack(supervisor.recv(BEGINNING.size, socket.MSG_WAITALL))
        folder = f"{os.environ['HOME']}/{name.hex()}"
        os.environ.update(HOME=folder, TMPDIR=folder)
        if tempfile := sys.modules.get("tempfile"):
            vars(tempfile)["tempdir"] = None
        confined.prepare(folder)
        zygote.become_snippet(supervisor, confined, folder, output, seed)
        notebook = runner.Notebook(f"{folder}/{SCRIPTS['python']}", config["memory_mb"])
        script, session = f"{folder}/{SCRIPTS['sh']}", getpid()
        while True:
            code = notebook.run_shell(script) if lexists(script) else notebook.run_python()
            if getpid() != session:  # The snippet forked, and this is the copy.
                _exit(code)
            setitimer(ITIMER_REAL, 0)  # An alarm left set would ring in the next snippet.
            outcome[1] = code
            outcome[0] = 1
            raise_signal(SIGSTOP)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        _exit(1)
