"""What one solver spends on holding many streams.

    python -m benchmarks.streams

The peer is the `openai` SDK's own typed stream, reading the same replies and doing nothing else.
Each side runs in a process of its own, and so does the scripted model.
"""

import argparse
import asyncio
import json
import resource
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib import import_module

from benchmarks.processes import timed

Attempt = Callable[[int], Awaitable[str]]


@asynccontextmanager
async def solver(url: str, streams: int) -> AsyncIterator[Attempt]:
    """A worker as `tripos worker solver` opens it, with its sandbox and its default strategy."""
    from tripos.broker.memory import MemoryBroker
    from tripos.models import Endpoints
    from tripos.runtime.settings import Settings
    from tripos.schema.jobs import Solved, SolveJob, Ticket
    from tripos.schema.settings import Sampling
    from tripos.solver.worker import open_solver

    settings = Settings(sandbox="local", concurrency=streams)
    async with open_solver(settings, MemoryBroker(), Endpoints(base_url=url)) as (_, handle):

        async def attempt(number: int) -> str:
            job = SolveJob(
                ticket=Ticket(job=str(number)),
                problem=f"What is {number} + 1?",
                model="scripted",
                solver="direct",
                prompts={},
                sampling=Sampling(),
                max_turns=0,
                code_timeout=60,
                call_timeout=600,
            )
            outcome = await handle(job)
            return outcome.response if isinstance(outcome, Solved) else str(outcome)

        yield attempt


@asynccontextmanager
async def sdk(url: str, streams: int) -> AsyncIterator[Attempt]:
    async with import_module("openai").AsyncOpenAI(base_url=url, api_key="none") as client:

        async def attempt(number: int) -> str:
            messages = [{"role": "user", "content": f"What is {number} + 1?"}]
            stream = await client.chat.completions.create(
                model="scripted", messages=messages, stream=True
            )
            return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

        yield attempt


SIDES = {"solver": solver, "sdk": sdk}


async def hold(side: str, url: str, streams: int) -> dict[str, float]:
    async with SIDES[side](url, streams) as attempt:
        await attempt(0)
        cpu, started = time.process_time(), time.perf_counter()
        replies = await asyncio.gather(*map(attempt, range(streams)))
        cpu, seconds = time.process_time() - cpu, time.perf_counter() - started
    for number, reply in enumerate(replies):
        if f"{{{number + 1}}}" not in reply:
            raise SystemExit(f"An attempt went wrong: {reply}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "cpu": cpu,
        "seconds": seconds,
        "mb": peak / 2 ** (20 if sys.platform == "darwin" else 10),
    }


def compare(title: str, streams: int, events: int, gap: float) -> None:
    print(f"{title}\n{'':8}events/s  cores  µs/event  peak MB")
    command = [sys.executable, "-m", "tests.support.scripted_model"]
    command += ["--events", str(events), "--gap", str(gap)]
    costs = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            for side in SIDES:
                flags = ["--streams", streams, "--side", side, url]
                run = timed([sys.executable, "-m", "benchmarks.streams", *flags])
                held, total = json.loads(run.output), streams * events
                costs[side] = held["cpu"] / total * 1e6
                print(
                    f"{side:8}{total / held['seconds']:8,.0f}  {held['cpu'] / held['seconds']:5.2f}"
                    f"  {costs[side]:8.1f}  {held['mb']:7.0f}"
                )
        finally:
            server.kill()
    print(f"The SDK's typed stream takes {costs['sdk'] / costs['solver']:.1f} times the CPU.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--rate", type=int, default=50, help="events a second in each stream")
    parser.add_argument("--seconds", type=int, default=15, help="the length of each stream")
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        print(json.dumps(asyncio.run(hold(given.side[0], given.side[1], given.streams))))
        return
    title = f"{given.streams} streams of {given.rate} events a second"
    compare(title, given.streams, given.rate * given.seconds, 1 / given.rate)
    compare(f"{given.streams} replies of 2,000 events, each sent at once", given.streams, 2000, 0)


if __name__ == "__main__":
    main()
