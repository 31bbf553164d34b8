"""Making AutoGen's agents, and having them take their turns."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from autogen_agentchat.agents import AssistantAgent, BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, MultiModalMessage, StopMessage, TextMessage
from autogen_core import CancellationToken
from autogen_core.models import (
    AssistantMessage,
    ChatCompletionClient,
    LLMMessage,
    SystemMessage,
    UserMessage,
)

from tripos.schema.image import Image
from tripos.solver.agents.picture import Picture

Respond = Callable[[str], Awaitable[str | None]]


class Executor(BaseChatAgent):
    """AutoGen's `CodeExecutorAgent` skips `py` and untagged fences, leaves out the exit code of a
    success, and answers a message that has no code, which keeps a finished chat going."""

    def __init__(self, respond: Respond, name: str) -> None:
        super().__init__(name, "Runs the code blocks in the last message and reports the result.")
        self._respond = respond

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage, StopMessage)

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        text = await self._respond(messages[-1].to_text() if messages else "")
        if text is None:
            return Response(chat_message=StopMessage(content="No code to run.", source=self.name))
        return Response(chat_message=TextMessage(content=text, source=self.name))

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        """It keeps no state."""


async def converse(
    client: ChatCompletionClient, opening: Sequence[Mapping[str, str]], respond: Respond
) -> None:
    """An assistant and an executor take turns until `respond` gives None. They are driven here,
    not as a team, which costs twice the CPU and is slow to cancel."""
    assistant = AssistantAgent("assistant", client, system_message=None)
    executor, token = Executor(respond, "executor"), CancellationToken()
    for earlier in opening[:-1]:
        await assistant.model_context.add_message(_in_context(earlier))
    message: BaseChatMessage = TextMessage(content=opening[-1]["content"], source="user")
    while not isinstance(message, StopMessage):
        said = (await assistant.on_messages([message], token)).chat_message
        message = (await executor.on_messages([said], token)).chat_message


async def run_team(
    team: Any, problem: str | Sequence[str | Image], heard: Callable[[str, str | None], None]
) -> None:
    """Run a team, or one agent, on the problem. Each turn is `heard` as its speaker's name and
    its text, which is None if it only asks to stop."""
    # It would log a traceback for the turn cap, and for errors that the outcome reports anyway.
    logging.getLogger("autogen_core").setLevel(logging.CRITICAL)
    token = CancellationToken()
    task: str | BaseChatMessage
    if isinstance(problem, str):
        task = problem
    else:
        content = [part if isinstance(part, str) else Picture(part) for part in problem]
        task = MultiModalMessage(content=list(content), source="user")

    async def follow() -> None:
        async for said in team.run_stream(
            task=task, cancellation_token=token, output_task_messages=False
        ):
            if isinstance(said, BaseChatMessage):
                heard(said.source, None if isinstance(said, StopMessage) else said.to_text())

    # A cancelled team first waits for its agents, so the waiting is left to a task of its own.
    running = asyncio.create_task(follow())
    running.add_done_callback(lambda task: task.cancelled() or task.exception())
    try:
        await asyncio.shield(running)
    finally:
        token.cancel()


def _in_context(message: Mapping[str, str]) -> LLMMessage:
    role, content = message["role"], message["content"]
    if role == "system":
        return SystemMessage(content=content)
    if role == "assistant":
        return AssistantMessage(content=content, source=role)
    return UserMessage(content=content, source=role)
