"""The APIs that a model can be called through. A new one is a file here and a row below."""

from typing import Literal

from tripos.models.providers.base import Provider
from tripos.models.providers.chat import ChatCompletions
from tripos.models.providers.completions import Completions
from tripos.models.providers.messages import Messages
from tripos.models.providers.responses import Responses

Api = Literal["chat", "responses", "messages", "completions"]

PROVIDERS: dict[str, Provider] = {
    "chat": ChatCompletions(),
    "responses": Responses(),
    "messages": Messages(),
    "completions": Completions(),
}
