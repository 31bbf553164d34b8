"""The client's methods for runs."""

import itertools
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import quote, unquote

import httpx
from pydantic import BaseModel, ValidationError

from tripos.client import streams
from tripos.client.bodies import body_of
from tripos.client.calls import BaseClient
from tripos.client.transport import Backoff
from tripos.runtime.terminal import warn
from tripos.schema.analysis import ProblemFilter, ProblemPage, ProblemRow
from tripos.schema.attempts import Attempt, AttemptFilter, ExportFormat, Verdicts
from tripos.schema.comparison import Comparison, PairBy
from tripos.schema.errors import InputError
from tripos.schema.grade import Verdict
from tripos.schema.limits import MAX_PAGE
from tripos.schema.offers import OfferedModels
from tripos.schema.problem import GradeItem
from tripos.schema.requests import AuditRequest, GradeRequest, ReviewRequest, RunRequest
from tripos.schema.settings import Budget, Judging
from tripos.schema.status import Dataset, Status
from tripos.schema.summary import Summary

R = TypeVar("R", bound=BaseModel)

# Small enough that one request ends well within the timeout, also when a model judges each item.
_GRADE_BATCH = 250
_GRADE_BATCH_WITH_MODEL = 16


class Submission(NamedTuple):
    summary: Summary
    outcome: str
    """`created`, `resumed`, `extended` or `rejudged`."""
    changes: str = ""
    """How the request differs from the stored run that it starts from."""


