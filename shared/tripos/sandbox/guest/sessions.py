"""A supervisor's sessions, each served by a thread. Every message names its session.

A session is either alive with all its variables, or gone. The worker rebuilds one that is gone.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import sys
import threading
from collections import deque
from typing import Any

from . import folder, processes
from .keeper import BEGINNING
from .protocol import SMALL_SESSION_MB, Config, Streams
from .watch import Watch
from .zygote import Parent, Zygote

_LOST = (
    "The Python session has ended and will be restarted: all its variables, functions and imports "
    "are lost, so define them again. Files are kept."
)
_END_SECONDS = 2


class Sessions:
    def __init__(self, streams: Streams, zygote: Zygote, config: Config, root: str) -> None:
        self.streams, self.zygote, self.config, self.root = streams, zygote, config, root
        self.held: dict[int, int] = {}
        """The memory that each idle session has added to what it shares."""
        self.open: dict[int, _Session] = {}

    def serve(self) -> None:
        """Until the worker goes away."""
        try:
            while True:
                request, packed = self.streams.receive()
                number = request["session"]
                if "seed" in request:
                    self.open[number] = _Session(self, number, request["seed"], packed)
                    self.open[number].start()
                if session := self.open.get(number):
                    session.hand(request)
                if "end" in request:
                    self.open.pop(number, None)
        finally:
            for session in self.open.values():
                session.hand({"end": True})
            for session in self.open.values():
                session.join(_END_SECONDS)

    def has_room(self, number: int, size: int) -> bool:
        """Idle sessions may hold one snippet's memory between them, and small ones more."""
        limit = self.config["memory_mb"] * 2**20
        self.held[number] = size
        if self.config["sessions"] == 1 or size <= SMALL_SESSION_MB * 2**20:
            return True
        return sum(self.held.copy().values()) <= limit


class _Session(threading.Thread):
    def __init__(self, host: Sessions, number: int, seed: int, packed: bytes) -> None:
        super().__init__(daemon=True)
        self._host, self._number, self._packed = host, number, packed
        name = os.urandom(8)
        self._folder, self._beginning = f"{host.root}/{name.hex()}", BEGINNING.pack(seed, name)
        self._inbox: deque[dict[str, Any]] = deque()
        self._bell, self._bell_pull = os.pipe()
        self._output, theirs = os.pipe()
        reports, keepers = socket.socketpair()
        host.zygote.fork("keeper", [keepers.fileno(), theirs])
        keepers.close()
        os.close(theirs)
        self._keeper = Parent(0, reports)
        self._alive = False

    def hand(self, request: dict[str, Any]) -> None:
        """To begin, to run a snippet, or to end, which it does even while a snippet runs."""
        if "end" in request:
            os.close(self._bell_pull)
        else:
            self._inbox.append(request)
            os.write(self._bell_pull, b".")

    def run(self) -> None:
        try:
            with contextlib.suppress(EOFError):
                while True:
                    self._serve(self._next_request())
        except Exception:  # The worker replaces a supervisor that is not sound.
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        finally:
            self._end()
            self._keeper.socket.close()
            os.close(self._output)
            os.close(self._bell)
            with contextlib.suppress(OSError):
                folder.remove(self._folder)

    def _next_request(self) -> dict[str, Any]:
        if self._alive:
            poll, reports = select.poll(), self._keeper.socket.fileno()
            poll.register(self._bell, select.POLLIN)
            poll.register(reports, select.POLLIN)
            if reports in dict(poll.poll()):  # It was killed, or woke with nobody watching.
                self._end()
        if not os.read(self._bell, 1):
            raise EOFError
        return self._inbox.popleft()

    def _serve(self, request: dict[str, Any]) -> None:
        try:
            if "seed" in request:
                self._begin()
            elif self._alive:
                self._run(request)
            else:
                raise OSError("its process has ended")
        except OSError as error:
            self._end()
            self._send({"gone": str(error)})

    def _begin(self) -> None:
        self._keeper.pid = self._keeper.receive()[1]
        self._alive = True
        os.mkdir(self._folder, 0o700)
        folder.unpack(self._folder, self._packed)
        self._packed = b""
        self._send({"begun": True})

    def _run(self, request: dict[str, Any]) -> None:
        host, keeper = self._host, self._keeper
        host.held.pop(self._number, None)
        folder.write_script(self._folder, request["language"], request["code"])
        watch = Watch(keeper, host.config, self._folder, request["timeout"], lambda: self._send({}))
        if keeper.child:
            os.kill(keeper.child, signal.SIGCONT)
        else:
            keeper.socket.sendall(self._beginning)
        watch.follow(self._output, self._bell)
        if watch.paused:
            size = processes.own_bytes(keeper.child) - processes.own_bytes(keeper.pid)
            if not request["replay"] and not host.has_room(self._number, size):
                self._end()
            self._send(watch.reply())
            return
        self._alive = False
        packed, dropped = folder.pack(self._folder)
        watch.note_dropped(dropped)
        watch.notes.append(_LOST)
        self._send({**watch.reply(), "lost": True, "killed": watch.killed_by_another}, packed)

    def _end(self) -> None:
        self._host.held.pop(self._number, None)
        keeper, alive, self._alive = self._keeper, self._alive, False
        if alive:
            keeper.kill_children()
        # The keeper exits once all that was below it is dead. Until then the folder is in use.
        with contextlib.suppress(OSError):
            keeper.socket.shutdown(socket.SHUT_WR)
            while True:
                keeper.receive()
        keeper.forget_child()

    def _send(self, message: dict[str, Any], packed: bytes = b"") -> None:
        self._host.streams.send({**message, "session": self._number}, packed)
