"""The memory of many open sessions that have used SymPy, beside as many Pythons of their own.

python -m benchmarks.sessions [--sessions N]

Memory is the proportional set size plus page tables, so a shared page counts once. The `docker`
figure needs an engine on this machine, and the right to read its containers' /proc.
"""

import argparse
import asyncio
import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tripos.runtime.operator import SandboxKind
from tripos.runtime.settings import Settings
from tripos.sandbox import SandboxError, Workspace, open_sandbox
from tripos.sandbox.container import LABEL
from tripos.sandbox.engine import Engine

TARGET_MB = 3000
PEERS = 5
# SymPy comes second, so that a sandbox cannot tell from the first snippet what to share.
SNIPPETS = [
    "n = {n}",
    "from sympy import *\nx = Symbol('x')\nroots = solve(x**2 - (2*n + 1)*x + n*n + n, x)",
    "print(roots[0])",
]


def megabytes(processes: list[psutil.Process]) -> float:
    lines = (
        line
        for process in processes
        for file in ("smaps_rollup", "status")
        for line in Path(f"/proc/{process.pid}/{file}").read_text().splitlines()
    )
    return sum(int(line.split()[1]) for line in lines if line.startswith(("Pss:", "VmPTE:"))) / 1024


def sandbox_processes(backend: SandboxKind) -> list[psutil.Process]:
    firsts = psutil.Process().children()
    if backend == "docker":
        api = Engine().api
        ours = api.containers(filters={"label": f"{LABEL}={socket.gethostname()}:{os.getpid()}"})
        firsts = [psutil.Process(api.inspect_container(found)["State"]["Pid"]) for found in ours]
    return [process for first in firsts for process in (first, *first.children(recursive=True))]


async def converse(session: Workspace, n: int) -> None:
    outputs = [(await session.run(code.format(n=n))).output for code in SNIPPETS]
    if outputs != ["", "", f"{n}\n"]:
        raise SystemExit(f"Session {n} printed {outputs}.")


async def in_sessions(backend: SandboxKind, count: int) -> tuple[float, float]:
    """Megabytes with all of them open, and the seconds that their snippets took."""
    async with contextlib.AsyncExitStack() as stack:
        sandbox = await stack.enter_async_context(open_sandbox(Settings(sandbox=backend)))
        start = time.perf_counter()
        sessions = [
            await stack.enter_async_context(sandbox.workspace(60, session=True))
            for _ in range(count)
        ]
        await asyncio.gather(*map(converse, sessions, range(count)))
        seconds = time.perf_counter() - start
        return megabytes(sandbox_processes(backend)), seconds


def in_own_pythons() -> float:
    """Megabytes for each of a few that are open together."""
    with contextlib.ExitStack() as stack:
        pythons = []
        for n in range(PEERS):
            command = [sys.executable, "-uc", "\n".join([*SNIPPETS, "input()"]).format(n=n)]
            python = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            stack.enter_context(python)
            stack.callback(python.kill)
            assert python.stdout and python.stdout.readline() == b"%d\n" % n
            pythons.append(psutil.Process(python.pid))
        return megabytes(pythons) / PEERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=200)
    count = parser.parse_args().sessions
    peer = in_own_pythons()
    print(f"A Python for each: {peer:.1f} MB each, measured on {PEERS}")
    backends: tuple[SandboxKind, ...] = ("local", "docker")
    for backend in backends:
        try:
            total, seconds = asyncio.run(in_sessions(backend, count))
        except SandboxError as error:
            print(f"{backend} is left out: {error}")
            continue
        print(
            f"{backend}: {count} sessions in {total:,.0f} MB (target: 200 in {TARGET_MB:,}), "
            f"{total / count:.1f} MB each, {peer * count / total:.1f} times less; "
            f"{count * len(SNIPPETS)} snippets in {seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
