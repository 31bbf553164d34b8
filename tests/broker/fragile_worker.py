"""A judge process for the broker's tests. Each job's response says what to do, such as `die`."""

import asyncio
import os
import signal
import time
from contextlib import asynccontextmanager

from tripos.runtime.settings import Settings
from tripos.runtime.worker import run_worker
from tripos.schema.jobs import Judged
from tripos.schema.status import WorkerInfo


async def handle(job):
    print(job.ticket.job, flush=True)
    match job.items[0].response.split(maxsplit=1):
        case ["die"]:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["sleep", seconds]:
            await asyncio.sleep(float(seconds))
        case ["block", seconds]:
            time.sleep(float(seconds))
        case ["await", path]:
            while not os.path.exists(path):
                await asyncio.sleep(0.02)
    return Judged(judgements=[])


@asynccontextmanager
async def open_role(broker):
    yield WorkerInfo(name="fragile", role="judge", slots=Settings().concurrency), handle


if __name__ == "__main__":
    run_worker(Settings(), open_role)
