import json
from contextlib import asynccontextmanager

from tests.models.calling import KEY, QUICK
from tripos.broker import progress
from tripos.broker.memory import MemoryBroker
from tripos.models import Endpoints
from tripos.runtime.settings import Settings
from tripos.sandbox import Execution
from tripos.schema.jobs import SolveJob, Ticket
from tripos.schema.settings import Sampling
from tripos.solver.worker import open_solver


class FakeSandbox:
    """Runs nothing. Its `result` for a snippet is an `Execution`, or an error to raise."""

    def __init__(self, result=lambda code: Execution(0, "total = 5\n", 0.25)):
        self.name, self.versions = "fake", {"python": "0"}
        self.result, self.ran, self.open_workspaces = result, [], 0

    @asynccontextmanager
    async def open(self, settings):
        yield self

    @asynccontextmanager
    async def workspace(self, timeout, session=False):
        self.open_workspaces += 1
        try:
            yield self
        finally:
            self.open_workspaces -= 1

    async def run(self, code, language="python"):
        self.ran.append(code)
        if isinstance(result := self.result(code), Exception):
            raise result
        return result


class Steps(list):
    """Stands in for the broker, which stores what an attempt has paid for."""

    stored = 0

    def __bool__(self):
        return True

    def record_step(self, entry, usage):
        self.append(json.loads(json.dumps(entry)))

    async def steps_stored(self):
        self.stored = len(self)

    def waiting(self, reason):
        pass


def job(solver="two-agents", **fields):
    usual = {"problem": "What is 2 + 3?", "model": "m", "prompts": {}, "sampling": Sampling()}
    limits = {"max_turns": 10, "code_timeout": 60, "call_timeout": 120}
    return SolveJob(ticket=Ticket(job="j"), solver=solver, **{**usual, **limits, **fields})


def worker(server, sandbox=None, *, solvers="", broker=None, api="chat", **options):
    """With the real local sandbox unless it is given another."""
    keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    return open_solver(
        Settings(sandbox="local", solvers=solvers),
        broker or MemoryBroker(),
        Endpoints(variables=keys, base_url=server.url, default_model="m", api=api),
        **{"open_sandbox": sandbox and sandbox.open, "patience": QUICK, **options},
    )


async def solve(
    server,
    solver="two-agents",
    sandbox=None,
    *,
    solvers="",
    steps=None,
    images=(),
    api="chat",
    **fields,
):
    """Given the same `steps` again, it goes on from them."""
    steps = Steps() if steps is None else steps
    await (broker := MemoryBroker()).images.put(images)
    fields["images"] = [image.sha256 for image in images]
    async with worker(server, sandbox, solvers=solvers, broker=broker, api=api) as (_, handle):
        with progress.listening(steps):
            outcome = await handle(job(solver, steps=list(steps), **fields))
    await broker.close()
    return type(outcome).model_validate_json(outcome.model_dump_json())


def fenced(code):
    return f"```python\n{code}\n```"
