"""The benchmarks, one after another: `python -m benchmarks [--labelled FILE] [--all]`.

Without --all they take about 20 minutes, and need `redis-server`. The others also need Docker,
Postgres and Lean. Each runs alone too, as `python -m benchmarks.NAME`.
"""

import argparse
import subprocess
import sys
import time


def usual(labelled: str | None) -> list[list[str]]:
    return [
        ["throughput"],
        *([["judge", labelled, "--whole-process"]] if labelled else []),
        ["streams"],
        ["large_replies"],
        ["api_limit"],
        ["sweep_table"],
        ["reading", "sampling"],
    ]


def others(problems: list[str]) -> list[list[str]]:
    return [
        ["large_replies", "--reasoning"],
        ["large_replies", "--no-stream"],
        ["large_replies", "--rounds", "2", "--no-peer"],
        ["large_replies", "--redis", "--no-peer"],
        ["api_limit", "--postgres"],
        ["reading", "grading", "refusals"],
        ["broker"],
        ["sandbox"],
        ["sessions"],
        ["lean"],
        ["scale"],
        ["pictures"],
        ["stored", *problems],
        ["suite_table"],
        ["search"],
        ["gate"],
        ["growth", *problems],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelled", help="labelled responses, for the judge's benchmark")
    parser.add_argument("--all", action="store_true", help="the other benchmarks too")
    parser.add_argument("--problems", help="with --all: real problems, in place of made-up ones")
    arguments = parser.parse_args()
    commands = usual(arguments.labelled)
    if arguments.all:
        commands += others([arguments.problems] if arguments.problems else [])
    if not arguments.labelled:
        print("The judge's benchmark is left out: it needs --labelled FILE.")
    failed = []
    for name, *flags in commands:
        title, start = " ".join([name, *flags]), time.monotonic()
        print(f"\n== {title}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags]).returncode:
            failed.append(title)
        print(f"({time.monotonic() - start:.0f} s)", flush=True)
    sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
