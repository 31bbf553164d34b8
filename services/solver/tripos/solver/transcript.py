"""The record of one attempt's messages, written as things happen."""

from collections.abc import Mapping, Sequence
from typing import Any

from tripos.models import Completion
from tripos.sandbox.base import Execution
from tripos.schema.message import Message
from tripos.solver import replies
from tripos.solver.prompting import text_of

EXECUTOR = "executor"

Messages = Sequence[Mapping[str, Any]]


class Transcript:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.replies: list[Completion] = []
        self._requests: list[Messages] = []
        self._unreported: list[tuple[Execution, Message]] = []
        # A text that is passed on is the very object that was recorded, which tells it from equal
        # words said again. Each is held here, so that no other can come to have its id.
        self._said: dict[int, tuple[str, Message]] = {}
        self._unsent_reports: set[int] = set()

    def add_message(self, role: str, text: str, name: str | None = None) -> Message:
        return self._add(text, Message(role=role, content=text, name=name))

    def add_reply(self, reply: Completion, name: str) -> None:
        self.replies.append(reply)
        self._add(reply.content, reply.message(name))

    def add_request(self, messages: Messages, *, relayed: bool) -> Messages:
        """Record the messages with which a request takes its conversation further. Gives the
        request with what the provider needs back put on each earlier reply in it.

        In a team, what one agent said is `relayed` to the others, and is recorded only once."""
        earlier = self._replies_in(messages)
        start = max(earlier, default=-1) + 1
        for request in self._requests:
            if start < len(request) < len(messages) and list(messages[: len(request)]) == request:
                start = len(request)
        self._requests.append([dict(message) for message in messages])
        for message in messages[start:]:
            role, text = message["role"], text_of(message)
            if id(text) in self._unsent_reports:
                self._unsent_reports.remove(id(text))
                self._said[id(text)][1].role = role
            elif text and not (relayed and role != "tool" and id(text) in self._said):
                self.add_message(role, text, EXECUTOR if role == "tool" else None)
        return [
            {"native": earlier[at].native, **message}
            if at in earlier and earlier[at].native
            else message
            for at, message in enumerate(messages)
        ]

    def add_execution(self, execution: Execution) -> None:
        self._unreported.append((execution, self._add_report([execution], "")))

    def report(self, executions: Sequence[Execution], note: str) -> str:
        """One message, as the model will see it, in place of those of its executions."""
        merged = {id(m) for ran, m in self._unreported if any(ran is each for each in executions)}
        self._unreported = [pair for pair in self._unreported if id(pair[1]) not in merged]
        self.messages = [message for message in self.messages if id(message) not in merged]
        text = self._add_report(executions, note).content
        self._unsent_reports.add(id(text))
        return text

    def attribute(self, text: str, name: str) -> None:
        """An agent of a team said `text`, through the model or by means of its own."""
        if id(text) not in self._said:
            self.add_message("assistant", text, name)
        elif (said := self._said[id(text)][1]).name != EXECUTOR:
            said.role, said.name = "assistant", name

    def response(self, *, prefer_boxed: bool = False) -> str:
        """The model's last message that is more than a bare TERMINATE. A model that was stopped
        before it said anything has given no answer, whatever it tried earlier."""
        if self.replies and self.replies[-1].is_cut_short and not self.replies[-1].content.strip():
            return ""
        # Worked examples are the assistant's too, but they have no speaker.
        said = [m.content for m in reversed(self.messages) if m.role == "assistant" and m.name]
        boxed = (text for text in said if prefer_boxed and replies.read(text).is_boxed)
        return next(boxed, None) or next(filter(replies.says_something, said), "")

    def _add(self, text: str, message: Message) -> Message:
        self.messages.append(message)
        self._said[id(text)] = text, message
        return message

    def _add_report(self, executions: Sequence[Execution], note: str) -> Message:
        text = "\n\n".join(filter(None, [*map(_worded, executions), note]))
        seconds = round(sum(execution.seconds for execution in executions), 3)
        message = Message(role="user", name=EXECUTOR, content=text, seconds=seconds)
        return self._add(message.content, message)

    def _replies_in(self, messages: Messages) -> dict[int, Completion]:
        """This chat's replies, by their places in a request. AutoGen, and a strategy that builds
        its messages by hand, pass on only a reply's words and its calls."""
        found, left = {}, self.replies[::-1]
        for at in reversed(range(len(messages))):
            if (message := messages[at])["role"] == "assistant":
                text = text_of(message)
                calls = [call.get("id") for call in message.get("tool_calls") or ()]
                alike = [
                    reply
                    for reply in left
                    if reply.content == text and calls == [c["id"] for c in reply.tool_calls or ()]
                ]
                if alike:
                    found[at] = next((reply for reply in alike if reply.content is text), alike[0])
                    left = [reply for reply in left if reply is not found[at]]
        return found


def _worded(execution: Execution) -> str:
    output = execution.output.rstrip()
    shown = f"Output:\n{output}" if output else "No output. Use print() to see a value."
    return f"Exit code: {execution.exit_code}\n{shown}"
