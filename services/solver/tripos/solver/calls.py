"""One attempt's calls to the model and to the sandbox: counted, capped and never paid for twice."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

from tripos.broker import progress
from tripos.lean import Lean
from tripos.models import Completion, ModelError, ModelUnavailable, WaitsForBatch
from tripos.models.images import urls_in
from tripos.sandbox.base import Execution, Language, Sandbox, SandboxError, Workspace
from tripos.schema.errors import InputError, TriposError
from tripos.schema.fields import storable
from tripos.schema.jobs import SolveJob
from tripos.schema.lean import proof_in, statement_in
from tripos.schema.settings import Prices, Sampling
from tripos.schema.solvers import USUAL_TURNS
from tripos.schema.usage import Usage
from tripos.solver.journal import Journal, Key
from tripos.solver.prompting import plain_text

T = TypeVar("T")

MOST_CALLS = 256
"""Of a chat that has no cap on its turns, so that a solver which never stops cannot spend all."""
_SEEDS = 2**31
_SEED_STEP = 1_000_003
"""The seeds of a run's repeats are consecutive, and none may come up twice."""
_NOT_REBUILT = (
    "[sandbox] The session was restarted, and some earlier code failed when it was run again, so "
    "variables may be missing.\n"
)


class TurnCap(Exception):
    """The chat has had all its turns."""


class Endless(TriposError):
    """The chat has no cap on its turns, and did not end. Its last words are not its answer."""


class _Branch:
    """One of several lines of work that run side by side."""

    def __init__(self, *path: int) -> None:
        self.path, self.forks = path, 0


_branch: ContextVar[_Branch | None] = ContextVar("branch", default=None)


