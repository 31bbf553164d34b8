"""What one snippet costs in each sandbox, beside a bare fork, a new Python and `docker exec`.

python -m benchmarks.sandbox [--rounds N]
"""

import argparse
import asyncio
import contextlib
import shutil
import statistics
import sys
import time
from collections.abc import Awaitable, Callable

import psutil

from tripos.runtime.operator import SandboxKind
from tripos.runtime.settings import Settings
from tripos.sandbox import Sandbox, SandboxError, open_sandbox

Runner = Callable[[str], Awaitable[str]]

# Each round's numbers differ, so that no cache can help.
SNIPPETS: dict[str, Callable[[int], tuple[str, str]]] = {
    "print": lambda n: (f"print({n})", f"{n}\n"),
    "sympy": lambda n: (
        f"from sympy import *\nx = Symbol('x')\n"
        f"print(solve(x**2 - {2 * n + 1}*x + {n * n + n}, x))",
        f"[{n}, {n + 1}]\n",
    ),
}
FORK_SERVER = """
import os, sys
{imports}
for line in sys.stdin:
    if not os.fork():
        exec(eval(line))
        sys.stdout.flush()
        os._exit(0)
    os.wait()
    os.write(1, b"\\0")
"""
SLOW_EVERY = 10
"""The peers that start a Python run in only one round of so many."""


async def output_of(*command: str) -> str:
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode()


async def fork_server(stack: contextlib.AsyncExitStack, imports: str) -> Runner:
    pipe, source = asyncio.subprocess.PIPE, FORK_SERVER.format(imports=imports)
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", source, stdin=pipe, stdout=pipe
    )
    requests, replies = server.stdin, server.stdout
    assert requests and replies
    stack.push_async_callback(server.wait)
    stack.callback(requests.close)

    async def run(code: str) -> str:
        requests.write(f"{code!r}\n".encode())
        return (await replies.readuntil(b"\0"))[:-1].decode()

    return run


async def docker_exec(stack: contextlib.AsyncExitStack, image: str) -> Runner:
    started = await output_of(
        "docker", "run", "-d", "--rm", "--network=none", image, "sleep", "900"
    )
    stack.push_async_callback(output_of, "docker", "rm", "-f", started.strip())
    return lambda code: output_of("docker", "exec", started.strip(), "python", "-c", code)


def in_sandbox(sandbox: Sandbox) -> Runner:
    async def run(code: str) -> str:
        async with sandbox.workspace(60) as workspace:
            return (await workspace.run(code)).output

    return run


async def timed(run: Runner, snippet: str, number: int) -> float:
    code, expected = SNIPPETS[snippet](number)
    start = time.perf_counter()
    if (output := await run(code)) != expected:
        raise RuntimeError(f"expected {expected!r}, got {output!r}")
    return 1000 * (time.perf_counter() - start)


def cpu_ms() -> float:
    """Of this process and all below it, which leaves out containers."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return 1000 * sum(sum(process.cpu_times()[:4]) for process in family)


async def main(rounds: int) -> None:
    async with contextlib.AsyncExitStack() as stack:
        ours: dict[str, Runner] = {}
        slow: dict[str, Runner] = {"new Python": lambda code: output_of(sys.executable, "-c", code)}
        backend: SandboxKind
        for backend in ("local", "docker"):
            start = time.perf_counter()
            try:
                sandbox = await stack.enter_async_context(open_sandbox(Settings(sandbox=backend)))
            except SandboxError as error:
                print(f"{backend}: left out. {error}")
                continue
            print(f"{backend}: opened in {time.perf_counter() - start:.2f} s")
            ours[backend] = in_sandbox(sandbox)
            await timed(ours[backend], "sympy", 1)
            if backend == "docker" and shutil.which("docker"):
                slow["docker exec"] = await docker_exec(stack, sandbox.versions["image"].split()[0])
        runners = {**ours, "bare fork": await fork_server(stack, "import sympy"), **slow}

        times: dict[tuple[str, str], list[float]] = {}
        for snippet in SNIPPETS:
            for number in range(rounds):
                for name, run in runners.items():
                    if name not in slow or number % SLOW_EVERY == 0:
                        taken = await timed(run, snippet, number + 2)
                        times.setdefault((name, snippet), []).append(taken)
        median = {key: statistics.median(values) for key, values in times.items()}
        print(f"\n{'median ms':14}{'print':>8}{'sympy':>8}")
        for name in runners:
            print(f"{name:14}{median[name, 'print']:8.1f}{median[name, 'sympy']:8.1f}")

        peer = list(slow)[-1]
        for name in ours:
            print(
                f"\n{name}: print takes {median[name, 'print'] / median['bare fork', 'print']:.2f}x"
                f" a bare fork; sympy is {median[peer, 'sympy'] / median[name, 'sympy']:.0f}x"
                f" faster than {peer}"
            )
            for snippet in SNIPPETS:
                await report_load(name, ours[name], snippet, 4 * rounds)


async def report_load(name: str, run: Runner, snippet: str, count: int) -> None:
    for _ in ("to grow the pool", "to measure"):
        start, cpu = time.perf_counter(), cpu_ms()
        await asyncio.gather(*(timed(run, snippet, number + 2) for number in range(count)))
    rate, each = count / (time.perf_counter() - start), (cpu_ms() - cpu) / count
    whose = "the worker" if name == "docker" else "all"
    print(f"  {count} {snippet} at once: {rate:.0f} a second, {each:.2f} ms of CPU each in {whose}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    asyncio.run(main(parser.parse_args().rounds))
