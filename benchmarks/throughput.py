"""Attempts a second beside Inspect AI, and start-up time.

python -m benchmarks.throughput [--attempts N ...] [--streamed N] [--sandbox KIND]

Every attempt is a different problem, of three model calls and two executions.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.processes import program, scripted_model, timed, write_rows
from tests.support.cluster import open_cluster, sums

CONCURRENCY = 64
IN_FLIGHT, SLOW_ATTEMPTS, DELAY = 200, 2000, 2
EVENTS = 2000


class Speed(NamedTuple):
    rate: float
    cpu: float
    """Seconds in all, with those of the code that was run."""


def rate(attempts: int, correct: int, seconds: float) -> float:
    """An answer is right only if the code ran, and every third reference is wrong."""
    if correct != attempts - attempts // 3:
        raise SystemExit(f"{correct} of {attempts} were correct, so the work was not all done.")
    return attempts / seconds


def inspect_ai(attempts: int, events: int = 0) -> Speed:
    with tempfile.TemporaryDirectory() as folder, scripted_model(events=events) as url:
        problems = write_rows(Path(folder, "sums.jsonl"), sums(attempts))
        command = [sys.executable, "-m", "benchmarks.inspect_peer", problems, folder, CONCURRENCY]
        command += ["stream"] if events else []
        timing = timed(command, SCRIPTED_BASE_URL=url, SCRIPTED_API_KEY="none")
    return Speed(rate(attempts, int(timing.output), timing.seconds), timing.cpu)


def one_command(
    attempts: int, sandbox: str, concurrency: int = CONCURRENCY, delay: float = 0, events: int = 0
) -> Speed:
    """The whole process, from its start to its reports."""
    with tempfile.TemporaryDirectory() as folder, scripted_model(delay, events) as url:
        problems = write_rows(Path(folder, "sums.jsonl"), sums(attempts))
        flags = ["-m", "scripted", "--base-url", url, "--sandbox", sandbox, "--json"]
        command = [program("tripos"), "run", problems, *flags, "--concurrency", concurrency]
        timing = timed(command, Path(folder))
    correct = json.loads(timing.output)["counts"]["correct"]
    return Speed(rate(attempts, correct, timing.seconds), timing.cpu)


def through_redis(attempts: int, sandbox: str) -> tuple[float, dict[str, float]]:
    """The whole of `tripos run --server`, and each service's milliseconds of CPU an attempt."""
    with (
        tempfile.TemporaryDirectory() as folder,
        open_cluster(Path(folder), concurrency=CONCURRENCY, sandbox=sandbox) as cluster,
    ):
        cluster.deploy()
        problems = write_rows(Path(folder, "sums.jsonl"), sums(attempts))
        pids = {service.role: service.process.pid for service in cluster.services}
        pids["redis"] = cluster.redis.process.pid
        before = {name: _cpu(pid) for name, pid in pids.items()}
        server = cluster.of("api")[0].url
        timing = timed([program("tripos"), "run", problems, "--server", server, "--json"])
        costs = {name: (_cpu(pid) - before[name]) * 1000 / attempts for name, pid in pids.items()}
    return rate(attempts, json.loads(timing.output)["counts"]["correct"], timing.seconds), costs


def slow_model(sandbox: str) -> None:
    """A run of one round is taken from a long one, to give the rate without the start and end."""
    limit = IN_FLIGHT / (3 * DELAY)
    sizes = IN_FLIGHT, SLOW_ATTEMPTS
    short, long = (size / one_command(size, sandbox, IN_FLIGHT, DELAY).rate for size in sizes)
    whole, steady = SLOW_ATTEMPTS / long, (SLOW_ATTEMPTS - IN_FLIGHT) / (long - short)
    print(
        f"{IN_FLIGHT} in flight, {DELAY} s a call: {whole:.1f}/s, {whole / limit:.0%} of the "
        f"limit; {steady / limit:.0%} after the first round"
    )


def help_seconds(name: str) -> float:
    return statistics.median(timed([program(name), "--help"]).seconds for _ in range(5))


def _cpu(pid: int) -> float:
    """Of the process alone, so a solver's is without its sandboxes'."""
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, nargs="+", default=[600])
    parser.add_argument("--streamed", type=int, default=150, help="attempts with long streams")
    parser.add_argument("--sandbox", choices=["local", "docker"], default="local")
    parser.add_argument("--instant-only", action="store_true", help="leave out the other two")
    arguments = parser.parse_args()

    ours, theirs = help_seconds("tripos"), help_seconds("inspect")
    print(f"--help: {ours:.2f} s; Inspect {theirs:.2f} s; {theirs / ours:.1f}x", flush=True)
    for attempts in arguments.attempts:
        peer = inspect_ai(attempts).rate
        print(f"{attempts} attempts, instant model. Inspect: {peer:.1f}/s")
        local = one_command(attempts, arguments.sandbox).rate
        print(f"  tripos run: {local:.1f}/s, {local / peer:.1f}x")
        shared, costs = through_redis(attempts, arguments.sandbox)
        print(f"  through Redis: {shared:.1f}/s, {shared / peer:.1f}x")
        each = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
        print(f"  ms of CPU an attempt: {each}", flush=True)
    if arguments.instant_only:
        return
    events = arguments.streamed * 3 * EVENTS
    theirs = inspect_ai(arguments.streamed, EVENTS).cpu / events * 1e6
    ours = one_command(arguments.streamed, arguments.sandbox, events=EVENTS).cpu / events * 1e6
    print(
        f"{arguments.streamed} attempts, {EVENTS:,} events a reply: {ours:.1f} µs of CPU an event; "
        f"Inspect {theirs:.1f}; {theirs / ours:.1f}x",
        flush=True,
    )
    slow_model(arguments.sandbox)


if __name__ == "__main__":
    main()