class Completer(Protocol):
    """`Models`, or what stands in for it in a dry run."""

    async def complete(
        self,
        model: str,
        messages: Sequence[Mapping[str, Any]],
        *,
        sampling: Sampling,
        timeout: float | None,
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
        lean: Lean | None = None,
    ) -> None:
        self.made = 0
        self.most = MOST_CALLS if job.max_turns is None else job.max_turns + 1
        self.usage = Usage()
        """What this try spent. Replayed steps were counted by the try that paid for them."""
        self.redact = redact
        self.stopped_by: Exception | None = None
        """Kept here because AutoGen hides it: a team raises `RuntimeError` in its place, and a
        tool hands it to the model as if the model's code had failed."""
        self._job, self._models, self._sandbox, self._base_model = job, models, sandbox, base_model
        self._lean = lean
        self._journal = Journal(job)
        self._exits = AsyncExitStack()
        self._workspace: Workspace | None = None
        self._one_at_a_time = asyncio.Lock()
        self._replayed: list[_Snippet] = []
        self._has_reply = False
        self._waiting: dict[asyncio.Task[Any] | None, WaitsForBatch] = {}
        """The tasks whose calls go in a batch. The others go on, so that theirs join it."""
        self._trunk = _Branch()
        self._working: dict[asyncio.Future[None], asyncio.Task[Any] | None] = {}

    @property
    def left(self) -> int:
        """With no cap, a strategy that spends what is left is given the usual number."""
        most = USUAL_TURNS + 1 if self._job.max_turns is None else self.most
        return max(0, most - self.made)

    def require_turn(self) -> None:
        if self.stopped_by or self.made >= self.most:
            self.run_out()

    def take_turn(self) -> None:
        self.require_turn()
        self.made += 1

    def run_out(self) -> NoReturn:
        if self.stopped_by or self._job.max_turns is not None:
            self.stop(TurnCap())
        self.stop(
            Endless(
                f"The solver {self._job.solver!r} had not finished after {MOST_CALLS} turns. Give "
                "--max-turns (`max_turns`) to allow more, or to judge a chat as it stands then."
            )
        )

    async def gather(self, work: Sequence[Awaitable[T]]) -> list[T]:
        """A step is stored under its branch, so a later try gives each branch its own replies,
        in whatever order they came."""
        parent = _branch.get() or self._trunk
        parent.forks += 1
        fork = (*parent.path, parent.forks)

        async def branch(number: int, awaitable: Awaitable[T]) -> T:
            _branch.set(_Branch(*fork, number))
            return await awaitable

        tasks = [asyncio.create_task(branch(*numbered)) for numbered in enumerate(work)]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def complete(
        self, messages: Sequence[Mapping[str, Any]], fields: Mapping[str, Any], model: str | None
    ) -> Completion:
        """`model` is None for the run's own."""
        said = [{k: v for k, v in message.items() if k != "native"} for message in messages]
        key = self._journal.key(said, fields, *filter(None, [model, _path()]))
        if waits := self._waiting.get(asyncio.current_task()):
            raise waits
        if not (reply := self._journal.reply(key)):
            async with self._work():
                await progress.steps_stored()
                reply = await self._send(messages, fields, model, key.repeat)
                usage = self._spend(reply.usage, model)
                self._journal.add(key, reply, usage)
        self._has_reply = True
        return reply

    async def execute(self, code: str, language: Language) -> Execution:
        if self.stopped_by:
            raise self.stopped_by
        key = self._journal.key(code, language, *filter(None, [_path()]))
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
        return self._keep(key, replace(execution, output=notice + execution.output))

    async def check_proof(self, text: str) -> Execution:
        if self.stopped_by:
            raise self.stopped_by
        key = self._journal.key(text, "lean", *filter(None, [_path()]))
        if execution := self._journal.execution(key):
            return execution
        if (statement := statement_in(self._job.problem)) is None:
            raise InputError("There is no proof to check: the problem has no `formal_statement`.")
        if not self._lean:
            raise SandboxError("This is a dry run.")
        started = time.monotonic()
        async with self._work():
            outcome = await self._lean.check(statement, proof_in(text, statement) or "")
        seconds = time.monotonic() - started
        failed = int(not outcome.is_proved)
        return self._keep(key, Execution(failed, outcome.message, seconds, outcome.timed_out))

    def _keep(self, key: Key, execution: Execution) -> Execution:
        execution = replace(execution, output=storable(self.redact(execution.output)))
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
        for waits in self._waiting.values():
            self._remember(waits)

    async def close(self) -> None:
        for task in self._working.values():
            if task:
                task.cancel()
        self._remember(TurnCap())
        await self._exits.aclose()

    async def _send(
        self,
        messages: Sequence[Mapping[str, Any]],
        fields: Mapping[str, Any],
        model: str | None,
        repeat: int,
    ) -> Completion:
        job = self._job
        if not (model or job.model):
            raise ModelUnavailable(
                f"No model is set, and the solver {job.solver!r} asked for one. Name it with "
                "--model (`model`), or set TRIPOS_MODEL."
            )
        if job.seed is not None:
            # A strategy that asks the same thing again wants another sample.
            offset = repeat * _SEED_STEP + (zlib.crc32(repr(_path()).encode()) if _path() else 0)
            fields = {**fields, "seed": (job.seed + offset) % _SEEDS}
        is_own = model in (None, "", job.model)
        helpers_prices = job.verifier_prices if model == job.verifier_model else None
        # A base model's request with pictures is left as it is, to be refused.
        if self._base_model and is_own and not any(urls_in(messages)):
            messages = [{"role": "user", "content": plain_text(messages)}]
        try:
            return await self._models.complete(
                model or job.model,
                messages,
                sampling=job.sampling if is_own else Sampling(),
                timeout=job.call_timeout,
                prices=job.prices if is_own else helpers_prices,
                extra=fields,
                problem=job.problem + "".join(job.images),
                # A verifier's short context is not the doing of the model that is being scored.
                first=model is not None or not self._has_reply,
            )
        except ModelError as error:
            self._spend(error.usage, model)
            raise

    def _spend(self, usage: Usage, model: str | None) -> Usage:
        if model and model != self._job.model:
            usage = usage.model_copy(update={"by_model": {model: usage}})
        self.usage += usage
        return usage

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
        except WaitsForBatch as waits:
            self._waiting[asyncio.current_task()] = waits
            raise
        except (ModelError, SandboxError) as error:
            self._remember(error)
            raise
        finally:
            del self._working[done]
            done.set_result(None)


def _path() -> tuple[int, ...]:
    return branch.path if (branch := _branch.get()) else ()
