"""Our queues and jobs as RQ holds them. All is JSON."""

import base64
import logging
from typing import Any
from urllib.parse import quote, unquote

import rq
from pydantic import ValidationError
from rq.queue import EnqueueData
from rq.serializers import JSONSerializer

from tripos.broker.redis.link import Link
from tripos.schema.blobs import unpack
from tripos.schema.jobs import (
    RULES,
    Failed,
    Job,
    JudgeJob,
    Progress,
    Queue,
    Result,
    Role,
    Solved,
    Ticket,
)

log = logging.getLogger(__name__)

FUNCTIONS: dict[Role, str] = {
    "solver": "tripos.solver.job.solve",
    "judge": "tripos.judge.job.judge",
}
GENERAL = "default"
"""RQ's default queue takes any job, but only while nobody but a stock worker there would do it."""
OUR_WORKERS = "tripos."
"""How the names of the RQ workers inside a Tripos worker begin."""

_WITHOUT_MODEL = {Queue("solver"): "tripos-solve", RULES: "tripos-rules"}
_PREFIXES: dict[Role, str] = {"solver": "tripos-solve-", "judge": "tripos-judge-"}
_FAILURE_SECONDS = 86400
_OLDEST_REDIS = (6, 2, 0)


def name_of(queue: Queue) -> str:
    if queue.model is None:
        return _WITHOUT_MODEL[queue]
    # RQ separates the names of queues with commas, and `rq info` with spaces.
    return _PREFIXES[queue.role] + quote(queue.model, safe="/:@")


def queue_of(name: str) -> Queue | None:
    for role, prefix in _PREFIXES.items():
        if name.startswith(prefix):
            return Queue(role, unquote(name.removeprefix(prefix)))
    return next((queue for queue, known in _WITHOUT_MODEL.items() if known == name), None)


def open_queue(link: Link, name: str) -> rq.Queue:
    queue = rq.Queue(name, link.redis, serializer=JSONSerializer)
    queue.redis_server_version = _OLDEST_REDIS  # Otherwise RQ asks, with `INFO`.
    return queue


def name_in(key: bytes) -> str:
    return key.decode(errors="replace").removeprefix(rq.Queue.redis_queue_namespace_prefix)


def as_rq_job(job: Job, mark: str, *, at_front: bool) -> EnqueueData:
    """`mark` names the Redis process, so that a job that comes back in a snapshot is known."""
    return rq.Queue.prepare_data(
        FUNCTIONS[job.role],
        args=(_argument(job),),
        job_id=job.ticket.job,
        # Kept readable, so that a job can be answered without being opened.
        description=job.ticket.model_dump_json(exclude_defaults=True),
        meta={"mark": mark, "queue": name_of(job.queue)},
        timeout=-1,
        result_ttl=0,
        failure_ttl=_FAILURE_SECONDS,
        at_front=at_front,
    )


def _argument(job: Job) -> dict[str, Any]:
    """RQ compresses each job, and for long responses in plain that was half of the API's work."""
    fields = job.model_dump(mode="json")
    for place, blob in job.packed.items() if isinstance(job, JudgeJob) else ():
        fields["items"][place]["response"] = {"packed": base64.b64encode(blob).decode()}
    return fields


def fields_of(record: rq.job.Job) -> Any:
    """Those of our job, with its responses unpacked."""
    fields = record.args[0]
    for item in fields.get("items", ()):
        if isinstance(response := item["response"], dict):
            item["response"] = unpack(base64.b64decode(response["packed"]))
    return fields


def ticket_of(record: rq.job.Job) -> Ticket | None:
    ticket = ticket_in(record.description)
    if ticket is None:
        log.error("a job that is not Tripos's is dropped", extra={"job": record.id})
    return ticket


def ticket_in(description: str | bytes | None) -> Ticket | None:
    try:
        return Ticket.model_validate_json(description or "")
    except ValidationError:
        return None


def encode(result: Result) -> str:
    try:
        if isinstance(result.outcome, Solved | Progress):
            result = Result(ticket=result.ticket, outcome=result.outcome.packed())
        return result.model_dump_json()
    except ValueError as error:
        failed = Failed(error=f"The result cannot be written as JSON: {error}")
        return Result(ticket=result.ticket, outcome=failed).model_dump_json()
