"""A stand-in for OpenAI's and Anthropic's batch APIs, on loopback. No hosted service is called.

It is written after the types of the two makers' SDKs, against which its tests check what it sends,
and after the limits that their documents give. Its script is that of a `ScriptedModel`.
"""

import json
import random
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.support import scripted_apis as apis
from tests.support.scripted_model import Call, Reply, adds_up, says

EXPIRES = Reply(status=-1)
"""A request that its batch does not get to in time."""
_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


@dataclass
class Batch:
    id: str
    path: str
    requests: dict
    fields: dict = field(default_factory=dict)
    created_at: float = field(default_factory=time.time)
    results: dict = field(default_factory=dict)
    """None for a request that was cancelled."""
    polls: int = 0
    was_cancelled: bool = False
    has_ended: bool = False
    is_deleted: bool = False
    error: str | None = None


class ScriptedBatches:
    """A batch ends when it is first polled, unless `holds` is set. One that is cancelled has done
    its first `done_by_then` requests. `on_create` is called once a batch exists and before its id
    is sent, and may give a status to send in its place."""

    def __init__(self, script=adds_up):
        self.script, self.holds, self.done_by_then = script, False, 0
        self.most_requests, self.on_create = 50_000, lambda batch: None
        self.batches, self.files, self.log, self.direct = [], {}, [], []
        self._numbers, self._lock = count(1), threading.RLock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def sizes(self):
        return [len(batch.requests) for batch in self.batches]

    @property
    def leftovers(self):
        kept = (b.id for b in self.batches if b.path == "/v1/messages" and not b.is_deleted)
        return [*self.files, *kept]

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, path, headers, body):
        with self._lock:
            if method == "POST" and path in ("/v1/batches", "/v1/messages/batches"):
                batch = self._create(path, json.loads(body))
            else:
                return self._route(method, path, headers, body)
        status = self.on_create(batch)
        return (status, {"error": {"message": "lost"}}) if status else (200, self.shown(batch))

    def cancel(self, batch):
        batch.was_cancelled = not batch.has_ended

    def shown(self, batch):
        return self._anthropic(batch) if batch.path == "/v1/messages" else self._openai(batch)

    def _route(self, method, path, headers, body):
        if (method, path) == ("POST", "/v1/files"):
            return 200, self._upload(headers, body)
        if (method, path) == ("GET", "/v1/files"):
            return 200, _page([self._file(id) for id in self.files])
        if path in ("/v1/batches", "/v1/messages/batches"):
            for batch in self.batches:
                self._advance(batch)
            return 200, _page([self.shown(b) for b in self.batches if not b.is_deleted])
        if (found := re.fullmatch("/v1/files/([^/]+)(/content)?", path)) and found[1] in self.files:
            if method == "DELETE":
                del self.files[found[1]]
                return 200, {"id": found[1], "object": "file", "deleted": True}
            return 200, self.files[found[1]][1]
        if found := re.fullmatch("/v1(?:/messages)?/batches/([^/]+)(/cancel|/results)?", path):
            for batch in (b for b in self.batches if b.id == found[1] and not b.is_deleted):
                return self._of_batch(batch, found[2] or method)
        if method == "POST" and apis.api_of(path):
            self.direct.append(call := Call(path, {}, json.loads(body), 0, time.monotonic()))
            return self._reply(call)
        return 404, {"error": {"type": "not_found_error", "message": "No such thing."}}

    def _of_batch(self, batch, action):
        if action == "/cancel":
            self.cancel(batch)
        elif action == "/results":
            return 200, _lines(map(_anthropic_line, _shuffled(batch.results)))
        elif action == "DELETE":
            batch.is_deleted = batch.has_ended
            return 200 if batch.has_ended else 400, {
                "id": batch.id,
                "type": "message_batch_deleted",
            }
        else:
            batch.polls += 1
            self._advance(batch)
        return 200, self.shown(batch)

    def _upload(self, headers, body):
        head = f"Content-Type: {headers['content-type']}\r\n\r\n".encode()
        parts = BytesParser(policy=HTTP).parsebytes(head + body).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        assert form["purpose"].get_payload(decode=True) == b"batch"
        return self._file(
            self._keep(form["file"].get_filename(), form["file"].get_payload(decode=True))
        )

    def _keep(self, name, data):
        self.files[id := f"file-{next(self._numbers)}"] = name, data
        return id

    def _file(self, id):
        name, data = self.files[id]
        about = {"bytes": len(data), "created_at": int(time.time()), "status": "processed"}
        return {"id": id, "object": "file", "filename": name, "purpose": "batch", **about}

    def _create(self, path, asked):
        id = f"batch_{next(self._numbers)}"
        if path == "/v1/batches":
            rows = [json.loads(line) for line in self.files[asked["input_file_id"]][1].splitlines()]
            assert {(row["method"], row["url"]) for row in rows} == {("POST", asked["endpoint"])}
            batch = Batch(id, asked["endpoint"], {r["custom_id"]: r["body"] for r in rows}, asked)
        else:
            rows = asked["requests"]
            batch = Batch(id, "/v1/messages", {row["custom_id"]: row["params"] for row in rows})
        assert len(batch.requests) == len(rows)
        assert all(re.fullmatch(r"[\w-]{1,64}", custom_id) for custom_id in batch.requests)
        assert not any(body.get("stream") for body in batch.requests.values())
        assert len({body["model"] for body in batch.requests.values()}) == 1
        if len(rows) > self.most_requests:
            batch.error, batch.has_ended = "token_limit_exceeded", True
        self.batches.append(batch)
        return batch

    def _advance(self, batch):
        if batch.has_ended or (self.holds and not batch.was_cancelled):
            return
        for number, (id, body) in enumerate(batch.requests.items()):
            if batch.was_cancelled and number >= self.done_by_then:
                batch.results[id] = None
            else:
                self.log.append(call := Call(batch.path, {}, body, len(self.log) + 1, 0))
                batch.results[id] = self._reply(call)
        batch.has_ended = True
        for kind, is_good in (("output", True), ("error", False)) if batch.fields else ():
            its = [
                r for r in _shuffled(batch.results) if (bool(r[1]) and r[1][0] == 200) == is_good
            ]
            if its:
                batch.fields[f"{kind}_file_id"] = self._keep(kind, _lines(map(_openai_line, its)))

    def _reply(self, call):
        reply = self.script(call)
        reply = says(reply) if isinstance(reply, str) else reply
        is_completion = reply.status == 200 and apis.is_completion(reply.body)
        return reply.status, apis.document(call.api, reply.body) if is_completion else reply.body

    def _openai(self, batch):
        status = "cancelling" if batch.was_cancelled else "in_progress"
        if batch.has_ended:
            has_expired = any(result and result[0] == -1 for result in batch.results.values())
            status = (
                "cancelled" if batch.was_cancelled else "expired" if has_expired else "completed"
            )
        shown = {"id": batch.id, "object": "batch", "created_at": int(batch.created_at)}
        if batch.error:
            errors = [{"code": batch.error, "message": "Enqueued token limit reached."}]
            status, shown["errors"] = "failed", {"object": "list", "data": errors}
        return {**shown, **batch.fields, "status": status}

    def _anthropic(self, batch):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        counts["processing"] = len(batch.requests) - len(batch.results)
        for result in batch.results.items():
            counts[_anthropic_line(result)["result"]["type"]] += 1
        status = "canceling" if batch.was_cancelled else "in_progress"
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if batch.has_ended else status,
            "request_counts": counts,
            "created_at": _time(batch.created_at),
            "expires_at": _time(batch.created_at + 86400),
            "cancel_initiated_at": _time(time.time()) if batch.was_cancelled else None,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        status, reply = self.server.stand_in.answer(self.command, path, self.headers, body)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # Its client was killed.

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


def _openai_line(result):
    custom_id, reply = result
    line = {"id": "batch_req", "custom_id": custom_id, "response": None, "error": None}
    if reply and reply[0] > 0:
        return line | {"response": {"status_code": reply[0], "request_id": "r", "body": reply[1]}}
    code = "batch_expired" if reply else "batch_cancelled"
    return line | {"error": {"code": code, "message": "This request was not run."}}


def _anthropic_line(result):
    custom_id, reply = result
    if not reply or reply[0] < 0:
        outcome = {"type": "expired" if reply else "canceled"}
    elif reply[0] == 200:
        outcome = {"type": "succeeded", "message": reply[1]}
    else:
        kind = _ERROR_TYPES.get(reply[0], "api_error")
        error = {"type": kind, "message": reply[1]["error"]["message"]}
        outcome = {"type": "errored", "error": {"type": "error", "error": error}}
    return {"custom_id": custom_id, "result": outcome}


def _shuffled(results):
    return random.Random(0).sample(list(results.items()), len(results))


def _lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def _page(oldest_first):
    return {"object": "list", "data": oldest_first[::-1], "has_more": False}


def _time(at):
    return datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")
