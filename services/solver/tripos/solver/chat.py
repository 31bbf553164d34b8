"""All that a strategy is given. The built-in strategies have nothing more."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from tripos.models import Completion
from tripos.sandbox.base import Execution, Language
from tripos.schema import thinking
from tripos.schema.image import Image
from tripos.schema.jobs import SolveJob
from tripos.schema.message import Message
from tripos.schema.usage import Usage
from tripos.solver import replies
from tripos.solver.calls import Calls
from tripos.solver.pictures import Pictures
from tripos.solver.prompting import fill
from tripos.solver.transcript import EXECUTOR, Transcript

if TYPE_CHECKING:
    from autogen_agentchat.base import ChatAgent
    from autogen_core.models import ChatCompletionClient

T = TypeVar("T")


class Chat:
    """One attempt at one problem. Whatever goes through it is recorded, counted, retried, and
    replayed after a pause. Once a call has raised, the chat is over: let the error through."""

    def __init__(
        self,
        attempt: SolveJob,
        prompts: Mapping[str, str],
        calls: Calls,
        transcript: Transcript,
        pictures: Pictures,
        notes: list[str],
    ) -> None:
        self._attempt, self._calls, self._transcript = attempt, calls, transcript
        self._pictures, self._notes = pictures, notes
        self.problem = fill(attempt.template, pictures.problem)
        """The problem, inside the run's template if it has one."""
        self.shots = [(fill(attempt.template, s.problem), s.solution) for s in attempt.shots]
        """The run's worked examples: each a question, worded as `problem` is, and its solution."""
        self.prompts = prompts
        self.session = attempt.session
        """Whether variables last from one snippet to the next."""
        self.verifier_model = attempt.verifier_model or attempt.model
        """The run's `verifier_model`, or else its own model."""
        self.best_of = attempt.best_of or 1
        """How many samples to choose among."""

    @property
    def images(self) -> list[Image]:
        """The problem's pictures, each with `data`, `media_type` and a data `url`. `ask` sends
        them for you; an agent that runs elsewhere has to be given them."""
        self._pictures.were_used = True
        return list(self._pictures.images)

    @property
    def calls_left(self) -> int:
        """A chat has one model call, and one more for each of the run's `max_turns`. Without
        `max_turns` this counts down from 11, but a call that comes after 0 is still made."""
        return self._calls.left

    @property
    def last_reply(self) -> Completion | None:
        """The latest reply, with all that an AutoGen agent leaves out of it."""
        return self._transcript.replies[-1] if self._transcript.replies else None

    def require_call(self) -> None:
        """End the chat at its turn cap now if no call is left, before work that none could use."""
        self._calls.require_turn()

    def opening(self, system: str = "") -> list[dict[str, Any]]:
        """A conversation's first messages: `system` if it is not empty, the worked examples, and
        the problem."""
        turns = [("system", system)] if system else []
        for question, solution in self.shots:
            turns += [("user", question), ("assistant", solution)]
        return [{"role": role, "content": text} for role, text in [*turns, ("user", self.problem)]]

    async def ask(
        self,
        messages: str | Sequence[Mapping[str, Any]],
        *,
        name: str = "assistant",
        model: str | None = None,
        images: bool = True,
        **fields: Any,
    ) -> Completion:
        """Call the run's model with one user message, or a list in the chat-completions form.
        `fields` join the request, under the run's own sampling. The reply has `content`,
        `reasoning`, `tool_calls` and `finish_reason`, and `as_input()` makes a message of it.

        `model` names a model that helps, such as `verifier_model`. The run's sampling is not sent
        to another model. The problem's pictures join the request unless `images` is False."""
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        return await self._ask(messages, name, fields, model=model, images=images)

    async def gather(self, *work: Awaitable[T]) -> list[T]:
        """Await calls of `ask`, or your own coroutines, side by side. Gives their results in
        order. After a crash each is replayed with its own replies, even if they ask the same."""
        return await self._calls.gather(work)

    def note(self, text: str) -> None:
        """Tell the reader of the run's summary something, once however many attempts say it."""
        self._notes.append(self._calls.redact(text))

    async def run(self, code: str, language: Language = "python") -> Execution:
        """Run `python` or `sh` code in the sandbox, for its `exit_code` and `output`."""
        execution = await self._calls.execute(code, language)
        self._transcript.add_execution(execution)
        return execution

    async def check_proof(self, text: str) -> Execution:
        """Have Lean check the proof in a reply, as the `lean` grader will. The `exit_code` is 0 if
        it counts, and otherwise the `output` has Lean's errors."""
        execution = await self._calls.check_proof(text)
        self._transcript.add_execution(execution)
        return execution

    def report(self, *executions: Execution, note: str = "") -> str:
        """How code ran, worded for the model as one message, which `note` ends."""
        return self._transcript.report(executions, note)

    async def run_blocks(self, text: str) -> str | None:
        """Run the fenced code in `text`, up to the first block that fails. Gives the report, or
        None if there is no code."""
        executions: list[Execution] = []
        for language, code in replies.read(text).blocks:
            executions.append(await self.run(code, language))
            if executions[-1].exit_code:
                break
        return self.report(*executions) if executions else None

    def record(
        self,
        content: str,
        *,
        role: str = "assistant",
        name: str | None = None,
        reasoning: str | None = None,
        cut_off: bool = False,
        prompt_tokens: int = 0,
        completion_tokens: int = 0,
        cost: float | None = None,
    ) -> None:
        """Add a message of an agent that runs elsewhere, and what it spent. `cut_off` says that it
        ended at a token limit. Without a `cost`, the tokens are priced at the run's prices."""
        is_reply, is_metered = role == "assistant", bool(prompt_tokens or completion_tokens)
        if cost is None and is_metered and (prices := self._attempt.prices):
            cost = (prompt_tokens * prices.input + completion_tokens * prices.output) / 1e6
        self._calls.usage += Usage(
            calls=is_reply,
            unmetered_calls=is_reply and not is_metered,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cost=cost,
        )
        content = self._calls.redact(content)
        if not is_reply:
            self._transcript.add(Message.of(role, content, name=name))
            return
        parts = thinking.split(content)
        thought = "\n".join(filter(None, [reasoning, parts.thinking]))
        reply = Completion(
            content=parts.answer,
            reasoning=self._calls.redact(thought) if thought or parts.answer != content else None,
            finish_reason="length" if cut_off else "stop",
        )
        self._transcript.add_reply(reply, name or role)

    @property
    def model_client(self) -> "ChatCompletionClient":
        """The run's model, for AutoGen's agents."""
        from tripos.solver.agents import ModelClient  # AutoGen takes half a second to import.

        return ModelClient(
            lambda messages, fields: self._ask(messages, "assistant", fields, relayed=True),
            lambda: self._calls.usage,
        )

    def executor(self, name: str = EXECUTOR) -> "ChatAgent":
        """An AutoGen agent that runs the code in the last message, or sends a `StopMessage` if
        there is none."""
        from tripos.solver.agents import Executor

        return Executor(self.run_blocks, name)

    async def _ask(
        self,
        messages: Sequence[Mapping[str, Any]],
        name: str,
        fields: Mapping[str, Any],
        *,
        model: str | None = None,
        images: bool = True,
        relayed: bool = False,
    ) -> Completion:
        self._calls.take_turn()
        # A copy, since the strategy may add to its list while this call is under way.
        request: Sequence[Mapping[str, Any]] = [dict(message) for message in messages]
        if images:
            request = self._pictures.added_to(request, {solution for _, solution in self.shots})
        reply = None
        try:
            reply = await self._calls.complete(self._transcript.with_native(request), fields, model)
        finally:
            self._transcript.add_request(request, reply, relayed=relayed)
        self._transcript.add_reply(reply, name, model)
        return reply
