"""The judge worker: what it offers, and what it holds open."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tripos.broker.base import Broker, Handler
from tripos.judge.jobs import Judge
from tripos.judge.registry import Registry
from tripos.lean import Lean
from tripos.models import Endpoints, Models, Patience
from tripos.models.batches.jobs import with_batches
from tripos.runtime.settings import Settings
from tripos.sandbox.lazy import LazySandbox
from tripos.schema.jobs import Job, JudgeJob, Outcome
from tripos.schema.status import WorkerInfo


@asynccontextmanager
async def open_judge(
    settings: Settings, broker: Broker, endpoints: Endpoints, *, patience: Patience | None = None
) -> AsyncIterator[tuple[WorkerInfo, Handler]]:
    """The sandbox is opened only when a grader first runs code."""
    registry = Registry(settings.graders)
    info = WorkerInfo(
        name=f"judge-{socket.gethostname()}-{os.getpid()}",
        role="judge",
        slots=settings.concurrency,
        graders=registry.own_traits(),
    )
    models, sandbox = Models(endpoints, settings, broker, patience), LazySandbox(settings)
    lean = Lean(settings)
    judge = Judge(registry, lambda: endpoints, lambda: models, sandbox, lean, settings.model)

    async def handle(job: Job) -> Outcome:
        assert isinstance(job, JudgeJob)
        for item, hashes in zip(job.items, job.images, strict=False):
            item.images = await broker.images.get(hashes)
        return await judge.do(job)

    async with sandbox, lean, models, endpoints.advertised(info):
        yield info, with_batches(handle, models)
