"""Jobs, and workers whose every job ends when the test says so."""

import asyncio
import inspect
from contextlib import asynccontextmanager

from tripos.schema.jobs import Judged, JudgeJob, SolveJob, Ticket
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging, Sampling
from tripos.schema.status import WorkerInfo


def judge_job(name, response="1", run="run", strikes=0):
    ticket = Ticket(job=str(name), run=run, attempts=[7], strikes=strikes)
    return JudgeJob(ticket=ticket, items=[GradeItem(response=response)], judging=Judging())


def judge_jobs(names):
    return [judge_job(name) for name in names]


def solve_job(name, model="m"):
    return SolveJob(
        ticket=Ticket(job=name),
        problem="Find √2 ⋅ √2.",
        model=model,
        solver="direct",
        prompts={"system": "\\boxed"},
        sampling=Sampling(temperature=0.5, extra_body={"top_k": [1, None]}),
        max_turns=1,
        code_timeout=1,
        call_timeout=1,
    )


async def eventually(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)


async def collect(broker, count):
    """The next `count` results, acknowledged."""
    results = []
    async with asyncio.timeout(60):
        while len(results) < count:
            deliveries = await broker.receive(count - len(results), 1)
            await broker.acknowledge(deliveries)
            results += [delivery.result for delivery in deliveries]
    return results


def names(jobs_or_results):
    return [each.ticket.job for each in jobs_or_results]


class Worker:
    def __init__(self, gated):
        self.started = []
        self.stop, self.gate = asyncio.Event(), asyncio.Event()
        if not gated:
            self.gate.set()

    async def handle(self, job):
        self.started.append(job)
        await self.gate.wait()
        return Judged(judgements=[])

    async def has_started(self, count):
        await eventually(lambda: len(self.started) >= count)


@asynccontextmanager
async def working(broker, *, slots=4, role="judge", name="w", gated=False, handler=None, **offer):
    worker = Worker(gated)
    info = WorkerInfo(name=name, role=role, slots=slots, **offer)
    worker.task = asyncio.create_task(broker.work(info, handler or worker.handle, worker.stop))
    try:
        yield worker
    finally:
        worker.task.cancel()
        await asyncio.wait([worker.task])
    assert worker.task.cancelled() or worker.task.result() is None
