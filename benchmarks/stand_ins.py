"""A solver and a judge that cost almost nothing, for loading a real API through a real Redis.

They take the API's jobs from RQ's queues and send back what real workers do, but call no model, run
no code and grade nothing. Each result is encoded once, and they keep none of RQ's own records of a
job's progress, so Redis has less to do than under real workers.
"""

import heapq
import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import rq

from tripos.broker.redis import queues
from tripos.broker.redis.link import RESULTS, Link
from tripos.models import Completion
from tripos.schema.grade import Judgement, Verdict
from tripos.schema.jobs import (
    RULES,
    Judged,
    Progress,
    Provenance,
    Queue,
    Result,
    Solved,
    Ticket,
    solving_queue,
)
from tripos.schema.message import Message
from tripos.schema.status import WorkerInfo
from tripos.schema.usage import Usage

MODEL = "scripted"
ATTEMPT_SECONDS = 1
"""An attempt's three steps and its result are spread over this time, as if a model were writing."""
_TICK_SECONDS = 0.02
_BEAT_SECONDS = 0.25
_JUDGE_SLOTS = 16
_SOLVING = solving_queue(MODEL)


class _Due(NamedTuple):
    at: float
    job: str
    ticket: bytes
    outcome: bytes
    is_last: bool


def chat(working: str) -> Iterator[Progress | Solved]:
    """Three calls and two executions. The last reply begins with `working`."""
    messages = [Message.of("system", "Solve it with Python. " * 30), Message.of("user", "2 + 3?")]
    call = Usage(calls=1, prompt_tokens=100, completion_tokens=20)
    usage, code = Usage(), "Let me compute.\n```python\nprint(2 + 3)\n```"
    for turn, text in enumerate([code, code, rf"{working} So the answer is \boxed{{5}}."]):
        reply = Completion(content=text, finish_reason="stop", model=MODEL, seconds=1, usage=call)
        step = {"key": [f"{turn:024}", 0], "reply": reply.model_dump(mode="json")}
        usage += call + Usage(executions=text == code)
        yield Progress(first=turn, steps=[step], usage=usage)
        messages.append(reply.message("assistant"))
        if text == code:
            messages.append(Message.of("user", "Exit code: 0\nOutput:\n5", name="executor"))
    yield Solved(
        response=messages[-1].content,
        messages=messages,
        ending="answered",
        usage=usage + Usage(seconds=ATTEMPT_SECONDS),
        provenance=Provenance(prompts={"system": messages[0].content}, sandbox="local"),
    )


def _encoded(outcome: Progress | Solved | Judged) -> bytes:
    result = json.loads(queues.encode(Result(ticket=Ticket(job=""), outcome=outcome)))
    return json.dumps(result["outcome"]).encode()


class StandIns:
    def __init__(self, url: str, working: str) -> None:
        self._link = Link.to(url)
        self._chat = list(map(_encoded, chat(working)))
        self._keys = {
            queue: queues.open_queue(self._link, queues.name_of(queue)).key
            for queue in (_SOLVING, RULES)
        }
        self._verdicts: dict[int, bytes] = {}
        self._due: list[_Due] = []
        self._solving: set[str] = set()
        self._beat_at = self._allowance = 0.0
        self._begun = 0
        self._taken_at = time.monotonic()

    def turn(self, offered: int, total: int) -> None:
        """Begin `offered` attempts a second until there have been `total`, and send what is due."""
        now, slots = time.monotonic(), 2 * offered * ATTEMPT_SECONDS
        self._allowance = min(self._allowance + (now - self._taken_at) * offered, offered / 2)
        self._allowance, self._taken_at = min(self._allowance, total - self._begun), now
        for job, ticket in self._take(_SOLVING, int(self._allowance)):
            self._allowance -= 1
            self._begun += 1
            self._solving.add(job)
            for number, outcome in enumerate(self._chat, 1):
                share = number / len(self._chat)
                due = _Due(now + ATTEMPT_SECONDS * share, job, ticket, outcome, share == 1)
                heapq.heappush(self._due, due)
        for job, ticket in self._take(RULES, _JUDGE_SLOTS):
            verdicts = self._judged(len(json.loads(ticket)["attempts"]))
            heapq.heappush(self._due, _Due(now, job, ticket, verdicts, True))
        with self._link.pipeline() as pipeline:
            while self._due and self._due[0].at <= now:
                _, job, ticket, outcome, is_last = heapq.heappop(self._due)
                pipeline.xadd(
                    RESULTS, {"result": b'{"ticket":%s,"outcome":%s}' % (ticket, outcome)}
                )
                if is_last:
                    pipeline.delete(rq.job.Job.key_for(job))
                    self._solving.discard(job)
            if now - self._beat_at > _BEAT_SECONDS:
                self._beat_at = now
                self._announce(pipeline, _SOLVING, slots, list(self._solving))
                self._announce(pipeline, RULES, _JUDGE_SLOTS, [])
            pipeline.execute()

    def _take(self, queue: Queue, count: int) -> list[tuple[str, bytes]]:
        """Each job's id and ticket. Its data is fetched too, as Redis would have to send it."""
        taken = self._link.redis.lpop(self._keys[queue], count) if count else None
        jobs = [job.decode() for job in taken or ()]
        with self._link.pipeline() as pipeline:
            for job in jobs:
                pipeline.hmget(rq.job.Job.key_for(job), "description", "data")
            return [(job, row[0]) for job, row in zip(jobs, pipeline.execute(), strict=True)]

    def _judged(self, count: int) -> bytes:
        if count not in self._verdicts:
            reason = "The answer 5 was compared with the reference as an exact number."
            verdict = Verdict(verdict="correct", extracted="5", reason=reason, decided_by="rules")
            judgement = Judgement(verdict=verdict, vote="5" * 16)
            self._verdicts[count] = _encoded(Judged(judgements=[judgement] * count))
        return self._verdicts[count]

    def _announce(self, pipeline: Any, queue: Queue, slots: int, jobs: list[str]) -> None:
        info = WorkerInfo(name=queue.role, role=queue.role, slots=slots, model=queue.model)
        key = f"{rq.Worker.redis_worker_namespace_prefix}{queues.OUR_WORKERS}{queue.role}.1"
        record = {"queues": queues.name_of(queue), "state": "busy", "jobs": json.dumps(jobs)}
        pipeline.hset(key, mapping=record | {"info": info.model_dump_json()})
        pipeline.sadd(rq.Worker.redis_workers_keys, key)


def work(url: str, working: str, load: Any) -> None:
    """Until the process is ended. `load` is a shared array of the two arguments of `turn`."""
    stand_ins = StandIns(url, working)
    while True:
        stand_ins.turn(*load[:])
        time.sleep(_TICK_SECONDS)
