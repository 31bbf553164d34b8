"""What a route needs from the application."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Path, Request

from tripos.api.db import runs
from tripos.api.db.runs import Run
from tripos.api.runs.reader import Store
from tripos.api.scheduling.dispatcher import Dispatcher
from tripos.broker.base import Broker, BrokerDown
from tripos.runtime.settings import Settings
from tripos.schema.controls import Controls
from tripos.schema.status import Status
from tripos.schema.summary import Summary

_STATUS_SECONDS = 2


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    broker: Broker
    dispatcher: Dispatcher
    passed_controls: dict[str, tuple[float, Controls]]
    """Those of recent requests to grade, each with the time until which it is trusted."""

    async def change(self, run: str, work: Callable[[sa.Connection, Run], None]) -> Summary:
        """Do something to a run, and give its summary afterwards."""
        await asyncio.to_thread(self.store.change, lambda db: work(db, runs.find(db, run)))
        return await self.changed(run)

    async def changed(self, run: str) -> Summary:
        summary = await asyncio.to_thread(self.store.summary, run)
        self.dispatcher.wake()
        return summary

    async def status(self) -> Status | None:
        """`None` if the queue does not answer."""
        try:
            async with asyncio.timeout(_STATUS_SECONDS):
                status = self.store.waits.status = await self.broker.status()
        except (BrokerDown, TimeoutError):
            return None
        return status


async def _services(request: Request) -> Services:
    state = request.app.state
    return Services(
        state.settings, state.store, state.broker, state.dispatcher, state.passed_controls
    )


Api = Annotated[Services, Depends(_services)]
RunRef = Annotated[str, Path(description="The run's id or name.", examples=["first"])]
