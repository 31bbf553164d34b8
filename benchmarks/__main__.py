"""The benchmarks, one after another: `python -m benchmarks [--labelled FILE] [--problems FILE]`.

Each also runs alone, as `python -m benchmarks.NAME`. Those that need Redis need `redis-server`,
and `lean` needs Lean.
"""

import argparse
import subprocess
import sys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelled", help="labelled responses, for the judge's benchmark")
    parser.add_argument("--problems", help="real problems, in place of made-up ones")
    arguments = parser.parse_args()
    problems = [arguments.problems] if arguments.problems else []
    commands = [
        ["throughput"],
        ["streams"],
        ["broker"],
        ["sandbox"],
        ["sessions"],
        ["lean"],
        ["scale"],
        ["pictures"],
        ["reading"],
        ["stored", *problems],
        ["suite_table"],
        ["sweep_table"],
        ["search"],
        ["gate"],
        ["growth", *problems],
    ]
    if arguments.labelled:
        commands.append(["judge", arguments.labelled, "--whole-process"])
    else:
        print("The judge's benchmark is left out: it needs --labelled FILE.")
    failed = []
    for name, *flags in commands:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *flags]).returncode:
            failed.append(name)
    sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
