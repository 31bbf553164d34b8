"""A grader's calls to the judge models and the sandbox, for one job."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from tripos.broker import progress
from tripos.judge.submission import Messages, NoReply
from tripos.judge.verdicts import digest, shorten
from tripos.lean import Lean
from tripos.models import ContextOverflow, ModelError, Models, ModelUnavailable
from tripos.sandbox.base import Sandbox, SandboxError
from tripos.schema.errors import TriposError
from tripos.schema.fields import Record, Text
from tripos.schema.jobs import JudgeJob
from tripos.schema.settings import Prices, Sampling
from tripos.schema.usage import Usage


class _Reply(Record):
    """A step of a judge job."""

    question: str
    """A digest of the model, its sampling and the messages."""
    content: Text
    is_cut_short: bool


class Calls:
    """Each reply is stored as it comes, so that a later try at the job does not pay for it."""

    def __init__(
        self,
        job: JudgeJob,
        judge_models: Sequence[str],
        models: Callable[[], Models],
        sandbox: Callable[[], Awaitable[Sandbox]],
        lean: Lean,
        prices: Mapping[str, Prices],
    ) -> None:
        self.judge_models, self.controls = judge_models, job.controls
        self.usage = Usage()
        """Of all the calls so far, those that failed included."""
        self.blocked: TriposError | None = None
        """A fault that no grade may rest on, even if the grader catches it."""
        self._job, self._models, self._sandbox, self._prices = job, models, sandbox, prices
        self._lean = lean
        self._sampling = job.judging.judge_sampling or Sampling()
        # Several samples at a temperature of 0 would be one opinion, paid for several times.
        if self._sampling.temperature is None and job.judging.judge_samples == 1:
            self._sampling = self._sampling.model_copy(update={"temperature": 0})
        self._stored: defaultdict[str, list[_Reply]] = defaultdict(list)
        for reply in map(_Reply.model_validate, job.steps):
            self._stored[reply.question].append(reply)

    async def ask(self, model: str, messages: Messages, schema: Mapping[str, Any] | None) -> str:
        if model not in self.judge_models:
            raise TriposError(f"{model!r} is not one of the run's judge models.")
        question = digest(json.dumps([model, self._sampling.model_dump(), messages, schema]))
        stored = self._stored[question]
        reply = stored.pop(0) if stored else await self._call(question, model, messages, schema)
        if reply.is_cut_short:
            raise NoReply(f"The judge model's reply was cut off: {shorten(reply.content)!r}")
        return reply.content

    async def sandbox(self) -> Sandbox:
        try:
            return await self._sandbox()
        except SandboxError as error:
            self.blocked = error
            raise

    async def lean(self) -> Lean:
        try:
            await self._lean.version()
        except SandboxError as error:
            self.blocked = error
            raise
        return self._lean

    async def _call(
        self, question: str, model: str, messages: Messages, schema: Mapping[str, Any] | None
    ) -> _Reply:
        form = {"name": "verdict", "strict": True, "schema": schema}
        extra = {"response_format": {"type": "json_schema", "json_schema": form}} if schema else {}
        try:
            completion = await self._models().complete(
                model,
                messages,
                sampling=self._sampling,
                timeout=self._job.call_timeout,
                prices=self._prices.get(model),
                extra=extra,
                problem=self._job.items[0].problem if len(self._job.items) == 1 else None,
                optional=list(extra),
            )
        except ModelError as error:
            self.usage += self._counted(error.usage)
            if isinstance(error, ContextOverflow):
                raise NoReply("The response is too long for the judge model's context.") from None
            if isinstance(error, ModelUnavailable):
                self.blocked = error
            raise
        usage = self._counted(completion.usage)
        self.usage += usage
        reply = _Reply(
            question=question, content=completion.content, is_cut_short=completion.is_cut_short
        )
        step: JsonValue = reply.model_dump()
        progress.record_step(step, usage)
        await progress.steps_stored()
        return reply

    def _counted(self, usage: Usage) -> Usage:
        """Unless every judge model has prices, the cost of judging is unknown."""
        return usage if self._prices else usage.model_copy(update={"cost": None})
