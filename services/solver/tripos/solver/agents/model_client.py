"""The run's model as an AutoGen model client.

AutoGen's own OpenAI client drops `finish_reason`, reasoning and unknown sampling settings, reads
absent usage as 0, refuses model names that it does not know, and puts a `name` on messages,
which strict servers refuse.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from typing import Any

from autogen_core import CancellationToken, FunctionCall, Image
from autogen_core.models import (
    AssistantMessage,
    ChatCompletionClient,
    CreateResult,
    FinishReasons,
    FunctionExecutionResultMessage,
    LLMMessage,
    ModelInfo,
    RequestUsage,
    SystemMessage,
)
from autogen_core.tools import Tool, ToolSchema
from pydantic import BaseModel

from tripos.models import Completion
from tripos.schema.usage import Usage

Ask = Callable[[Sequence[Mapping[str, Any]], Mapping[str, Any]], Awaitable[Completion]]

_FINISH_REASONS: dict[str | None, FinishReasons] = {
    "length": "length",
    "content_filter": "content_filter",
}


class ModelClient(ChatCompletionClient):
    def __init__(self, ask: Ask, usage: Callable[[], Usage]) -> None:
        self._ask, self._usage = ask, usage

    async def create(
        self,
        messages: Sequence[LLMMessage],
        *,
        tools: Sequence[Tool | ToolSchema] = (),
        tool_choice: Tool | str = "auto",
        json_output: bool | type[BaseModel] | None = None,
        extra_create_args: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
    ) -> CreateResult:
        fields = {**_request_fields(tools, tool_choice, json_output), **(extra_create_args or {})}
        request = [plain for message in messages for plain in _plain(message)]
        return _result(await self._ask(request, fields), bool(tools))

    async def create_stream(
        self, messages: Sequence[LLMMessage], **options: Any
    ) -> AsyncGenerator[str | CreateResult, None]:
        yield await self.create(messages, **options)

    async def close(self) -> None:
        """The connections are the worker's."""

    def total_usage(self) -> RequestUsage:
        usage = self._usage()
        return RequestUsage(usage.prompt_tokens, usage.completion_tokens)

    def actual_usage(self) -> RequestUsage:
        return self.total_usage()

    def count_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        """An estimate, at four characters to a token."""
        return sum(len(str(message.content)) for message in messages) // 4

    def remaining_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        raise NotImplementedError("The model's context length is not known; set a token limit.")

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo(
            vision=True,
            function_calling=True,
            json_output=True,
            structured_output=True,
            multiple_system_messages=True,
            family="unknown",
        )

    @property
    def capabilities(self) -> Any:
        return self.model_info


def _plain(message: LLMMessage) -> list[dict[str, Any]]:
    if isinstance(message, SystemMessage):
        return [{"role": "system", "content": message.content}]
    if isinstance(message, FunctionExecutionResultMessage):
        return [
            {"role": "tool", "tool_call_id": result.call_id, "content": result.content}
            for result in message.content
        ]
    role = "assistant" if isinstance(message, AssistantMessage) else "user"
    if isinstance(message.content, str):
        return [{"role": role, "content": message.content}]
    if not isinstance(message, AssistantMessage):
        if not any(isinstance(part, Image) for part in message.content):
            return [{"role": role, "content": "\n".join(map(str, message.content))}]
        return [{"role": role, "content": list(map(_part, message.content))}]
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.content
    ]
    return [{"role": role, "content": message.thought or "", "tool_calls": calls}]


def _part(part: str | Image) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": part.data_uri}}


def _request_fields(
    tools: Sequence[Tool | ToolSchema],
    tool_choice: Tool | str,
    json_output: bool | type[BaseModel] | None,
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if tools:
        schemas = [tool if isinstance(tool, dict) else tool.schema for tool in tools]
        fields["tools"] = [{"type": "function", "function": schema} for schema in schemas]
        if not isinstance(tool_choice, str):
            fields["tool_choice"] = {"type": "function", "function": {"name": tool_choice.name}}
        elif tool_choice != "auto":
            fields["tool_choice"] = tool_choice
    if isinstance(json_output, type):
        schema = {"name": json_output.__name__, "schema": json_output.model_json_schema()}
        fields["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif json_output:
        fields["response_format"] = {"type": "json_object"}
    return fields


def _result(reply: Completion, has_tools: bool) -> CreateResult:
    """Reasoning is withheld: `TextMentionTermination` would fire on a TERMINATE inside it."""
    usage = RequestUsage(reply.usage.prompt_tokens, reply.usage.completion_tokens)
    reason = _FINISH_REASONS.get(reply.finish_reason, "stop")
    if not (has_tools and reply.tool_calls and reason == "stop"):
        return CreateResult(content=reply.content, finish_reason=reason, usage=usage, cached=False)
    return CreateResult(
        content=[FunctionCall(**call) for call in reply.tool_calls],
        thought=reply.content or None,
        finish_reason="function_calls",
        usage=usage,
        cached=False,
    )
