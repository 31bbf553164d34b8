"""A whole worker process: logs, signals, draining and health around one role's handler."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from pydantic import ValidationError

from tripos.broker import open_broker
from tripos.broker.base import Broker, BrokerDown, Handler
from tripos.models import Endpoints
from tripos.runtime import logs, open_files
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError, TriposError
from tripos.schema.status import WorkerInfo

Opened = AbstractAsyncContextManager[tuple[WorkerInfo, Handler]]
OpenRole = Callable[[Broker], Opened]

_HEALTH_SECONDS = 2

log = logging.getLogger(__name__)


def main(open_role: Callable[[Settings, Broker, Endpoints], Opened]) -> None:
    """A worker that is set up by its environment alone."""
    try:
        settings, endpoints = Settings(), Endpoints.load()
        run_worker(settings, lambda broker: open_role(settings, broker, endpoints))
    except ValidationError as error:
        sys.exit(
            "\n".join(f"TRIPOS_{e['loc'][0]}".upper() + f": {e['msg']}" for e in error.errors())
        )
    except TriposError as error:
        sys.exit(str(error))


def run_worker(settings: Settings, open_role: OpenRole) -> None:
    """Work until a signal, then finish the jobs in hand. A second one gives them back."""
    if settings.redis_url is None:
        raise InputError(
            "A worker takes its jobs from Redis: set TRIPOS_REDIS_URL, such as "
            "redis://127.0.0.1:6379. (Without Redis, `tripos run` and `tripos serve` start their "
            "own workers.)"
        )
    logs.configure(settings)
    open_files.make_room(settings, log.warning)
    with suppress(asyncio.CancelledError):
        asyncio.run(_serve(settings, open_role))


async def _serve(settings: Settings, open_role: OpenRole) -> None:
    stop = asyncio.Event()
    _stop_on_signals(stop)
    async with open_broker(settings) as broker, open_role(broker) as (worker, handler):
        restrict(worker, settings)
        about = {"worker": worker.name}
        log.info("%s started with %d slots", worker.role, worker.slots, extra=about)
        health = asyncio.create_task(_report_health(broker, worker.name, settings.health_file))
        try:
            await broker.work(worker, handler, stop)
        finally:
            health.cancel()
            log.info("%s stopped", worker.role, extra=about)


def restrict(worker: WorkerInfo, settings: Settings) -> None:
    """Keep the worker to the models that it is told to serve."""
    if only := [name for each in settings.only_models.split(",") if (name := each.strip())]:
        worker.only = only
        if worker.role == "solver" and worker.model not in only:
            worker.model = only[0]


def _stop_on_signals(stop: asyncio.Event) -> None:
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main is not None

    def on_signal(insists: bool = True) -> None:
        if stop.is_set() and insists:
            main.cancel()
        elif not stop.is_set():
            log.info(
                "finishing the jobs in hand; a second signal returns them to the queue and stops "
                "now"
            )
            stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, on_signal)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(on_signal))
    # A closing terminal may send it twice, and `nohup` has asked for it to be ignored.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        loop.add_signal_handler(signal.SIGHUP, on_signal, False)


async def _report_health(broker: Broker, name: str, file: Path | None) -> None:
    while file is not None:
        with suppress(BrokerDown):
            if any(worker.name == name for worker in (await broker.status()).workers):
                file.touch()
        await asyncio.sleep(_HEALTH_SECONDS)
