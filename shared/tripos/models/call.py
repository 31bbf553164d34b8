"""One call to a model, from what was asked for to the body that is sent."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tripos.models import images
from tripos.models.addresses import Endpoint
from tripos.models.errors import ModelUnavailable
from tripos.models.providers import PROVIDERS
from tripos.models.providers.base import Body
from tripos.schema.settings import Prices, Sampling
from tripos.schema.usage import Usage

Messages = Sequence[Mapping[str, Any]]
Check = Callable[[float], Awaitable[str | None]]
"""Is told when a reply began. Gives the weights that wrote it, or raises if it may not be kept."""
_VARYING = ("messages", "seed", "stop")


class RequestPreview(NamedTuple):
    path: str
    """Below the base URL."""
    body: Body


@dataclass
class ModelCall:
    body: Body
    """In the form of chat completions, with every default filled in."""
    notes: list[str] = field(default_factory=list)
    stop: Sequence[str] = ()
    has_own_limit: bool = True
    """Whether `max_tokens` is the user's, and not a default."""
    timeout: float | None = None
    prices: Prices | None = None
    problem: str = ""
    first: bool = False
    optional: Sequence[str] = ()
    check: Check | None = None
    left_out: set[str] = field(default_factory=set)
    """The parts that its latest try did without."""
    usage: Usage = field(default_factory=Usage)
    """Of all its tries so far, and of the probes that it led to."""
    draws: int = 0
    """How many replies the model has begun for it."""
    is_slow_to_try: bool = False
    """Each of its tries waits for a batch."""
    lowered: int = 0
    """How often its `max_tokens` has been lowered."""
    first_numbers: set[int] = field(default_factory=set)
    """Those in the first refusal that led to that."""

    @cached_property
    def settings(self) -> str:
        """The same for all the calls that one run makes in one way."""
        fields = [item for item in self.body.items() if item[0] not in _VARYING]
        return json.dumps([fields, self.has_images])

    @cached_property
    def has_images(self) -> bool:
        return any(images.urls_in(self.body["messages"]))

    @property
    def turn(self) -> int:
        return sum(message["role"] == "assistant" for message in self.body["messages"])


def new_call(
    endpoint: Endpoint,
    messages: Messages,
    sampling: Sampling | None,
    extra: Mapping[str, Any] | None,
) -> ModelCall:
    provider, asked = PROVIDERS[endpoint.api], dict(extra or {})
    if sampling:
        asked |= sampling.model_dump(exclude_none=True, include=set(Sampling.model_fields))
        asked |= asked.pop("extra_body", {})
    if asked.get("tools") and "tools" in provider.lacks:
        raise ModelUnavailable(
            f"The {endpoint.api} API cannot offer a model tools: choose another solver or API."
        )
    has_images = any(images.urls_in(messages))
    if has_images and endpoint.api == "completions":
        raise ModelUnavailable(f"The completions API has no place for pictures. {images.REFUSED}")
    stop = asked.get("stop") or []
    stops = [text for text in (stop if isinstance(stop, list) else [stop]) if isinstance(text, str)]
    defaults = {**provider.defaults, **endpoint.defaults}
    notes = [
        f"The {endpoint.api} API has no `{name}`, so none was sent."
        for name in sorted(provider.lacks & asked.keys() - {"stop"})
    ]
    if "max_tokens" in defaults and "max_tokens" not in asked:
        notes.append(f"max_tokens defaulted to {defaults['max_tokens']}.")
    if has_images and (fitted := images.acceptable(messages, endpoint.api)) is not messages:
        messages = fitted
        notes.append(images.CONVERTED)
    body: Body = {
        "model": endpoint.model,
        "messages": [_revived(m, endpoint.api) for m in messages],
    }
    if endpoint.stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    body |= {
        name: value for name, value in (defaults | asked).items() if name not in provider.lacks
    }
    return ModelCall(body, notes, list(filter(None, stops)), has_own_limit="max_tokens" in asked)


def preview(
    endpoint: Endpoint,
    messages: Messages,
    *,
    sampling: Sampling | None = None,
    extra: Mapping[str, Any] | None = None,
) -> RequestPreview:
    """What `Models.complete` sends, until the server refuses a part of it. Nothing is called."""
    provider = PROVIDERS[endpoint.api]
    return RequestPreview(
        provider.path, provider.write(new_call(endpoint, messages, sampling, extra).body)
    )


def _revived(message: Mapping[str, Any], api: str) -> Body:
    """A run that was paused may go on through another API, to which `native` means nothing."""
    native = json.loads(message["native"]).get(api) if message.get("native") else None
    plain = {name: value for name, value in message.items() if name != "native"}
    return plain | ({"native": native} if native else {})
