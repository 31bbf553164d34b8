"""Decides whether a response proves a statement."""

import asyncio
from collections import OrderedDict, defaultdict
from contextlib import AsyncExitStack
from typing import NamedTuple, Self

from tripos.lean.steps import OWN_SECONDS, Result, Steps
from tripos.lean.toolchain import find_toolchain
from tripos.runtime.settings import Settings
from tripos.sandbox.backends import open_sandbox
from tripos.sandbox.base import SandboxError
from tripos.schema import lean
from tripos.schema.errors import TriposError

_KEPT_STATEMENTS = 4096
_TOO_LARGE = "The proof's term is too large: the limit is 16 MB, compressed."


class BadStatement(TriposError):
    """The problem is at fault, whatever the response. The text ends a sentence about it."""


class Outcome(NamedTuple):
    is_proved: bool
    message: str
    timed_out: bool = False


class Lean:
    """A worker's Lean. It is looked for when it is first wanted, and again if that fails."""

    def __init__(self, settings: Settings) -> None:
        self.seconds = settings.lean_timeout
        self._settings = settings.model_copy(
            update={"sandbox_memory_mb": settings.lean_memory_mb, "sandbox_requirements": None}
        )
        self._held = AsyncExitStack()
        self._opening: asyncio.Task[Steps] | None = None
        self._compiled: OrderedDict[str, asyncio.Task[Result]] = OrderedDict()
        self._together: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._trials: dict[tuple[str, ...], asyncio.Task[Result]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc: object) -> None:
        tasks = [*filter(None, [self._opening]), *self._compiled.values(), *self._trials.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._held.aclose()

    async def version(self) -> str:
        """Raises `SandboxError`, saying what to do, if Lean cannot be used here."""
        return (await self._steps()).toolchain.version

    async def check_statement(self, statement: str) -> None:
        """Raises `BadStatement`. Statements that are asked about at once share one import, which
        with Mathlib is most of the cost. One could disturb the next, so no grade rests on this."""
        steps, (imports, body) = await self._steps(), lean.split(statement)
        name = str(len(self._together[imports]))
        self._together[imports].append(body)
        if imports not in self._trials:
            self._trials[imports] = asyncio.create_task(self._try_together(steps, imports))
        result = await asyncio.shield(self._trials[imports])
        if result.lacks_library:
            raise _bad_statement(steps, result)
        if not (result.is_done or (result.is_refused and name not in result.message.split())):
            await self._terms_of(statement)

    async def prepare(self, statement: str) -> None:
        """Compile it ahead of its first proof. Raises `BadStatement`."""
        await self._terms_of(statement)

    async def check(self, statement: str, code: str) -> Outcome:
        """Raises `BadStatement`, or `SandboxError` for a fault of ours."""
        steps, terms = await self._steps(), await self._terms_of(statement)
        asked, given = lean.split(statement), lean.split(code)
        imports = list(dict.fromkeys([*asked.imports, *given.imports]))
        sources = {"statement.lean": asked.body, "response.lean": given.body}
        result = await steps.run("proof", imports, sources, self.seconds)
        # The response's code has run, so all that this step can be believed about is its failure.
        if not result.is_done:
            return Outcome(False, result.message, result.execution.timed_out)
        if not result.output:
            return Outcome(False, _TOO_LARGE)
        both = {"statement.terms.z": terms, "proof.terms.z": result.output}
        result = await steps.run("decide", imports, both, self.seconds)
        if result.is_done:
            return Outcome(True, "Lean's kernel accepts the proof.")
        if result.is_refused or result.hit_limit:
            return Outcome(False, result.message, result.execution.timed_out)
        raise SandboxError(f"Lean crashed while its kernel checked the proof: {result.message}")

    async def _steps(self) -> Steps:
        if self._opening is None or _has_failed(self._opening):
            self._opening = asyncio.create_task(self._open())
        return await asyncio.shield(self._opening)

    async def _open(self) -> Steps:
        found = await asyncio.to_thread(find_toolchain, self._settings.lean_project)
        async with AsyncExitStack() as stack:
            pool = await stack.enter_async_context(open_sandbox(self._settings, found.folders))
            await (steps := Steps(pool, found)).prepare()
            self._held.push_async_exit(stack.pop_all())
        return steps

    async def _try_together(self, steps: Steps, imports: tuple[str, ...]) -> Result:
        await asyncio.sleep(0.05)
        del self._trials[imports]
        given = {f"statements/{n}": body for n, body in enumerate(self._together.pop(imports))}
        return await steps.run("statements", imports, given, OWN_SECONDS)

    async def _terms_of(self, statement: str) -> bytes:
        """Compiled once, however many responses there are to it."""
        steps = await self._steps()
        task = self._compiled.pop(statement, None)
        if task is None or _has_failed(task) or (task.done() and not task.result().is_done):
            imports, body = lean.split(statement)
            compiling = steps.run("statement", imports, {"statement.lean": body}, OWN_SECONDS)
            task = asyncio.create_task(compiling)
        self._compiled[statement] = task
        if len(self._compiled) > _KEPT_STATEMENTS:
            self._compiled.popitem(last=False)
        if (result := await asyncio.shield(task)).is_done and result.output:
            return result.output
        raise _bad_statement(steps, result)


def _bad_statement(steps: Steps, result: Result) -> BadStatement:
    said = result.message
    if result.lacks_library:
        said += ". Set TRIPOS_LEAN_PROJECT to a built Lake project that has this library."
    return BadStatement(f"has a statement that Lean {steps.toolchain.version} cannot use: {said}")


def _has_failed(task: asyncio.Task[Steps] | asyncio.Task[Result]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)
