"""The long-lived processes: the server and the workers."""

import asyncio
import threading
from contextlib import AbstractAsyncContextManager, suppress

from tripos.broker import open_broker
from tripos.broker.base import Broker, Handler
from tripos.client import Client
from tripos.local.host import Host
from tripos.local.machine import Machine
from tripos.local.models import start_local_models
from tripos.runtime import logs
from tripos.runtime.signals import two_stage
from tripos.runtime.terminal import say, warn
from tripos.runtime.worker import run_worker
from tripos.schema.jobs import Role
from tripos.schema.status import Status, WorkerInfo


def serve(machine: Machine, address: str, port: int) -> None:
    from tripos.api.pages import site

    settings = machine.settings()
    logs.configure(settings)
    asked_to_stop = threading.Event()
    with Host(settings) as host:
        host.bind(address, port, dashboard=True)
        site.prepare()
        if settings.redis_url is None:
            _start_workers(host, machine)
        elif machine.model_fields_set - {"model"}:
            warn(
                "With TRIPOS_REDIS_URL set, the flags for workers have no effect here. Give them "
                "to `tripos worker`."
            )
        with suppress(KeyboardInterrupt), two_stage(asked_to_stop.set):
            say(f"Tripos is serving at {host.serve()}")
            # In short waits, because Windows does not interrupt an endless one.
            while not asked_to_stop.wait(1):
                pass
            if settings.redis_url is None:
                say("Stopping: the chats in flight will finish. Ctrl-C again stops at once.")
                host.drain()


def _start_workers(host: Host, machine: Machine) -> None:
    endpoints = machine.endpoints()
    host.start_models(endpoints, endpoints.default_model, host.settings.judge_model)
    host.start_solver(endpoints)
    host.start_judge(endpoints)


def work(machine: Machine, role: Role, only: list[str]) -> None:

    settings, endpoints = machine.settings(), machine.endpoints()
    settings.only_models = ",".join(only) or settings.only_models

    def opened(broker: Broker) -> AbstractAsyncContextManager[tuple[WorkerInfo, Handler]]:
        if role == "solver":
            from tripos.solver.worker import open_solver

            return open_solver(settings, broker, endpoints)
        from tripos.judge.worker import open_judge

        return open_judge(settings, broker, endpoints)

    model = endpoints.default_model if role == "solver" else settings.judge_model
    with start_local_models(endpoints, model if settings.redis_url else None):
        run_worker(settings, opened)


def status(server: str | None) -> Status:
    if server:
        with Client(server) as client:
            return client.status()
    settings = Machine().settings()
    if settings.redis_url is None:
        say(
            "No --server or TRIPOS_REDIS_URL is given. The workers of a local `tripos run` are "
            "inside its process, and are not listed here."
        )

    # Straight from the broker: an API on this Redis would take up the runs and dispatch them.
    async def ask() -> Status:
        async with open_broker(settings) as broker:
            return await broker.status()

    return asyncio.run(ask())
