"""One attempt's calls to the model and to the sandbox: counted, capped and never paid for twice."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, Protocol

from tripos.broker import progress
from tripos.models import Completion, ModelError, ModelUnavailable
from tripos.sandbox.base import Execution, Language, Sandbox, SandboxError, Workspace
from tripos.schema.fields import storable
from tripos.schema.jobs import SolveJob
from tripos.schema.settings import Prices, Sampling
from tripos.schema.usage import Usage
from tripos.solver.journal import Journal
from tripos.solver.prompting import plain_text

_SEEDS = 2**31
_SEED_STEP = 1_000_003
"""The seeds of a run's repeats are consecutive, and none may come up twice."""
_NOT_REBUILT = (
    "[sandbox] The session was restarted, and some earlier code failed when it was run again, so "
    "variables may be missing.\n"
)


class TurnCap(Exception):
    """The chat has had all its turns."""


class Completer(Protocol):
    """`Models`, or what stands in for it in a dry run."""

    async def complete(
        self,
        model: str,
        messages: Sequence[Mapping[str, Any]],
        *,
        sampling: Sampling,
        timeout: float,
        prices: Prices | None,
        extra: Mapping[str, Any],
        problem: str,
        first: bool,
    ) -> Completion: ...


class _Snippet(NamedTuple):
    code: str
    language: Language
    exit_code: int


class Calls:
    def __init__(
        self,
        job: SolveJob,
        models: Completer,
        sandbox: Callable[[], Awaitable[Sandbox]],
        redact: Callable[[str], str],
        *,
        base_model: bool,
    ) -> None:
        self.left = job.max_turns + 1
        self.usage = Usage()
        """What this try spent. Replayed steps were counted by the try that paid for them."""
        self.redact = redact
        self.stopped_by: Exception | None = None
        """Kept here because AutoGen hides it: a team raises `RuntimeError` in its place, and a
        tool hands it to the model as if the model's code had failed."""
        self._job, self._models, self._sandbox, self._base_model = job, models, sandbox, base_model
        self._journal = Journal(job)
        self._exits = AsyncExitStack()
        self._workspace: Workspace | None = None
        self._one_at_a_time = asyncio.Lock()
        self._replayed: list[_Snippet] = []
        self._has_reply = False
        self._working: dict[asyncio.Future[None], asyncio.Task[Any] | None] = {}

    def take_turn(self) -> None:
        if self.stopped_by or not self.left:
            self.stop(TurnCap())
        self.left -= 1

    async def complete(
        self, messages: Sequence[Mapping[str, Any]], fields: Mapping[str, Any]
    ) -> Completion:
        said = [{k: v for k, v in message.items() if k != "native"} for message in messages]
        key = self._journal.key(said, fields)
        if not (reply := self._journal.reply(key)):
            async with self._work():
                await progress.steps_stored()
                reply = await self._send(messages, fields, key.repeat)
                self._journal.add(key, reply, reply.usage)
                self.usage += reply.usage
        self._has_reply = True
        return reply

    async def execute(self, code: str, language: Language) -> Execution:
        if self.stopped_by:
            raise self.stopped_by
        key = self._journal.key(code, language)
        if execution := self._journal.execution(key):
            self._replayed.append(_Snippet(code, language, execution.exit_code))
            return execution
        async with self._work(), self._one_at_a_time:
            if self._workspace is None:
                sandbox, job = await self._sandbox(), self._job
                workspace = sandbox.workspace(job.code_timeout, session=job.session)
                self._workspace = await self._exits.enter_async_context(workspace)
            notice = await self._rebuild(self._workspace)
            execution = await self._workspace.run(code, language)
        execution = replace(execution, output=notice + storable(self.redact(execution.output)))
        usage = Usage(
            executions=1, code_errors=execution.exit_code != 0, code_timeouts=execution.timed_out
        )
        self._journal.add(key, execution, usage)
        self.usage += usage
        return execution

    def stop(self, cause: Exception) -> NoReturn:
        self._remember(cause)
        raise self.stopped_by or cause

    async def settle(self) -> None:
        """Wait for calls that were made beside the one that failed. They are paid for."""
        if self._working:
            await asyncio.wait(list(self._working))

    async def close(self) -> None:
        for task in self._working.values():
            if task:
                task.cancel()
        self._remember(TurnCap())
        await self._exits.aclose()

    async def _send(
        self, messages: Sequence[Mapping[str, Any]], fields: Mapping[str, Any], repeat: int
    ) -> Completion:
        job = self._job
        if not job.model:
            raise ModelUnavailable(
                f"No model is set, and the solver {job.solver!r} asked for one. Name it with "
                "--model (`model`), or set TRIPOS_MODEL."
            )
        if job.seed is not None:
            # A strategy that asks the same thing again wants another sample.
            fields = {**fields, "seed": (job.seed + repeat * _SEED_STEP) % _SEEDS}
        if self._base_model:
            messages = [{"role": "user", "content": plain_text(messages)}]
        try:
            return await self._models.complete(
                job.model,
                messages,
                sampling=job.sampling,
                timeout=job.call_timeout,
                prices=job.prices,
                extra=fields,
                problem=job.problem,
                first=not self._has_reply,
            )
        except ModelError as error:
            self.usage += error.usage
            raise

    async def _rebuild(self, workspace: Workspace) -> str:
        """Run the replayed snippets for their files and variables. Gives what the model must be
        told if that did not work."""
        is_whole = True
        while self._replayed:
            code, language, exit_code = self._replayed.pop(0)
            is_whole &= (await workspace.run(code, language)).exit_code in (0, exit_code)
        return "" if is_whole or not self._job.session else _NOT_REBUILT

    def _remember(self, cause: Exception) -> None:
        """A failure of ours outranks the turn cap, or it could be scored as a wrong answer."""
        if self.stopped_by is None or isinstance(self.stopped_by, TurnCap):
            self.stopped_by = cause

    @asynccontextmanager
    async def _work(self) -> AsyncIterator[None]:
        done = asyncio.get_running_loop().create_future()
        self._working[done] = asyncio.current_task()
        try:
            yield
        except (ModelError, SandboxError) as error:
            self._remember(error)
            raise
        finally:
            del self._working[done]
            done.set_result(None)
