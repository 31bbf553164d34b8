"""Run real model-written programs in each sandbox and under plain Python, and compare outputs.

python -m benchmarks.sandbox_programs FILE [--model NAME] [--timeout SECONDS]

FILE is JSON Lines with `id`, `model` and a `response` whose first Python block defines
`solution()`. The plain runs are not confined, so use only programs that you trust.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path

from tripos.runtime.operator import SandboxKind
from tripos.runtime.settings import Settings
from tripos.sandbox import SandboxError, open_sandbox
from tripos.sandbox.guest.output import OutputBuffer
from tripos.sandbox.guest.protocol import TIMED_OUT
from tripos.sandbox.instance import ENVIRONMENT

Outcome = tuple[int, str]
"""The exit code and the output, with only the last line of a traceback."""

AT_ONCE = os.cpu_count() or 1


def read_programs(path: Path, model: str) -> dict[str, str]:
    programs = {}
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        if row["model"] == model:
            block = re.search(r"```python\n(.*?)(```|\Z)", row["response"], re.DOTALL)
            code = block[1] if block else row["response"]
            programs[row["id"]] = code + ("\nprint(solution())\n" if "def solution" in code else "")
    return programs


def outcome(exit_code: int, output: str) -> Outcome:
    if exit_code == TIMED_OUT:
        return exit_code, ""
    # Addresses differ between any two runs, and paths and stack frames between machines.
    output = re.sub(r"/[\w./-]+/(?=\w+\.py)|(?<= at )0x\w+", "", output)
    before, traceback, frames = output.partition("Traceback (most recent call last):")
    return exit_code, before + frames.splitlines()[-1] if traceback else output


def plain_python(code: str, timeout: float) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "snippet.py").write_text(code, "utf-8")
        try:
            done = subprocess.run(
                [sys.executable, "snippet.py"],
                cwd=folder,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            return outcome(TIMED_OUT, "")
    capped = OutputBuffer()
    capped.add(done.stdout)
    return outcome(done.returncode, capped.text())


async def run_all(
    name: str, programs: dict[str, str], run: Callable[[str], Awaitable[Outcome]]
) -> dict[str, Outcome]:
    turns, seconds = asyncio.Semaphore(AT_ONCE), []

    async def timed(code: str) -> Outcome:
        async with turns:
            start = time.perf_counter()
            result = await run(code)
            seconds.append(time.perf_counter() - start)
            return result

    start = time.perf_counter()
    results = await asyncio.gather(*map(timed, programs.values()))
    kinds = Counter({0: "ran", TIMED_OUT: "timed out"}.get(code, "raised") for code, _ in results)
    print(
        f"{name}: {dict(kinds)} in {time.perf_counter() - start:.0f} s, {AT_ONCE} at once;"
        f" median {1000 * sorted(seconds)[len(seconds) // 2]:.0f} ms",
        flush=True,
    )
    return dict(zip(programs, results, strict=True))


async def in_sandbox(
    backend: SandboxKind, programs: dict[str, str], timeout: float
) -> dict[str, Outcome]:
    async def run(code: str) -> Outcome:
        async with sandbox.workspace(timeout) as workspace:
            execution = await workspace.run(code)
        return outcome(execution.exit_code, execution.output)

    async with open_sandbox(Settings(sandbox=backend)) as sandbox:
        return await run_all(backend, programs, run)


async def main(programs: dict[str, str], timeout: float) -> None:
    expected = await run_all(
        "plain Python", programs, lambda code: asyncio.to_thread(plain_python, code, timeout)
    )
    backend: SandboxKind
    for backend in ("local", "docker"):
        try:
            found = await in_sandbox(backend, programs, timeout)
        except SandboxError as error:
            print(f"{backend}: left out. {error}")
            continue
        different = [key for key in programs if found[key] != expected[key]]
        print(f"  {len(programs) - len(different)} of {len(programs)} agree with plain Python")
        for key in different:
            print(f"  {key}: {expected[key]!r:.100} became {found[key]!r:.100}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="pal-prompt")
    parser.add_argument("--timeout", type=float, default=10)
    arguments = parser.parse_args()
    asyncio.run(main(read_programs(arguments.file, arguments.model), arguments.timeout))
