"""What one try cost: the server's own count of tokens, or else an estimate."""

import math
from typing import Any

from tripos.models.providers.base import Body, Output, Tokens
from tripos.schema.settings import Prices
from tripos.schema.usage import Usage

_BYTES_PER_TOKEN = 4
_TOKENS_PER_PICTURE = 1000
# As multiples of the price of input, from Anthropic's list: a write that is kept for five minutes,
# and one that is kept for an hour.
_CACHE_WRITE, _LONG_CACHE_WRITE = 1.25, 2


def billed(request: Body, output: Output | None, *, pieces: int = 0, whole: bool = True) -> Tokens:
    """`pieces` is how many events were streamed, each with a token at least. The count that comes
    with a reply that is not `whole` may date from its beginning."""
    tokens = (output and output.tokens) or Tokens(0, 0, 0, 0)
    if whole and (tokens.prompt or tokens.completion):
        return tokens
    prompt = tokens.prompt or estimate(request["messages"])
    completion = tokens.completion
    if completion <= 1:
        written = output and [output.text, output.reasoning, output.refusal, output.tool_calls]
        completion = max(completion, pieces, estimate(written))
    estimated = prompt - tokens.prompt + completion - tokens.completion
    return tokens._replace(prompt=prompt, completion=completion, estimated=estimated)


def estimate(value: Any) -> int:
    """The tokens of all the texts in a request's messages, or in a reply."""
    return math.ceil(_size(value) / _BYTES_PER_TOKEN)


def priced(tokens: Tokens, prices: Prices | None) -> Usage:
    """The usage of one call."""
    cached = min(tokens.cached, tokens.prompt)
    written = min(tokens.cache_written, tokens.prompt - cached)
    cost = None
    if prices:
        to_read = prices.input if prices.cached_input is None else prices.cached_input
        to_write = prices.input * _CACHE_WRITE if prices.cache_write is None else prices.cache_write
        for_long = min(tokens.cache_written_long, written)
        cost = (
            (tokens.prompt - cached - written) * prices.input
            + cached * to_read
            + (written - for_long) * to_write
            + for_long * to_write * _LONG_CACHE_WRITE / _CACHE_WRITE
            + tokens.completion * prices.output
        ) / 1e6
    return Usage(
        calls=1,
        prompt_tokens=tokens.prompt,
        cached_tokens=cached,
        cache_write_tokens=written,
        completion_tokens=tokens.completion,
        reasoning_tokens=tokens.reasoning,
        estimated_tokens=tokens.estimated,
        unmetered_calls=int(tokens.estimated > 0),
        cost=cost,
    )


def _size(value: Any) -> int:
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="replace"))
    if isinstance(value, dict):
        if value.get("type") == "image_url":
            return _TOKENS_PER_PICTURE * _BYTES_PER_TOKEN
        return sum(_size(part) for name, part in value.items() if name != "native")
    return sum(map(_size, value)) if isinstance(value, list) else 0
