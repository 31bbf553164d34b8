"""One process owns a run at a time. Only the owner sends its jobs."""

import os
import secrets
import socket
import sys
import time

import psutil
import sqlalchemy as sa

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.db.schema import runs as table
from tripos.api.scheduling import flight


class Owner:
    """This process, as a holder of leases."""

    def __init__(self, lease_seconds: float, *, shared: bool) -> None:
        self._place = _place()
        self.name = f"{self._place} {os.getpid()} {secrets.token_hex(4)}"
        self.lease_seconds = lease_seconds
        self.shared = shared
        self.draining = False
        self._wanted: set[str] = set()

    def start(self, db: sa.Connection, run: Run, *, judging_only: bool = False) -> None:
        """Dispatch this run: now, or else once its present owner is gone. Saves the run."""
        run.start(judging_only=judging_only)
        self._wanted.add(run.id)
        self.attend(db, run)

    def attend(self, db: sa.Connection, run: Run) -> None:
        """Own the run, whatever its status, unless another process does. Saves the run."""
        if not self._held_by_another(run):
            self._take(db, run)
        runs.save(db, run)

    def hold(self, db: sa.Connection, also: set[str]) -> list[Run]:
        """Renew our leases and take what is free. Gives our runs, and the runs in `also`."""
        active = (table.c.status == "running") | table.c.owner.is_not(None)
        found = runs.where(db, active | table.c.id.in_(also) if also else active)
        self._wanted &= {run.id for run in found if run.status == "running"}
        for run in found:
            if run.owner == self.name:
                due = run.lease_until - time.time() < self.lease_seconds * 2 / 3
            else:
                due = self._would_take(run) and not self._held_by_another(run)
            if due:
                self._take(db, run)
                runs.save(db, run)
        return [run for run in found if run.owner == self.name or run.id in also]

    def release(self, db: sa.Connection, run: Run) -> None:
        """For a run with nothing in flight."""
        run.owner, run.lease_until = None, 0
        runs.save(db, run)

    def leave(self, db: sa.Connection) -> None:
        """Let the next process take over at once. Jobs on Redis go on meanwhile."""
        db.execute(table.update().where(table.c.owner == self.name).values(lease_until=0))

    def owns_any(self, db: sa.Connection) -> bool:
        return bool(runs.where(db, table.c.owner == self.name))

    def serves(self, run: Run) -> bool:
        """Whether the run's jobs go to the workers that this process sees."""
        return run.owner == self.name or (run.shared and self.shared)

    def abandoned(self, run: Run) -> bool:
        """Whether nothing will work on the run until someone resumes it."""
        if run.shared or self._held_by_another(run):
            return False
        return run.owner != self.name and not self._would_take(run)

    def awaited(self, run: Run) -> str | None:
        """What this process waits for, if it was told to do a run that another holds."""
        if run.id not in self._wanted or not self._held_by_another(run):
            return None
        place, pid, _ = str(run.owner).rsplit(" ", 2)
        lease = f"{self.lease_seconds:g} s"
        if place == self._place and _is_suspended(int(pid)):
            return (
                f"Waiting for process {pid}, which has this run and is suspended. Unless that "
                f"process is resumed, this process takes over within {lease}."
            )
        return (
            f"Waiting for process {pid} on {place.split()[0]}, which is working on this run. This "
            f"process takes over if that one ends, or is silent for {lease}."
        )

    def _would_take(self, run: Run) -> bool:
        if self.draining or (run.status != "running" and run.owner is None):
            return False
        return run.id in self._wanted or (self.shared and run.shared)

    def _take(self, db: sa.Connection, run: Run) -> None:
        if not self.serves(run):
            flight.put_back(db, [run.id])  # Those jobs are in a queue that we cannot see.
        run.owner, run.shared = self.name, self.shared
        run.lease_until = time.time() + self.lease_seconds

    def _held_by_another(self, run: Run) -> bool:
        if run.owner in (None, self.name) or run.lease_until < time.time():
            return False
        place, pid, _ = str(run.owner).rsplit(" ", 2)
        return place != self._place or _may_be_alive(int(pid))


def _place() -> str:
    """Processes in one place know each other by process id."""
    try:
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return socket.gethostname()


def _is_suspended(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    except psutil.Error:
        return False


def _may_be_alive(pid: int) -> bool:
    if sys.platform == "win32":
        return True  # There, signal 0 is Ctrl-C.
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
