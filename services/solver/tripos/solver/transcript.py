"""The record of one attempt: one list, to which messages are added as things happen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tripos.models import Completion
from tripos.sandbox.base import Execution
from tripos.schema.message import Message
from tripos.solver import replies
from tripos.solver.pictures import Pictures
from tripos.solver.prompting import text_of

EXECUTOR = "executor"

Messages = Sequence[Mapping[str, Any]]


class _Words(NamedTuple):
    """What is left of a message after AutoGen, or a strategy that builds it by hand."""

    role: str
    text: str
    calls: list[str]


class Transcript:
    """A strategy sends its whole conversation with each call, and only what is new is added."""

    def __init__(self, pictures: Pictures) -> None:
        self.messages: list[Message] = []
        self.replies: list[Completion] = []
        """Those of the run's model, without those of a model that the solver chose."""
        self._pictures = pictures
        self._exchanges: list[tuple[list[_Words], Completion]] = []
        self._outputs: list[tuple[Execution | None, Message]] = []
        """How code ran. It is added once the next request shows how the model is told of it."""
        self._untold: Counter[str] = Counter()
        """Outputs that were added before any request held them."""
        self._unheard: list[Message] = []
        """What a team has yet to name the speaker of."""

    def add(self, message: Message) -> None:
        self.add_outputs()
        self.messages.append(message)

    def add_reply(self, reply: Completion, name: str, model: str | None = None) -> None:
        message = reply.message(name)
        message.model = model
        self.add(message)
        self._unheard.append(message)
        if model is None:
            self.replies.append(reply)

    def add_request(self, request: Messages, reply: Completion | None, *, relayed: bool) -> None:
        """In a team, what one agent said is `relayed` to the others, and is recorded only once."""
        words = list(map(_words, request))
        said = {message.content for message in self.messages} if relayed else set()
        for at in range(self._first_new(words), len(words)):
            role, text, _ = words[at]
            if output := self._take_output(text):
                self.messages.append(output.model_copy(update={"role": role}))
            elif self._untold[text]:
                self._untold[text] -= 1
            elif role == "tool" or text not in said:
                parts = self._pictures.parts(request[at].get("content"))
                if parts:
                    name = EXECUTOR if role == "tool" else None
                    self.add(Message(role=role, parts=parts, name=name))
        if reply:
            self._exchanges.append((words, reply))

    def add_execution(self, execution: Execution) -> None:
        self._outputs.append((execution, _report([execution], "")))

    def add_outputs(self) -> None:
        self.messages += (message for _, message in self._outputs)
        self._untold.update(message.content for _, message in self._outputs)
        self._outputs = []

    def report(self, executions: Sequence[Execution], note: str) -> str:
        """One message, as the model will see it, in place of those of its executions."""
        message = _report(executions, note)
        self._outputs = [pair for pair in self._outputs if pair[0] not in executions]
        self._outputs.append((None, message))
        self._unheard.append(message)
        return message.content

    def attribute(self, text: str, name: str) -> None:
        """An agent of a team said `text`, through the model or by means of its own."""
        for at, message in enumerate(self._unheard):
            if message.content == text:
                del self._unheard[at]
                if message.role == "assistant":
                    message.name = name
                return
        self.add(Message.of("assistant", text, name=name))

    def with_native(self, request: Messages) -> Messages:
        """The request, with what the provider needs back put on each earlier reply in it."""
        if not any(reply.native for _, reply in self._exchanges):
            return request
        earlier = self._replies_in(list(map(_words, request)))
        return [
            {"native": earlier[at].whole_native, **message}
            if at in earlier and earlier[at].native
            else message
            for at, message in enumerate(request)
        ]

    def response(self, *, prefer_boxed: bool = False) -> str:
        """The model's last message that is more than a bare TERMINATE. A model that was stopped
        before it said anything has given no answer, whatever it tried earlier."""
        if self.replies and self.replies[-1].is_cut_short and not self.replies[-1].content.strip():
            return ""
        # Worked examples are the assistant's too, but they have no speaker.
        spoken = [m for m in reversed(self.messages) if m.role == "assistant" and m.name]
        said = [m.content for m in [m for m in spoken if not m.model] or spoken]
        boxed = (text for text in said if prefer_boxed and replies.read(text).is_boxed)
        return next(boxed, None) or next(filter(replies.says_something, said), "")

    def finish_reason(self, response: str) -> str | None:
        """How the reply that gave this response ended. It need not be the last: a solver may choose
        the best of several, or word an answer of its own from those that finished."""
        sources = [
            message
            for message in reversed(self.messages)
            if message.finish_reason and message.content.strip()
            if response.rstrip().endswith(message.content.strip())
        ]
        if sources:
            return max(sources, key=lambda message: len(message.content)).finish_reason
        if response.strip() and not all(reply.is_cut_short for reply in self.replies):
            return None
        return self.replies[-1].finish_reason if self.replies else None

    def _take_output(self, text: str) -> Message | None:
        """The outputs before it were never sent, and keep their places."""
        for at, (_, message) in enumerate(self._outputs):
            if message.content == text:
                self._outputs, later = self._outputs[:at], self._outputs[at + 1 :]
                self.add_outputs()
                self._outputs = later
                return message
        return None

    def _first_new(self, words: list[_Words]) -> int:
        """Where a request goes beyond the earlier requests and replies that it begins with."""
        starts = [at + 1 for at in self._replies_in(words)]
        for earlier, _ in self._exchanges:
            if len(earlier) < len(words) and words[: len(earlier)] == earlier:
                starts.append(len(earlier))
        return max(starts, default=0)

    def _replies_in(self, words: list[_Words]) -> dict[int, Completion]:
        """This chat's replies, by their places in a request. Equal ones are matched in order."""
        places = [at for at, each in enumerate(words) if each.role == "assistant"]
        found: dict[int, Completion] = {}
        for _, reply in reversed(self._exchanges):
            own = _words(reply.as_input())
            alike = [at for at in places if at not in found and words[at] == own]
            if alike:
                found[alike[-1]] = reply
        return found


def _words(message: Mapping[str, Any]) -> _Words:
    calls = [call.get("id") for call in message.get("tool_calls") or ()]
    return _Words(message["role"], text_of(message), calls)


def _report(executions: Sequence[Execution], note: str) -> Message:
    text = "\n\n".join(filter(None, [*map(_worded, executions), note]))
    seconds = round(sum(execution.seconds for execution in executions), 3)
    return Message.of("user", text, name=EXECUTOR, seconds=seconds)


def _worded(execution: Execution) -> str:
    output = execution.output.rstrip()
    shown = f"Output:\n{output}" if output else "No output. Use print() to see a value."
    return f"Exit code: {execution.exit_code}\n{shown}"
