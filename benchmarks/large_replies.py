"""Peak memory with 512 replies of 1 MB in flight, beside the `openai` SDK holding the same replies.

python -m benchmarks.large_replies [--reasoning] [--no-stream] [--rounds N] [--redis]

The model waits until every slot has called it, and then writes all the replies side by side. The
figure is the peak resident memory of the whole `tripos run` process, without its sandbox. Linux.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.processes import program, write_rows
from tests.support import scripted_apis
from tests.support.cluster import open_cluster
from tests.support.scripted_model import Call, Reply, ScriptedModel, says
from tripos.schema.attempts import Attempt

WRITES, GAP = 40, 0.1
"""A stream is written in so many parts, so many seconds apart."""
_events: Callable[..., list[bytes]] = scripted_apis.events
_PEER = """
import asyncio, json, sys
from openai import AsyncOpenAI

async def ask(client, number, stream):
    messages = [{"role": "user", "content": f"Say {number}."}]
    reply = await client.chat.completions.create(model="scripted", messages=messages, stream=stream)
    if not stream:
        return said(reply.choices[0].message)
    return "".join([said(chunk.choices[0].delta) async for chunk in reply])

def said(part):
    return getattr(part, "reasoning_content", "") + (part.content or "")

async def main(url, count, size, stream):
    async with AsyncOpenAI(base_url=url, api_key="none", timeout=None, max_retries=0) as client:
        replies = await asyncio.gather(*(ask(client, number, stream) for number in range(count)))
    assert all(len(reply) > size for reply in replies)

asyncio.run(main(*json.loads(sys.argv[1])))
"""


def prose(characters: int) -> str:
    """Made-up words, which compress to about a third, as a model's working does."""
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(2, 8))) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    lines = (" ".join(draw.choices(words, weights, k=16)) for _ in range(characters // 48 + 1))
    return ".\n\n".join(lines)[:characters]


@dataclass
class Workload:
    slots: int
    rounds: int
    size: int
    piece: int
    reasoning: bool
    stream: bool

    @cached_property
    def working(self) -> str:
        return prose(self.size)

    @cached_property
    def problems(self) -> list[dict[str, object]]:
        numbers = range(self.slots * self.rounds)
        return [{"problem": f"Say {number}.", "answer": str(number)} for number in numbers]

    def message(self, problem: str) -> tuple[str, str | None]:
        """The reply's content and its reasoning."""
        answer = rf"The answer is \boxed{{{re.findall('[0-9]+', problem)[-1]}}}."
        return (answer, self.working) if self.reasoning else (f"{self.working}\n\n{answer}", None)

    def script(self, call: Call) -> Reply:
        content, reasoning = self.message(call.problem)
        reply = says(content, **({"reasoning_content": reasoning} if reasoning else {}))
        if not self.stream:
            return reply
        events = _events("chat", reply.body, call.body, self.piece)
        step = len(events) // WRITES + 1
        return Reply(
            events=[b"".join(events[at : at + step]) for at in range(0, len(events), step)]
        )

    def serve(self, model: ScriptedModel) -> None:
        model.script, model.gap, model.waits_for, model.peak = self.script, GAP, self.slots, 0

    def check(self, model: ScriptedModel, attempts: Iterable[Attempt]) -> None:
        whole = sum(
            (attempt.response, attempt.messages[-1].reasoning) == self.message(attempt.problem)
            and attempt.messages[-1].content == attempt.response
            and attempt.verdict == "correct"
            for attempt in attempts
        )
        if whole != len(self.problems) or model.peak < self.slots:
            raise SystemExit(
                f"{whole} of {len(self.problems)} replies were stored whole and graded as correct, "
                f"and {model.peak} were in flight together."
            )


def peak_mb(pid: int) -> float:
    """`getrusage` would count what this process had when it started that one."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def peak_of(command: Sequence[object], folder: Path) -> float:
    env = {k: v for k, v in os.environ.items() if not k.startswith(("TRIPOS_", "OPENAI_", "OAI_"))}
    log, peak = folder / "log", 0.0
    with (
        log.open("w") as out,
        subprocess.Popen(
            list(map(str, command)), cwd=folder, env=env, stdout=out, stderr=out
        ) as it,
    ):
        while it.poll() is None:
            with suppress(IndexError):  # It has just ended.
                peak = peak_mb(it.pid)
            time.sleep(0.05)
    if it.returncode:
        raise SystemExit(f"{command[0]} ended with {it.returncode}:\n{log.read_text()[-3000:]}")
    return peak


def sdk(work: Workload, folder: Path) -> float:
    with ScriptedModel(record=False) as model:
        work.serve(model)
        given = json.dumps([model.url, work.slots, work.size, work.stream])
        return peak_of([sys.executable, "-c", _PEER, given], folder)


def one_command(work: Workload, folder: Path) -> dict[str, float]:
    with ScriptedModel(record=False) as model:
        work.serve(model)
        command = [program("tripos"), "run", write_rows(folder / "large.jsonl", work.problems)]
        command += ["-m", "scripted", "--base-url", model.url, "--sandbox", "local"]
        command += ["--concurrency", work.slots, *([] if work.stream else ["--no-stream"])]
        peak = peak_of(command, folder)
    [report] = folder.rglob("attempts.jsonl")
    with report.open("rb") as lines:
        work.check(model, map(Attempt.model_validate_json, lines))
    return {"tripos run": peak}


def through_redis(work: Workload, folder: Path) -> dict[str, float]:
    with open_cluster(folder, concurrency=work.slots, stream=work.stream) as cluster:
        work.serve(cluster.model)
        cluster.deploy()
        run = cluster.client.wait(cluster.submit(work.problems)).id
        peaks = {service.role: peak_mb(service.process.pid) for service in cluster.services}
        peaks["redis"] = peak_mb(cluster.redis.process.pid)
        work.check(cluster.model, cluster.client.attempts(run, transcripts=True))
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=512, help="in flight")
    parser.add_argument("--rounds", type=int, default=1, help="attempts for each slot")
    parser.add_argument("--size", type=int, default=1_000_000, help="characters in a reply")
    parser.add_argument("--piece", type=int, default=2000, help="characters in a stream's event")
    parser.add_argument("--reasoning", action="store_true", help="the long part is reasoning")
    parser.add_argument("--no-stream", action="store_true", help="each reply comes whole")
    parser.add_argument("--redis", action="store_true", help="each service is its own process")
    parser.add_argument("--no-peer", action="store_true")
    given = parser.parse_args()
    work = Workload(
        given.replies, given.rounds, given.size, given.piece, given.reasoning, not given.no_stream
    )
    held = work.slots * work.size / 1e6
    print(
        f"{len(work.problems)} {'streamed' if work.stream else 'unstreamed'} replies with "
        f"{work.size / 1e6:g} MB of {'reasoning' if work.reasoning else 'text'}, {work.slots} in "
        f"flight: {held:.0f} MB in all",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        peaks = (through_redis if given.redis else one_command)(work, Path(folder))
        peer = None if given.no_peer else sdk(work, Path(folder))
    if peer:
        print(f"  the bare SDK, for one round: {peer:.0f} MB")
    for name, peak in peaks.items():
        print(f"  {name}: {peak:.0f} MB" + (f", {peak / peer:.2f} of the SDK's" if peer else ""))
    print("  Every reply was stored whole, and graded as correct.")


if __name__ == "__main__":
    main()
