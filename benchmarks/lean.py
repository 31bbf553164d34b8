"""The CPU that it takes to check a small proof, beside Lean compiling the same file unchecked.

python -m benchmarks.lean [--proofs N]

It needs `lean` on the path. The sandbox is `local`, so that all its processes can be counted.
"""

import argparse
import asyncio
import resource
import subprocess

from tripos.lean import Lean
from tripos.runtime.settings import Settings

TARGET_SECONDS = 3
THEOREM = "theorem target (n : Nat) : n + {} > n := by "


def cpu_seconds() -> float:
    """Of this process and of those that have ended."""
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(used.ru_utime + used.ru_stime for used in map(resource.getrusage, kinds))


async def checked(theorems: list[str]) -> float:
    before = cpu_seconds()
    async with Lean(Settings(sandbox="local")) as lean:
        await lean.version()
        for theorem in theorems:
            outcome = await lean.check(f"{theorem}sorry", f"{theorem}omega")
            assert outcome.is_proved, outcome.message
    return cpu_seconds() - before


def compiled(theorems: list[str]) -> float:
    before = cpu_seconds()
    for theorem in theorems:
        subprocess.run(["lean", "--stdin"], input=f"{theorem}omega", text=True, check=True)
    return cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proofs", type=int, default=5)
    count = parser.parse_args().proofs
    theorems = [THEOREM.format(n + 1) for n in range(count)]
    asyncio.run(checked([]))  # The first start with each version of Lean compiles the checker.
    start = asyncio.run(checked([]))
    first = (asyncio.run(checked(theorems)) - start) / count
    # Of these, only the first compiles the statement.
    further = (asyncio.run(checked(theorems[:1] * (count + 1))) - start - first) / count
    plain = compiled(theorems) / count
    print(f"Seconds of CPU. The target for a proof is at most {TARGET_SECONDS}.")
    print(f"{'Lean alone, with no check':<34}{plain:5.2f}")
    for label, seconds in (("The first proof of a statement", first), ("A further one", further)):
        print(f"{label:<34}{seconds:5.2f}  {seconds / plain:.1f} times Lean alone")
    print(f"{'Starting a worker':<34}{start:5.2f}")


if __name__ == "__main__":
    main()
