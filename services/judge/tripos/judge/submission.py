"""The protocol of every grader, ours and a user's: it takes a `Submission` and gives a `Grade`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from tripos.judge import rules
from tripos.schema.answer_key import AnswerKey
from tripos.schema.errors import TriposError
from tripos.schema.grade import Fault
from tripos.schema.image import as_content, place_in
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.lean import Lean
    from tripos.sandbox import Execution, Sandbox
    from tripos.schema.controls import Controls

Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Grade:
    """A score from 0 to 1, or None for undecided, and the reason for it."""

    score: float | None
    reason: str = ""
    _: KW_ONLY
    details: Mapping[str, Any] = field(default_factory=dict)
    """Any JSON that should be stored with the grade."""
    disputed: bool = False
    """Send the attempt to the review queue, although it has a score."""
    answer: str | None = None
    """The final answer that was graded."""
    vote: str | None = None
    """A key that equal answers share, for maj@k."""
    approximate: bool = False
    """Right as a rounding of the exact value."""
    fault: Fault | None = None
    """Why it has less than full marks. The default is `wrong_answer`."""
    by: str | None = None
    """The grader that decided, where one has handed the response to another."""


class NoReply(TriposError):
    """The judge model cannot give a whole reply: the question does not fit its context, or the
    reply was cut off. If a grader lets this pass, the response is `undecided`."""


class Tools(Protocol):
    """What a judge worker lends to an async grader."""

    judge_models: Sequence[str]
    controls: "Controls | None"

    async def ask(
        self, model: str, messages: Messages, schema: Mapping[str, Any] | None
    ) -> str: ...

    async def sandbox(self) -> "Sandbox": ...

    async def lean(self) -> "Lean": ...


class Submission:
    """One response, with all that is known of its problem."""

    def __init__(
        self, item: GradeItem, settings: Judging, tools: Tools | None = None, *, voting: bool = True
    ) -> None:
        self.item, self.settings, self._tools = item, settings, tools
        self.voting = voting
        """Whether `Grade.vote` will be used."""
        self.problem = item.problem or ""
        self.images = item.images
        """The problem's pictures, each with `data`, `media_type` and a data `url`."""
        self.response = item.response
        self.metadata = item.metadata
        """The row's other columns."""
        self.key: AnswerKey = item
        """The fields that a solver never sees, such as `answer`, `solution` and `rubric`."""

    @property
    def reference(self) -> str | None:
        """The reference answer, or else the worked solution."""
        return self.key.reference if self.key.reference.strip() else None

    @cached_property
    def answer(self) -> str | None:
        """The final answer that the rules find in the response."""
        item = self.item
        return rules.final_answer(
            self.response, self.problem, cut_off=item.cut_off, past_thinking=item.past_thinking
        )

    @property
    def judge_models(self) -> Sequence[str]:
        """The run's judge models, without those that failed their controls."""
        return self._tools.judge_models if self._tools else ()

    @property
    def controls(self) -> "Controls | None":
        return self._tools.controls if self._tools else None

    async def ask(
        self,
        prompt: str | Messages,
        *,
        model: str | None = None,
        schema: Mapping[str, Any] | None = None,
        images: bool = True,
    ) -> str:
        """The reply of one of `judge_models`, by default the first, without its thinking.

        The reply is stored and counts in the budget. If the server can, it keeps the reply to the
        JSON `schema`. The problem's pictures join the last message, if that is a text, unless
        `images` is False. Raises `NoReply`."""
        if not (self._tools and self.judge_models):
            raise TriposError("The grader asks a judge model, and none is set: give --judge-model.")
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        if images and self.images and isinstance(text := messages[-1]["content"], str):
            content = as_content(place_in(text, self.problem, self.images))
            messages = [*messages[:-1], {**messages[-1], "content": content}]
        return await self._tools.ask(model or self.judge_models[0], messages, schema)

    async def run(self, code: str, *, timeout: float = 60) -> "Execution":
        """Run Python in the sandbox, in a folder of its own. The result has `output`, `exit_code`
        and `timed_out`."""
        async with (await self.sandbox()).workspace(timeout) as workspace:
            return await workspace.run(code)

    async def sandbox(self) -> "Sandbox":
        """For a grader that runs several programs in one folder."""
        if not self._tools:
            raise TriposError("Only an async grader can use the sandbox.")
        return await self._tools.sandbox()

    async def lean(self) -> "Lean":
        """The worker's checker of proofs."""
        if not self._tools:
            raise TriposError("Only an async grader can use Lean.")
        return await self._tools.lean()


Result = Grade | float | None


@dataclass(frozen=True)
class Grader:
    """A grader's function, with what it needs of the problems. A bare function needs nothing."""

    grade: Callable[[Submission], Result | Awaitable[Result]]
    _: KW_ONLY
    needs: tuple[str, ...] = ()
    """Fields of the answer key, or `reference`. A problem with none of them refuses the run."""
    check: Callable[[Submission], Awaitable[str | None]] | None = None
    """Gets each problem, with an empty response, before any call is paid for. A text that it
    returns says what is wrong with the problem, and refuses the run."""