class RunCalls(BaseClient):
    """`run` is always a run's id or name."""

    def submit(
        self, request: RunRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Submission:
        """Start a run. However often the request has to be sent, it makes one run."""
        response = self._transport.send(
            "POST",
            "/v1/runs",
            body=body_of(checked(RunRequest, request)),
            headers={"Idempotency-Key": idempotency_key or uuid.uuid4().hex},
        )
        outcome = response.headers.get("Tripos-Submission", "created")
        changes = unquote(response.headers.get("Tripos-Changes", ""))
        return Submission(self._read(Summary, response.content), outcome, changes)

    def runs(self, *, tags: Iterable[str] = ()) -> list[Summary]:
        """Every run, or those with the `tags`, as in `step=200` or `step`. Newest first."""
        return self._get(list[Summary], "/v1/runs", tag=list(tags))

    def summary(self, run: str) -> Summary:
        return self._get(Summary, run_path(run))

    def events(self, run: str) -> Iterator[Summary]:
        """The summary as it changes, across lost connections, until the run is at rest."""
        backoff = Backoff(self._transport.patience)
        while True:
            cause: Exception | str = "it keeps closing the event stream"
            try:
                for event in streams.events(self._chunks(run_path(run, "events"))):
                    if event.event == "summary":
                        summary = self._read(Summary, event.data)
                        yield summary
                        if summary.status != "running" and not summary.in_flight:
                            return
                        backoff = Backoff(self._transport.patience)
            except httpx.TransportError as error:
                cause = error
            if not backoff.pause():
                raise self._transport.unreachable(cause)

    def wait(self, run: str) -> Summary:
        """The summary, once the run is finished, paused or cancelled and nothing is in flight."""
        return deque(self.events(run), maxlen=1)[0]

    def pause(self, run: str) -> Summary:
        """Send no more work. The chats in flight finish."""
        return self._post(Summary, run_path(run, "pause"))

    def resume(self, run: str, budget: Budget | None = None) -> Summary:
        return self._post(Summary, run_path(run, "resume"), budget)

    def cancel(self, run: str) -> Summary:
        return self._post(Summary, run_path(run, "cancel"))

    def retry(self, run: str, *, only_failed: bool = False) -> Summary:
        """Try the failed attempts again, and resume. With `only_failed`, a run that was paused or
        cancelled does no other attempts, and stops again."""
        path = run_path(run, "retry") + ("?only_failed=true" if only_failed else "")
        return self._post(Summary, path, repeatable=False)

    def rejudge(self, run: str, judging: Judging | None = None) -> Summary:
        """Judge the stored responses afresh. The earlier verdicts are kept."""
        return self._post(Summary, run_path(run, "rejudge"), judging, repeatable=False)

    def delete(self, run: str) -> None:
        self._transport.send("DELETE", run_path(run), repeatable=False)

    def attempts(
        self, run: str, where: AttemptFilter | None = None, *, transcripts: bool = False
    ) -> Iterator[Attempt]:
        """The attempts that match, one at a time. `transcripts` fills in their messages."""
        for line in streams.lines(self.export(run, where, transcripts=transcripts)):
            yield self._read(Attempt, line)

    def export(
        self,
        run: str,
        where: AttemptFilter | None = None,
        *,
        format: ExportFormat = "jsonl",
        transcripts: bool = True,
        per_problem: int | None = None,
    ) -> Iterator[bytes]:
        """A file of attempts, in pieces. `labels` is the reviewed ones, as a labelled file,
        `chat` the correct, distinct and uncut transcripts, `problems` a problem file, and `inspect`
        a log for Inspect AI."""
        params = where.model_dump(exclude_none=True) if where else {}
        if per_problem is not None:
            params["per_problem"] = per_problem
        return self._download(
            run_path(run, "export"), **params, format=format, transcripts=transcripts
        )

    def report(self, run: str) -> Iterator[bytes]:
        """One self-contained HTML page, in pieces."""
        return self._download(run_path(run, "report"))

    def review(
        self,
        run: str,
        attempt: int,
        verdict: Literal["correct", "incorrect"] | float | None,
        note: str = "",
        *,
        same_answer: bool = False,
    ) -> Attempt:
        """Override the judge's verdict on the attempt with this `id`, or undo that with None.
        A number from 0 to 1 gives partial credit.
        With `same_answer`, the decision is for every attempt at the problem with this answer."""
        path = run_path(run, f"attempts/{attempt}/review")
        if verdict is None:
            review = same_answer and self._get(Attempt, run_path(run, f"attempts/{attempt}")).review
            params = {"decision": review.decision} if review and review.decision else {}
            return self._read(Attempt, self._transport.send("DELETE", path, params=params).content)
        given = "verdict" if isinstance(verdict, str) else "score"
        fields = {given: verdict, "note": note, "same_answer": same_answer}
        body = checked(ReviewRequest, fields).model_dump_json(exclude_defaults=True)
        return self._read(Attempt, self._transport.send("PUT", path, body=body).content)

    def audit(self, run: str, size: int = 200, seed: int = 0) -> Summary:
        """Draw a random sample of the judged attempts, to review blind."""
        request = checked(AuditRequest, {"size": size, "seed": seed})
        return self._post(Summary, run_path(run, "audit"), request)

    def problems(self, run: str, where: ProblemFilter | None = None) -> Iterator[ProblemRow]:
        """Each problem's pass rate and distinct answers, and whether its reference is suspect."""
        params = where.model_dump(exclude_none=True) if where else {}
        for offset in itertools.count(0, MAX_PAGE):
            paging = {"offset": str(offset), "limit": str(MAX_PAGE)}
            page = self._get(ProblemPage, run_path(run, "problems"), **params, **paging)
            yield from page.problems
            if offset + MAX_PAGE >= page.total:
                return

    def compare(
        self,
        a: str,
        b: str,
        *,
        suite: str | None = None,
        pair_by: PairBy = "text",
        max_drop: float | None = None,
    ) -> Comparison:
        """B minus A, paired on the problems that they share. With a `suite`, they are its rows."""
        how = {"suite": suite, "pair_by": pair_by, "max_drop": max_drop}
        given: dict[str, Any] = {name: value for name, value in how.items() if value is not None}
        return self._get(Comparison, "/v1/compare", a=a, b=b, **given)

    def grade(
        self, items: Iterable[GradeItem | Mapping[str, Any]], judging: Judging | None = None
    ) -> list[Verdict]:
        """A verdict for each item, in order, without making a run."""
        judging = judging or Judging()
        valid = [checked(GradeItem, item) for item in items]
        is_slow = judging.may_call_model or not judging.grader.final_answers
        size = _GRADE_BATCH_WITH_MODEL if is_slow else _GRADE_BATCH
        chosen = judging.model_dump(exclude_unset=True)
        verdicts: list[Verdict] = []
        warnings: dict[str, None] = {}
        for start in range(0, len(valid), size):
            request = GradeRequest(items=valid[start : start + size], **chosen)
            graded = self._post(Verdicts, "/v1/grade", request)
            verdicts += graded.verdicts
            warnings |= dict.fromkeys(graded.warnings)
        for text in warnings:
            warn(text)
        return verdicts

    def status(self) -> Status:
        """The workers, and how many jobs wait for them."""
        return self._get(Status, "/v1/status")

    def models(self) -> OfferedModels:
        """The models that the live workers offer."""
        return self._get(OfferedModels, "/v1/models")

    def datasets(self) -> list[Dataset]:
        return self._get(list[Dataset], "/v1/datasets")


def run_path(run: str, action: str = "") -> str:
    if not run or run.startswith(".") or "/" in run:
        raise InputError(f"{run!r} is not a run's name or id.")
    return f"/v1/runs/{quote(run, safe='')}/{action}".removesuffix("/")


def checked(kind: type[R], given: R | Mapping[str, Any]) -> R:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or kind.__name__
        raise InputError(f"{where}: {first['msg']}") from None
