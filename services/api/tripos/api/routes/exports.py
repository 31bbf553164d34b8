"""A run as a file. Each format is streamed."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from tripos.api.db import images
from tripos.api.pages.report import report_of, report_policy
from tripos.api.routes.attempts import AttemptQuery, chunks
from tripos.api.routes.context import Api, RunRef
from tripos.api.runs import chats, inspect_log, training
from tripos.runtime.csv_safe import cell
from tripos.schema import limits
from tripos.schema.attempts import Attempt, ExportFormat
from tripos.schema.errors import InputError
from tripos.schema.metadata import PAST_THINKING
from tripos.schema.summary import Summary

router = APIRouter(prefix="/v1/runs/{run}", tags=["attempts"])

_COLUMNS = (
    *("id", "problem_id", "repeat", "subject", "level", "status", "verdict", "extracted", "answer"),
    *("reason", "approximate", "decided_by", "machine_verdict", "loss", "ending", "error"),
    *("problem", "response"),
)
_USAGE = ("prompt_tokens", "completion_tokens", "cost", "calls", "code_errors", "seconds")
_OF_PROBLEM = {"problem", "subject", "level", "metadata"}


class Export(AttemptQuery):
    format: ExportFormat = Field(
        "jsonl",
        description="`labels`: the attempts that a person reviewed, for testing a judge. `chat`: "
        "training data, made of the correct transcripts that were not cut off, without "
        "duplicates. `problems`: a file of problems. `inspect`: a JSON log for Inspect AI.",
    )
    per_problem: int | None = Field(
        None, ge=1, le=limits.MAX_REPEAT, description="At most this many attempts of each problem."
    )


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={
        200: {"content": {"application/x-ndjson": {}, "text/csv": {}, "application/json": {}}}
    },
)
def export_run(run: RunRef, wanted: Annotated[Export, Query()], api: Api) -> StreamingResponse:
    """The attempts, one a line."""
    summary, kind = api.store.summary(run), wanted.format
    if kind == "inspect":
        return _inspect_log(summary, wanted, api)
    if wanted.only == "to_audit" and (kind in ("chat", "problems") or wanted.per_problem):
        raise InputError("An audit's sample can only be exported whole, as `jsonl` or `csv`.")
    if kind == "labels":
        wanted.only = wanted.only or "reviewed"
    if kind == "chat":
        if wanted.verdict not in (None, "correct") or not wanted.transcripts:
            raise InputError("The format `chat` holds the transcripts of correct attempts only.")
        wanted.verdict = "correct"
    whole = wanted.transcripts and kind in ("jsonl", "chat")
    attempts = api.store.iter_attempts(run, wanted, whole)
    if kind == "chat":
        attempts = training.examples(attempts)
    elif kind in ("jsonl", "csv"):
        attempts = _with_past_thinking(api, summary, attempts)
    image_url = partial(_image_url, api)
    formats: dict[str, tuple[Callable[[Iterable[Attempt]], Iterator[str]], str]] = {
        "jsonl": (json_lines, "jsonl"),
        "csv": (_csv_lines, "csv"),
        "labels": (_label_lines, "labels.jsonl"),
        "chat": (partial(_chat_lines, image_url), "chat.jsonl"),
        "problems": (partial(_problem_lines, image_url), "problems.jsonl"),
    }
    lines, suffix = formats[kind]
    return StreamingResponse(
        chunks(lines(training.at_most(wanted.per_problem, attempts))),
        media_type="text/csv" if kind == "csv" else "application/x-ndjson",
        headers=_saved_as(f"{summary.name}.{suffix}"),
    )


def _inspect_log(summary: Summary, wanted: Export, api: Api) -> StreamingResponse:
    if wanted.model_dump(exclude={"format", "transcripts"}, exclude_defaults=True):
        raise InputError(
            "A log for Inspect holds the run's score, so it is exported whole. Remove the filters."
        )
    attempts = api.store.iter_attempts(summary.id, wanted, wanted.transcripts)
    attempts = _with_past_thinking(api, summary, attempts)
    return StreamingResponse(
        chunks(inspect_log.pieces(summary, attempts, partial(_image_url, api))),
        media_type="application/json",
        headers=_saved_as(inspect_log.file_name(summary)),
    )


def _with_past_thinking(
    api: Api, summary: Summary, attempts: Iterable[Attempt]
) -> Iterator[Attempt]:
    """A cut-off reply needs it to score when its file is graded again. A recorded one has it."""
    for attempt in attempts:
        if attempt.ending == "truncated" and not summary.settings.is_recorded:
            attempt.metadata.pop(PAST_THINKING, None)
            with api.store.read() as db:
                if chats.had_thought(db, attempt.id, attempt.response or ""):
                    attempt.metadata[PAST_THINKING] = True
        yield attempt


def _image_url(api: Api, sha256: str) -> str:
    with api.store.read() as db:
        return images.load(db, [sha256])[sha256].url


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


@router.get(
    "/report", response_class=StreamingResponse, responses={200: {"content": {"text/html": {}}}}
)
def report_run(run: RunRef, api: Api) -> StreamingResponse:
    """One self-contained page."""
    return StreamingResponse(
        chunks(report_of(api.store, api.store.summary(run))),
        media_type="text/html",
        headers={"Content-Security-Policy": report_policy()},
    )


def json_lines(attempts: Iterable[Attempt]) -> Iterator[str]:
    for attempt in attempts:
        line = attempt.model_dump_json()
        # JSON allows these bare, but many readers take them for the end of a line.
        for separator in "" if line.isascii() else "\x85\u2028\u2029":
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield line + "\n"


def _csv_lines(attempts: Iterable[Attempt]) -> Iterator[str]:
    yield _csv_line([*_COLUMNS, *_USAGE, "metadata", "score", "answer_key", "images"])
    for attempt in attempts:
        values = [getattr(attempt, name) for name in _COLUMNS]
        values += [getattr(attempt.usage, name) for name in _USAGE]
        key = attempt.answer_key.model_dump(mode="json", exclude_defaults=True)
        if key.keys() == {"answer"} or key.keys() == {"solution"}:
            key = {}  # The column `answer` has it all.
        metadata, *rest = (
            json.dumps(value, ensure_ascii=False) if value else ""
            for value in (attempt.metadata, key, attempt.images)
        )
        yield _csv_line([*values, metadata, attempt.score, *rest])


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cell(v) if isinstance(v, str) else v for v in values)
    return line.getvalue()


def _label_lines(attempts: Iterable[Attempt]) -> Iterator[str]:
    for attempt in attempts:
        if attempt.review:
            row = {
                "id": f"{attempt.problem_id}#{attempt.repeat}",
                **attempt.model_dump(include={"problem", "answer", "response", "machine_verdict"}),
                "correct": attempt.review.verdict == "correct",
                "score": attempt.review.score,
                "machine_score": attempt.machine_score,
                "note": attempt.review.note,
                "metadata": attempt.metadata,
            }
            yield json.dumps(row) + "\n"


def _chat_lines(image_url: Callable[[str], str], attempts: Iterable[Attempt]) -> Iterator[str]:
    for attempt in attempts:
        about = attempt.model_dump(include={"problem_id", "metadata"})
        yield json.dumps({"messages": training.chat(attempt, image_url), **about}) + "\n"


def _problem_lines(image_url: Callable[[str], str], attempts: Iterable[Attempt]) -> Iterator[str]:
    for problem_id, of_problem in groupby(attempts, lambda attempt: attempt.problem_id):
        first = next(of_problem)
        row = first.model_dump(include=_OF_PROBLEM)
        row |= {"images": list(map(image_url, first.images))} if first.images else {}
        row |= first.answer_key.model_dump(mode="json", exclude_defaults=True)
        yield json.dumps({"id": problem_id, **row}) + "\n"
