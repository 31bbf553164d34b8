"""A deployment of real processes on this machine: Redis, the API, workers and a scripted model."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from tests.support.relay import Relay
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import RedisServer, free_port, until
from tripos.broker.redis.link import Link
from tripos.broker.redis.monitor import read_workers
from tripos.client import Client
from tripos.schema.summary import Summary

_ROOT = Path(__file__).parents[2]


def sums(count: int, start: int = 0) -> list[dict[str, Any]]:
    """Problems for the scripted model. Every third has a wrong reference, and so is `incorrect`."""
    return [
        {
            "id": str(number),
            "problem": f"What is {number} + 7?",
            "answer": str(number + 7 + (position % 3 == 2)),
            "subject": ("odd", "even")[position % 2],
        }
        for position, number in enumerate(range(start, start + count))
    ]


@dataclass(eq=False)
class Service:
    role: str
    command: list[str]
    env: dict[str, str]
    log: Path
    relay: Relay | None = None
    """What a worker reaches Redis through, if it can be cut off."""
    url: str = ""

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.log.parent, stdout=log, stderr=log
            )

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()

    def is_named(self, name: str) -> bool:
        return (
            name.removeprefix("tripos.").startswith(self.role)
            and f"-{self.process.pid}-" in f"{name}-"
        )

    def check_alive(self) -> None:
        assert self.process.poll() is None, f"{self.role} ended:\n{self.log.read_text()[-3000:]}"


class Cluster:
    """Keyword arguments are settings: `lease_seconds=2` is TRIPOS_LEASE_SECONDS."""

    def __init__(
        self, folder: Path, redis: RedisServer, model: ScriptedModel, stack: ExitStack
    ) -> None:
        self.folder, self.redis, self.model, self._stack = folder, redis, model, stack
        self.services: list[Service] = []
        self.settings: dict[str, object] = {
            "home": folder / "home",
            "redis_url": redis.url,
            "model": "scripted",
            "sandbox": "local",
        }

    def add_api(self, **settings: object) -> Service:
        port = free_port()
        api = self._add("api", [], ["--port", str(port)], settings)
        api.url = f"http://127.0.0.1:{port}"
        self.await_ready(api)
        return api

    def add_worker(
        self, role: str, *, cuttable: bool = False, under: Sequence[str] = (), **settings: object
    ) -> Service:
        """It has started, but may not have joined: see `await_ready`."""
        relay = self._stack.enter_context(Relay(self.redis.port)) if cuttable else None
        if relay:
            settings["redis_url"] = f"redis://127.0.0.1:{relay.port}"
        worker = self._add(role, under, [], settings)
        worker.relay = relay
        return worker

    def add_stock_worker(self, *queues: str) -> Service:
        flags = ["worker", "--serializer", "json", "--url", self.redis.url, *queues]
        return self._add("rq", [], flags, {})

    def deploy(self, solvers: int = 1, judges: int = 1, *, cuttable: bool = False) -> None:
        roles = ["solver"] * solvers + ["judge"] * judges
        workers = [self.add_worker(role, cuttable=cuttable) for role in roles]
        self.client = self.connect(self.add_api())
        self.await_ready(*workers)

    def connect(self, api: Service) -> Client:
        return self._stack.enter_context(Client(api.url))

    def of(self, role: str) -> list[Service]:
        return [service for service in self.services if service.role == role]

    def is_listed(self, worker: Service) -> bool:
        with self.redis.client() as redis:
            return any(worker.is_named(each.name) for each in read_workers(Link(redis)))

    def await_ready(self, *services: Service) -> None:
        def is_ready(service: Service) -> bool:
            service.check_alive()
            if service.role != "api":
                return self.is_listed(service)
            try:
                return httpx.get(f"{service.url}/readyz", verify=False).is_success
            except httpx.TransportError:
                return False

        until(lambda: all(map(is_ready, services)), 120, every=0.1)

    def submit(self, problems: list[dict[str, Any]], **settings: object) -> str:
        return self.client.submit({"problems": problems, **settings}).summary.id

    def await_done(self, run: str, count: int) -> Summary:
        """The summary, once at least `count` attempts have ended."""

        def reached() -> Summary | None:
            summary = self.client.summary(run)
            return summary if summary.counts.total - summary.counts.pending >= count else None

        return until(reached, 120, every=0.1)

    def _add(
        self, role: str, under: Sequence[str], flags: list[str], settings: dict[str, object]
    ) -> Service:
        ours = ("TRIPOS_", "OPENAI_", "AZURE_OPENAI_", "OAI_CONFIG_LIST")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        env |= {"OPENAI_BASE_URL": self.model.url, "PYTHONPATH": str(_ROOT)}
        env |= {f"TRIPOS_{k.upper()}": str(v) for k, v in (self.settings | settings).items()}
        command = [*under, sys.executable, "-m", "rq.cli" if role == "rq" else f"tripos.{role}"]
        command += flags
        service = Service(role, command, env, self.folder / f"{len(self.services)}-{role}.log")
        service.start()
        self._stack.callback(service.kill)
        self.services.append(service)
        return service


@contextmanager
def open_cluster(
    folder: Path,
    *,
    host: str = "127.0.0.1",
    password: str | None = None,
    snapshots: bool = False,
    **settings: object,
) -> Iterator[Cluster]:
    """Redis and the model, listening on `host`. Whatever is added is killed at the end."""
    with ExitStack() as stack:
        redis = stack.enter_context(
            RedisServer(folder / "redis", host=host, password=password, snapshots=snapshots)
        )
        model = stack.enter_context(ScriptedModel(host=host, record=False))
        cluster = Cluster(folder, redis, model, stack)
        cluster.settings |= settings
        yield cluster
