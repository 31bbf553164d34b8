"""Whether a reply is the model's own doing, and what it says apart from its thinking."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence

from tripos.models.call import ModelCall
from tripos.models.completion import Completion
from tripos.models.faults import Cause, ServerFault
from tripos.models.providers.base import Output, Tokens
from tripos.schema import thinking
from tripos.schema.settings import Prices
from tripos.schema.usage import Usage

_ENDED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "complete")
_CALLED = ("tool_calls", "tool_call", "tool_use", "function_call")
_CUT_OFF = (
    *("length", "max_tokens", "max_output_tokens", "token_limit", "model_length"),
    *("model_context_window_exceeded", "repetition"),
)
_GOOD_ENDINGS = {
    **dict.fromkeys(_ENDED, "stop"),
    **dict.fromkeys(_CALLED, "tool_calls"),
    **dict.fromkeys(_CUT_OFF, "length"),
}
# This only chooses the message: no ending that is missing from the table above is ever scored.
_FILTERS = re.compile("content_filter|safety|recitation|sensitive|guardrail|prohibited|refusal")

NO_REASON = ServerFault(Cause.UNFINISHED, "it gave no finish reason")


def fault_in(output: Output, *, needs_reason: bool) -> ServerFault | None:
    """Why this reply may not be scored, if it may not."""
    word = (output.finish or "").lower()
    if output.refusal and word in ("", "refusal", "content_filter"):
        return None
    if word and word not in _GOOD_ENDINGS:
        kind = Cause.FILTERED if _FILTERS.search(word) else Cause.UNFINISHED
        return ServerFault(kind, f"finish reason {output.finish!r}")
    if word in _CALLED and not output.tool_calls:
        return ServerFault(
            Cause.UNFINISHED, f"finish reason {output.finish!r}, with no call of a tool"
        )
    if is_empty(output) and (not word or (output.tokens and not output.tokens.completion)):
        return ServerFault(Cause.UNFINISHED, "an empty reply, for which the model wrote no token")
    return NO_REASON if needs_reason and not word else None


def is_empty(output: Output) -> bool:
    return not (output.text or output.reasoning or output.refusal or output.tool_calls)


def may_be_lost(output: Output) -> bool:
    """An empty reply for which more than an end token was written, and not as hidden thinking."""
    tokens = output.tokens
    explained = tokens and (tokens.completion <= 2 or tokens.reasoning)
    return is_empty(output) and not explained and not is_cut_off(output)


def is_cut_off(output: Output) -> bool:
    return (output.finish or "").lower() in _CUT_OFF


class Habit:
    """Whether a model, asked in one way, begins its replies inside a thought that it has not
    opened itself. Its finished replies show that, and one that was cut off cannot."""

    def __init__(self) -> None:
        self._seen: Counter[bool] = Counter()

    def observe(self, output: Output) -> None:
        if output.reasoning or (output.text and not is_cut_off(output)):
            self._seen[bool(output.reasoning) or thinking.is_opened_by_template(output.text)] += 1

    @property
    def is_known(self) -> bool:
        return bool(self._seen)

    @property
    def opens_in_thought(self) -> bool:
        return self._seen[True] > 0 and self._seen[True] >= self._seen[False]


def complete(
    output: Output, call: ModelCall, api: str, redact: Callable[[str], str], *, opened: bool
) -> Completion:
    """For an output that has no fault."""
    finish = _GOOD_ENDINGS.get((output.finish or "").lower(), "stop")
    limit = call.body.get("max_tokens")
    if not output.finish and output.tokens and limit and output.tokens.completion >= limit:
        finish = "length"
    # Where the server has set the reasoning apart, the text is past it, cut off or not.
    cut_off = finish == "length" and not output.reasoning
    thought, said, _ = thinking.split(output.text, cut_off=cut_off, opened=opened)
    native = output.native
    if (end := _first_stop(said, call.stop)) is not None and not output.tool_calls:
        said, finish, native = said[:end], "stop", None
    if output.refusal and (not said.strip() or said == output.refusal):
        said, finish = output.refusal, "content_filter"
    elif output.tool_calls and finish == "stop":
        finish = "tool_calls"
    reasoning = "\n".join(filter(None, (output.reasoning, thought)))
    usage = priced(output.tokens, call.prices)
    usage.calls = 1
    usage.unmetered_calls = int(not (usage.prompt_tokens or usage.completion_tokens))
    usage.reasoning_only = int(finish == "stop" and bool(reasoning.strip()) and not said.strip())
    return Completion(
        content=redact(said),
        reasoning=redact(reasoning) or None,
        tool_calls=[{k: redact(v) for k, v in c.items()} for c in output.tool_calls] or None,
        finish_reason=finish,
        usage=usage,
        native=redact(json.dumps({api: native})) if native else None,
    )


def priced(tokens: Tokens | None, prices: Prices | None) -> Usage:
    if not tokens or not (tokens.prompt or tokens.completion):
        return Usage()
    cached, cost = min(tokens.cached, tokens.prompt), None
    if prices:
        for_cached = prices.input if prices.cached_input is None else prices.cached_input
        read = (tokens.prompt - cached) * prices.input + cached * for_cached
        cost = (read + tokens.completion * prices.output) / 1e6
    return Usage(
        prompt_tokens=tokens.prompt,
        cached_tokens=cached,
        completion_tokens=tokens.completion,
        reasoning_tokens=tokens.reasoning,
        cost=cost,
    )


def _first_stop(text: str, stops: Sequence[str]) -> int | None:
    """Some APIs have no stop strings, and some servers ignore them or leave them in."""
    return min((place for stop in stops if (place := text.find(stop)) >= 0), default=None)
