"""Moves work between the database and the broker, and sends again what goes missing."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa
from fastapi import FastAPI

from tripos.api.db import images
from tripos.api.routes.metrics import Metrics
from tripos.api.runs.reader import Store
from tripos.api.scheduling import feed, flight
from tripos.api.scheduling.batches.batcher import Batcher
from tripos.broker.base import Broker, BrokerDown, Delivery, is_full
from tripos.runtime import memory
from tripos.schema.errors import TriposError
from tripos.schema.jobs import Held, Job, Queue, Result, Suspicion
from tripos.schema.status import Status

log = logging.getLogger(__name__)
T = TypeVar("T")

RESULTS_AT_ONCE = 500
IMAGES_AT_ONCE = 8
GATHER_SECONDS = 0.05
"""A turn costs about the same for one result as for ten, so a few are let to gather."""
GATHER_IN_PROCESS_SECONDS = 0.01
"""There, each chat waits for its last step to be stored."""
POLL_SECONDS = 0.25
"""How often, with no result or request to wake us, we look at the workers and the runs."""
RETRY_SECONDS = 0.5
UNSERVED_SECONDS = 3
"""Time for the workers to find a model that has just been added to their config list."""


class Dispatcher:
    def __init__(self, store: Store, broker: Broker, metrics: Metrics) -> None:
        self._store, self._broker, self._metrics = store, broker, metrics
        self._thread = ThreadPoolExecutor(1, "dispatcher")
        self._woken = asyncio.Event()
        self._released = asyncio.Event()
        self._receiving: asyncio.Task[list[Delivery]] | None = None
        self._status, self._status_at = Status(workers=[], queues={}), 0.0
        self._owned: list[str] = []
        self._unsent: dict[bool, list[Job]] = {True: [], False: []}
        self._back: dict[str, Suspicion] = {}
        self._to_abort: set[str] = set()
        self._unserved_since: dict[tuple[str, Queue], float] = {}
        self._recalled: set[str] = set()
        self._suspects: set[str] = set()
        self._asked_at = self._caught_up_at = self._swept_at = 0.0

    @staticmethod
    def of(app: FastAPI) -> "Dispatcher":
        """The dispatcher of an application that has started."""
        dispatcher: Dispatcher = app.state.dispatcher
        return dispatcher

    async def notice_workers(self) -> None:
        """Workers have come or gone, which would otherwise be seen a moment later."""
        await self._look()
        self.wake()

    def abort(self, ids: set[str]) -> None:
        """Have these jobs and runs ended, as soon as the broker can be told."""
        self._to_abort |= ids
        self.wake()

    def wake(self) -> None:
        """A run has changed."""
        self._woken.set()

    async def rest(self, seconds: float) -> None:
        """Wait this long, or until some run has come to rest."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._released.wait()

    async def drain(self) -> None:
        """Send no more, take back what has not started, and wait for the rest to be stored."""
        self._store.owner.draining = True
        self.wake()
        while await self._write(self._store.owner.owns_any):
            await self.rest(POLL_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        batcher = Batcher(self._store, self._broker, self._write, self.wake)
        tasks: list[asyncio.Task[Any]] = [
            asyncio.create_task(self._run()),
            asyncio.create_task(batcher.run(lambda: self._owned)),
        ]
        try:
            yield
        finally:
            tasks += [self._receiving] if self._receiving else []
            for each in tasks:
                each.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._leave()
            self._thread.shutdown()

    async def _run(self) -> None:
        waits = self._store.waits
        while True:
            try:
                await self._turn()
                waits.trouble = None
            except Exception as error:
                # Nothing was acknowledged that is not stored, so trying again loses nothing.
                known = isinstance(error, TriposError)
                trouble = str(error) if known else "The dispatcher is failing: see the API's log."
                if trouble != waits.trouble:
                    log.error("Waiting to go on: %s", error, exc_info=not known)
                waits.trouble = trouble
                if isinstance(error, BrokerDown):
                    self._suspects.clear()
                    with suppress(TriposError):
                        await self._write(lambda db: self._store.owner.hold(db, set()))
                await asyncio.sleep(RETRY_SECONDS)

    async def _turn(self) -> None:
        await self._send()
        deliveries = await self._wait()
        if time.monotonic() - self._status_at > POLL_SECONDS or not deliveries:
            await self._look()
        arrived = [delivery.result for delivery in deliveries or ()]
        await self._withdraw_copies(arrived)

        started, back = time.monotonic(), dict(self._back)
        unserved = [k for k, at in self._unserved_since.items() if started - at > UNSERVED_SECONDS]
        given = feed.TurnInput(self._status, arrived, back, unserved)
        output = await self._write(lambda db: feed.turn(db, self._store.owner, given, self._owned))
        self._metrics.turned(arrived, time.monotonic() - started)
        self._back = {job: suspicion for job, suspicion in self._back.items() if job not in back}
        self._follow(output, {result.ticket.run for result in arrived})
        is_behind = deliveries is None or is_full(deliveries, RESULTS_AT_ONCE)
        if not is_behind:
            self._caught_up_at = self._asked_at

        await self._send()
        if deliveries:
            await self._broker.acknowledge(deliveries)
            memory.note_freed(sum(delivery.size for delivery in deliveries))
        if recall := output.recall - self._recalled:
            self._back |= dict.fromkeys(await self._broker.withdraw(recall), "none")
        self._recalled = output.recall - self._back.keys()
        await self._sweep()
        # With few slots, waiting would leave them idle.
        slots = self._status.slots("solver") or self._status.slots("judge")
        if 0 < len(arrived) < slots / 2 and not is_behind:
            await asyncio.sleep(
                GATHER_SECONDS if self._broker.shared else GATHER_IN_PROCESS_SECONDS
            )

    async def _look(self) -> None:
        self._status = self._store.waits.status = await self._broker.status()
        self._status_at = time.monotonic()

    async def _withdraw_copies(self, arrived: list[Result]) -> None:
        """A worker that was taken for dead gets back those of its jobs that nobody has begun."""
        if held := [result.ticket for result in arrived if isinstance(result.outcome, Held)]:
            ids = [attempt for ticket in held for attempt in ticket.attempts]
            jobs = await self._write(lambda db: flight.solving(db, ids))
            copies = jobs - {ticket.job for ticket in held}
            self._back |= dict.fromkeys(await self._broker.withdraw(copies), "none")

    def _follow(self, output: feed.TurnOutput, heard_from: set[str | None]) -> None:
        now, waits = time.monotonic(), self._store.waits
        self._owned = output.owned
        self._unsent = {True: output.urgent, False: output.jobs}
        self._to_abort |= output.abort
        self._unserved_since = {key: self._unserved_since.get(key, now) for key in output.unserved}
        waits.heard_at = {
            run: now if run in heard_from else waits.heard_at.get(run, now) for run in output.owned
        }
        if output.released:
            self._released.set()
            self._released = asyncio.Event()

    async def _wait(self) -> list[Delivery] | None:
        """Results; or `None` if woken first, in which case the same read goes on."""
        if self._receiving is None:
            self._asked_at = time.monotonic()
            receive = self._broker.receive(RESULTS_AT_ONCE, POLL_SECONDS)
            self._receiving = asyncio.create_task(receive)
        if not self._back:
            woken = asyncio.create_task(self._woken.wait())
            try:
                await asyncio.wait([self._receiving, woken], return_when=asyncio.FIRST_COMPLETED)
            finally:
                woken.cancel()
        self._woken.clear()
        if not self._receiving.done():
            return None
        done, self._receiving = self._receiving, None
        return done.result()

    async def _send(self) -> None:
        if ids := set(self._to_abort):
            await self._broker.abort(ids)
            self._to_abort -= ids
        for urgent, jobs in self._unsent.items():
            if jobs:
                await self._send_images({sha256 for job in jobs for sha256 in job.all_images})
                await self._broker.send(jobs, urgent=urgent)
                self._metrics.sent(jobs)
                jobs.clear()

    async def _send_images(self, hashes: set[str]) -> None:
        lacking = await self._broker.images.lacking(hashes) if hashes else []
        for start in range(0, len(lacking), IMAGES_AT_ONCE):
            some = partial(images.load, hashes=lacking[start : start + IMAGES_AT_ONCE])
            await self._broker.images.put(list((await self._write(some)).values()))

    async def _sweep(self) -> None:
        """A job is lost if it is missing twice over, and all results between have been read."""
        now = time.monotonic()
        due = now - self._swept_at > min(self._store.owner.lease_seconds / 5, 2)
        if not due or self._caught_up_at < self._swept_at or not self._owned:
            return
        jobs = await self._write(lambda db: flight.jobs(db, self._owned))
        missing = await self._broker.missing(jobs) if jobs else {}
        if lost := {job: suspicion for job, suspicion in missing.items() if job in self._suspects}:
            log.warning("Sending %d lost jobs again.", len(lost))
            self._metrics.lost.inc(len(lost))
            self._back |= lost
            await self._broker.forget(lost)
        self._suspects, self._swept_at = missing.keys() - lost, time.monotonic()

    async def _leave(self) -> None:
        owner = self._store.owner
        owner.draining = True
        try:
            # Redis keeps its results for the next API, but an in-process broker ends with us.
            while not owner.shared and (left := await self._broker.receive(RESULTS_AT_ONCE, 0)):
                await self._store_only(left)
            await self._write(owner.leave)
        except TriposError as error:
            log.error("Could not shut down cleanly: %s", error)

    async def _store_only(self, deliveries: list[Delivery]) -> None:
        given = feed.TurnInput(Status(workers=[], queues={}), [each.result for each in deliveries])
        await self._write(lambda db: feed.turn(db, self._store.owner, given))
        await self._broker.acknowledge(deliveries)

    async def _write(self, work: Callable[[sa.Connection], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._store.change, work))
