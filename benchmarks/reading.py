"""Peak memory and time of reading large files, and of refusing small ones that unpack to much.

python -m benchmarks.reading [sampling] [grading] [refusals] [--rows N] [--formats jsonl csv ...]

sampling  `tripos run -s 100` on each format: jsonl, json, csv or parquet
grading   `tripos grade` on every row
refusals  uploads to the API

The peer for time is a loop that only parses the same JSON Lines file.
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import httpx
import psutil

from benchmarks.processes import program

_PARTS = ("sampling", "grading", "refusals")
_PADDING = "A tank is filled by two pipes and drained by a third, each at a steady rate. " * 3
_PEER = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
_TO_PARQUET = (
    "import sys, pyarrow.json, pyarrow.parquet\n"
    "pyarrow.parquet.write_table(pyarrow.json.read_json(sys.argv[1]), sys.argv[2])"
)
_UPLOADS: dict[str, Callable[[], bytes]] = {
    "one CSV row of commas": lambda: b"," * 200 * 2**20,
    "a header, then a row of commas": lambda: b"problem,answer\nx" + b"," * 200 * 2**20,
    "a JSON list of empty lists": lambda: b"[" + b"[]," * 14 * 2**20 + b"[]]",
    "a JSON list of empty objects": lambda: b"[" + b"{}," * 14 * 2**20 + b"{}]",
    "a wide header over short rows": lambda: (
        b"problem,answer" + b"".join(b",c%d" % n for n in range(16_000)) + b"\n?" * 2**20
    ),
    "such a list under a key": lambda: b'{"data": [' + b"{}," * 14 * 2**20 + b"{}]}",
    "one row of decimals": lambda: b'[{"a": [' + b"1.5," * 14 * 2**20 + b"1]}]",
    "one long text": lambda: '{"problem": "𝑥'.encode() + b"x" * 200 * 2**20 + b'"}',
}


def rows(count: int) -> Iterator[dict[str, object]]:
    for n in range(count):
        problem = f"{_PADDING}What is {n} + 1?"
        response = rf"It is \boxed{{{n + 1}}}."
        yield {"id": f"p{n}", "problem": problem, "answer": n + 1, "response": response, "set": "a"}


def write_files(folder: Path, count: int) -> list[Path]:
    lines, listed, table, parquet = (folder / f"a.{e}" for e in ("jsonl", "json", "csv", "parquet"))
    with lines.open("w") as a, listed.open("w") as b, table.open("w", newline="") as c:
        writer = csv.writer(c)
        writer.writerow(next(rows(1)))
        for n, row in enumerate(rows(count)):
            a.write((text := json.dumps(row)) + "\n")
            b.write(("," if n else "[") + text)
            writer.writerow(row.values())
        b.write("]")
    subprocess.run([sys.executable, "-c", _TO_PARQUET, lines, parquet], check=True)
    return [lines, listed, table, parquet]


def measure(command: Sequence[object], folder: Path) -> tuple[float, float]:
    """Seconds of CPU, and peak MB."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("TRIPOS_", "OPENAI_"))}
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        said = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(said.decode()[-2000:])
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def refusals(folder: Path) -> None:
    log = folder / "serve.log"
    env = {k: v for k, v in os.environ.items() if not k.startswith(("TRIPOS_", "OPENAI_"))}
    command = [program("tripos"), "serve", "--port", "0", "--sandbox", "none"]
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, env=env, stderr=out) as api:
        try:
            while not (open_ := psutil.Process(api.pid).net_connections("tcp")):
                if api.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.2)
            url = f"http://127.0.0.1:{open_[0].laddr.port}/v1/runs/upload"
            for name, make in _UPLOADS.items():
                data = gzip.compress(make())
                reply = httpx.post(url, files={"file": ("a.gz", data)}, timeout=300)
                status = Path(f"/proc/{api.pid}/status").read_text()
                peak = int(status.partition("VmHWM:")[2].split()[0]) / 1e3
                print(
                    f"{name}, {len(data) / 1e3:.0f} KB: {reply.status_code} in "
                    f"{reply.elapsed.total_seconds():.1f} s; the API's peak so far {peak:.0f} MB"
                )
        finally:
            api.terminate()


def large_files(folder: Path, count: int, commands: list[list[str]]) -> None:
    files = write_files(folder, count)
    peer, _ = measure([sys.executable, "-c", _PEER, files[0]], folder)
    print(f"Parsing {count:,} rows, {files[0].stat().st_size / 1e6:.0f} MB: {peer:.1f} s")
    for command in commands:
        seconds, peak = measure([program("tripos"), *command], folder)
        shown = " ".join(command)
        print(f"{shown}: {peak:.0f} MB, {seconds:.1f} s, {seconds / peer:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(_PARTS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="+", default=["jsonl", "parquet"])
    arguments = parser.parse_args()
    parts = set(arguments.parts or _PARTS)
    if unknown := parts.difference(_PARTS):
        parser.error(f"there is no part named {unknown.pop()!r}")
    commands = []
    if "sampling" in parts:
        flags = ["-s", "100", "--solver", "recorded"]
        commands += [["run", f"a.{ending}", *flags] for ending in arguments.formats]
    if "grading" in parts:
        commands.append(["grade", "a.jsonl", "--judge", "exact"])
    with tempfile.TemporaryDirectory() as folder:
        if commands:
            large_files(Path(folder), arguments.rows, commands)
        if "refusals" in parts:
            refusals(Path(folder))


if __name__ == "__main__":
    main()
