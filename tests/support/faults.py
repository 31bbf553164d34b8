"""Faults to inflict on a cluster in the middle of a run, and what must be true after them."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.support.cluster import Cluster, Service
from tests.support.scripted_model import Call, Reply, adds_up
from tests.support.servers import until
from tripos.schema.summary import Summary

_SCORES = {"counts", "accuracy", "interval", "pass_at_k", "maj_at_k", "by_subject", "losses"}


def signed(call: Call) -> Reply | str:
    """The default script, with no two replies alike, so that a replaced response would show."""
    return f"Reply {call.number}. {adds_up(call)}"


def scores(summary: Summary) -> dict[str, Any]:
    return summary.model_dump(include=_SCORES)


class Storm:
    """Each fault returns once it is over and the cluster is whole again."""

    def __init__(self, cluster: Cluster, run: str, seed: int) -> None:
        self.cluster, self.run, self.random = cluster, run, random.Random(seed)
        self.lease = float(str(cluster.settings["lease_seconds"]))
        self._responses: dict[int, str] = {}
        self._chats_when_stored: dict[str, int] = {}

    def kill_solver(self) -> None:
        self._restart(self._freeze_busy("solver"))

    def kill_judge(self) -> None:
        self._restart(self._freeze_busy("judge"))

    def kill_api(self) -> None:
        self._restart(self.cluster.of("api")[0])

    def restart_redis(self, *, empty: bool = False) -> None:
        self.cluster.redis.kill()
        time.sleep(self.random.uniform(1.1, 1.5) * self.lease)
        self.cluster.redis.start(empty=empty)
        self.cluster.await_ready(*self.cluster.services)

    def empty_redis(self) -> None:
        self.restart_redis(empty=True)

    def rewind_redis(self) -> None:
        """It comes back as it was a while ago, with jobs that have since been done."""
        redis = self.cluster.redis
        earlier = shutil.copytree(redis.folder, redis.folder.with_name("earlier"))
        time.sleep(self.random.uniform(0.5, 1) * self.lease)
        self.has_stored()
        redis.kill()
        shutil.rmtree(redis.folder)
        earlier.rename(redis.folder)
        redis.start()
        self.cluster.await_ready(*self.cluster.services)

    def freeze_solver(self) -> None:
        solver = self._freeze_busy("solver")
        self._lose(solver)
        solver.signal(signal.SIGCONT)
        self.cluster.await_ready(solver)

    def cut_off_solver(self) -> None:
        solver = self._freeze_busy("solver")
        assert solver.relay
        solver.relay.cut = True
        solver.signal(signal.SIGCONT)
        self._lose(solver)
        solver.relay.cut = False
        self.cluster.await_ready(solver)

    def drain_solver(self) -> None:
        solver = self._freeze_busy("solver")
        solver.signal(signal.SIGTERM)
        solver.signal(signal.SIGCONT)
        assert solver.process.wait(120) == 0
        self._restart(solver)

    def fill_disk(self) -> None:
        home = Path(str(self.cluster.settings["home"]))
        assert home.is_mount(), "only a file system of our own may be filled"
        # SQLite would otherwise go on for a while in the room that its log already has.
        with closing(sqlite3.connect(home / "tripos.db", timeout=60)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with suppress(OSError), (home / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(4096)):
                pass
        time.sleep(1.5 * self.lease)
        (home / "ballast").unlink()
        self.cluster.await_ready(*self.cluster.services)

    def has_stored(self) -> bool:
        """Whether some problem is solved in every repeat, and so must never be asked again."""
        self._note_stored(count_chats=True)
        return bool(self._chats_when_stored)

    def inflict(self, fault: Callable[["Storm"], None]) -> None:
        assert self.cluster.client.summary(self.run).counts.pending, "the run ended too soon"
        assert self.has_stored()
        fault(self)

    def check(self, undisturbed: Summary) -> None:
        """Wait for the end. Each attempt is there once, and what was stored was left alone."""
        summary = self.cluster.await_done(self.run, undisturbed.counts.total)
        assert summary.status == "finished"
        assert scores(summary) == scores(undisturbed)
        self._note_stored(count_chats=False)
        attempts = self.cluster.client.attempts(self.run)
        seen = Counter((attempt.problem_id, attempt.repeat) for attempt in attempts)
        assert (len(seen), set(seen.values())) == (summary.counts.total, {1})
        chats = self.cluster.model.chats
        again = [
            problem for problem, was in self._chats_when_stored.items() if chats[problem] > was
        ]
        assert not again, f"solved again: {again}"
        for service in self.cluster.services:
            service.check_alive()

    def _note_stored(self, *, count_chats: bool) -> None:
        unsolved: Counter[str] = Counter()
        for attempt in self.cluster.client.attempts(self.run):
            unsolved[attempt.problem] += attempt.response is None
            if attempt.response is not None:
                assert self._responses.setdefault(attempt.id, attempt.response) == attempt.response
        for problem, count in unsolved.items():
            if count_chats and not count:
                self._chats_when_stored.setdefault(problem, self.cluster.model.chats[problem])

    def _freeze_busy(self, role: str) -> Service:
        """A worker, stopped at a moment when it has a job in hand."""

        def catch() -> Service | None:
            worker = self.random.choice(self.cluster.of(role))
            worker.signal(signal.SIGSTOP)
            # RQ keeps this key for each of its workers that has a job.
            busy: Any = redis.keys("rq:worker:*:executions")
            if any(worker.is_named(key.decode().split(":")[2]) for key in busy):
                return worker
            worker.signal(signal.SIGCONT)
            return None

        with self.cluster.redis.client() as redis:
            return until(catch, every=0.002)

    def _lose(self, worker: Service) -> None:
        """Wait until its lease has run out and others have had time to redo its jobs."""
        until(lambda: not self.cluster.is_listed(worker))
        time.sleep(self.random.uniform(0.3, 0.7) * self.lease)
        # Chats are not counted: it may yet open one that it had claimed just before.
        self._note_stored(count_chats=False)

    def _restart(self, service: Service) -> None:
        service.kill()
        service.start()
        self.cluster.await_ready(service)


FAULTS: Sequence[Callable[[Storm], None]] = (
    Storm.kill_solver,
    Storm.kill_judge,
    Storm.kill_api,
    Storm.restart_redis,
    Storm.empty_redis,
    Storm.rewind_redis,
    Storm.freeze_solver,
    Storm.cut_off_solver,
    Storm.drain_solver,
)
"""All but `fill_disk`, which needs `small_disk`."""


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[bool]:
    """Makes `folder`, and says whether a small file system could be mounted on it."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tripos-test", str(folder)]
    mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)
