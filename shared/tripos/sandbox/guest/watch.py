"""See one snippet through: read its output, answer its notifier, and stop it at a limit."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable
from typing import Any

from . import folder, processes, zygote
from .clock import SnippetClock
from .confinement import LISTENER
from .notifier import Notifier
from .output import OutputBuffer
from .protocol import CARRIED_BYTES, DISK_BYTES, DISK_ENTRIES, TIMED_OUT, Config

_TICK = 0.1
"""Seconds between looks at what all of a snippet's processes use together."""
_CROWDED_TICKS = 5
_HEARTBEAT_SECONDS = 5
_KILLED = 128 + signal.SIGKILL
_MOST_SLOWDOWN, _MOST_DELAY = 30, 300
"""A snippet that has not had its time after so many time limits and seconds is given up."""


class Watch:
    def __init__(
        self,
        parent: zygote.Parent,
        config: Config,
        root: str,
        timeout: float,
        heartbeat: Callable[[], None],
    ) -> None:
        self.notes: list[str] = []
        self.paused = False
        """Its process has stopped itself, and waits for the session's next snippet."""
        self.killed_by_another = False
        self._output = OutputBuffer()
        self._exit_code = 0
        self._seconds = 0.0
        self._timed_out = self._starved = False
        self._parent = parent
        self._config = config
        self._root = root
        self._timeout = timeout
        self._heartbeat = heartbeat
        self._poll = select.poll()
        self._clock = SnippetClock(config["cores"], [parent.child] if parent.child else [])
        self._stopped: tuple[int, str] | None = None
        self._crowded = 0

    def follow(self, pipe: int, caller: int) -> None:
        """Raises EOFError if `caller` can be read meanwhile, which means that it has gone."""
        parent = self._parent
        reports = parent.socket.fileno()
        for fd in (pipe, reports, caller, *([parent.notifier.listener] if parent.notifier else [])):
            self._poll.register(fd, select.POLLIN)
        look, ended = time.monotonic() + min(_TICK, self._timeout), False
        beat = time.monotonic() + _HEARTBEAT_SECONDS
        while not ended:
            for fd, event in self._poll.poll(max(0, look - time.monotonic()) * 1000):
                if fd == caller:
                    parent.kill_children()
                    raise EOFError
                if fd == reports:
                    ended = self._take_report()
                elif not event & select.POLLIN:
                    self._poll.unregister(fd)
                elif fd == pipe:
                    self._output.add(os.read(pipe, 65536))
                elif parent.notifier:
                    parent.notifier.answer()
            if not ended and time.monotonic() >= look:
                self._enforce_limits()
                look = time.monotonic() + _TICK
                if look > beat:
                    self._heartbeat()
                    beat = look + _HEARTBEAT_SECONDS
        self._seconds = self._clock.wall
        os.set_blocking(pipe, False)
        with contextlib.suppress(BlockingIOError):
            while data := os.read(pipe, 65536):
                self._output.add(data)

    def note_dropped(self, dropped: list[str]) -> None:
        if dropped:
            self.notes.append(
                f"Only {CARRIED_BYTES >> 20} MB of files are kept for later code. "
                f"Deleted: {dropped[-1][:100]!a}{' and others' if len(dropped) > 1 else ''}."
            )

    def reply(self) -> dict[str, Any]:
        # The folder's name differs from one sandbox to the next, and means nothing to the model.
        text = self._output.text().replace(f'File "{self._root}/', 'File "')
        if self.notes and text and not text.endswith("\n"):
            text += "\n"
        execution = {
            "exit_code": self._exit_code,
            "output": text + "".join(f"[sandbox] {note}\n" for note in self.notes),
            "seconds": self._seconds,
            "timed_out": self._timed_out,
        }
        return {"execution": execution, "starved": self._starved}

    def _take_report(self) -> bool:
        """Whether the snippet is over."""
        parent = self._parent
        kind, number = parent.receive()
        if kind == LISTENER:
            parent.notifier = Notifier(number, parent.pid, self._root, self._config["tasks"])
            self._poll.register(number, select.POLLIN)
        elif kind == zygote.STARTED:
            parent.child = number
        elif not parent.child:
            raise OSError("a snippet's process could not be set up")
        elif kind == zygote.PAUSED:
            return self._pause(number)
        elif kind in (zygote.ENDED, zygote.ENDED_WITH_STRAYS):
            parent.forget_child()
            self._conclude(os.waitstatus_to_exitcode(number), kind == zygote.ENDED_WITH_STRAYS)
            return True
        return False

    def _pause(self, code: int) -> bool:
        """A session may keep its own process, and no more than a running snippet may have."""
        parent = self._parent
        if self._stopped:
            return False
        try:
            strays = processes.kill_all_but(parent.pid, parent.child)
        except TimeoutError:
            self._stopped = self._too_many()
        else:
            self.note_dropped(folder.trim(self._root))
            self._stopped = self._disk_full([parent.child])
        if self._stopped:
            parent.kill_children()
            return False
        self.paused = True
        self._conclude(code, strays)
        return True

    def _conclude(self, code: int, strays: bool) -> None:
        self._exit_code = code if code >= 0 else 128 - code
        if self._stopped and code == -signal.SIGKILL:
            self._exit_code, reason = self._stopped
            self._timed_out = self._exit_code == TIMED_OUT
            self.notes.append(reason)
        elif code == -signal.SIGKILL:
            self.killed_by_another = True
            limit = self._config["memory_mb"]
            self.notes.append(f"Killed (SIGKILL), perhaps for memory: the limit is {limit} MB.")
        elif code < 0:
            self.notes.append(f"Crashed with signal {-code} ({signal.strsignal(-code)}).")
        elif strays:
            self.notes.append("Processes left running in the background were stopped.")

    def _enforce_limits(self) -> None:
        if not self._parent.child:
            self._clock = SnippetClock(self._config["cores"], [])
            return
        self._stopped = self._stopped or self._limit_hit()
        if self._stopped:
            self._parent.kill_children()

    def _limit_hit(self) -> tuple[int, str] | None:
        pids = processes.descendants(self._parent.pid)
        self._clock.sample(pids)
        if self._clock.counted >= self._timeout:
            return TIMED_OUT, f"Timeout: stopped at the time limit of {self._timeout:g} s."
        if self._clock.wall > self._timeout * _MOST_SLOWDOWN + _MOST_DELAY:
            self._starved = True
            return _KILLED, "Stopped: the machine is too busy."
        self._crowded += processes.count_tasks(pids) >= self._config["tasks"]
        if self._crowded >= _CROWDED_TICKS:
            return self._too_many()
        memory = self._config["memory_mb"]
        if self._config["toolchain"]:
            is_over = sum(map(processes.own_bytes, pids)) > memory * 2**20
        else:
            is_over = len(pids) > 1 and processes.exceed_memory(pids, memory * 2**20)
        if is_over:
            return _KILLED, f"Stopped: memory is limited to {memory} MB for all processes together."
        return self._disk_full(pids)

    def _too_many(self) -> tuple[int, str]:
        tasks = self._config["tasks"]
        return _KILLED, f"Stopped: too many processes and threads. The limit is {tasks}."

    def _disk_full(self, pids: list[int]) -> tuple[int, str] | None:
        if not folder.overfull(self._root, processes.unlinked_bytes(pids)):
            return None
        room = f"{DISK_BYTES >> 20} MB and {DISK_ENTRIES:,} files"
        return _KILLED, f"Stopped: the disk is full. The folder is limited to {room}."
