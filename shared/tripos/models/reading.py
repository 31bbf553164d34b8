"""Whether a reply is the model's own doing, and what it says apart from its thinking."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tripos.models import metering
from tripos.models.call import ModelCall
from tripos.models.completion import Completion
from tripos.models.faults import Cause, ServerFault, diagnose
from tripos.models.providers.base import (
    CALLED,
    CUT_OFF,
    ENDED,
    MALFORMED,
    Body,
    Output,
    Provider,
    Tokens,
)
from tripos.schema import thinking

_GOOD_ENDINGS = {
    **dict.fromkeys(ENDED, "stop"),
    **dict.fromkeys(CALLED, "tool_calls"),
    **dict.fromkeys(CUT_OFF, "length"),
}
# This only chooses the message: no ending that is missing from the table above is ever scored.
_FILTERS = re.compile("content_filter|safety|recitation|sensitive|guardrail|prohibited|refusal")

NO_REASON = ServerFault(Cause.UNFINISHED, "it gave no finish reason")


class Answered(NamedTuple):
    output: Output
    model: str
    """The server's own name for it."""


class Exchange(NamedTuple):
    """How one try went."""

    reply: Answered | ServerFault
    tokens: Tokens | None = None
    """What it is billed for. None if the model had not begun to answer."""
    began_at: float | None = None


def answer_in(
    provider: Provider, document: Any, sent: Body, headers: Mapping[str, str], body: bytearray
) -> Answered | ServerFault:
    """For a response with the status 200. `document` is `body` as JSON, if it is that."""
    with suppress(*MALFORMED):
        choice = (document.get("choices") or [{}])[0]
        if error := document.get("error") or choice.get("error"):
            return diagnose(200, headers, {"error": error})
        return Answered(provider.read(document, sent), str(document.get("model") or ""))
    return diagnose(200, headers, document, body[:2000].decode(errors="replace"))


def out_of_tokens(request: Body) -> Exchange:
    """OpenAI answers with an error when a model has thought up to its limit."""
    output = Output("", "length", None)
    limit = request.get("max_tokens") or request.get("max_completion_tokens")
    written = limit if isinstance(limit, int) else 0
    return Exchange(Answered(output, ""), metering.billed(request, output, pieces=written))


def fault_in(output: Output, *, needs_reason: bool) -> ServerFault | None:
    """Why this reply may not be scored, if it may not."""
    word = (output.finish or "").lower()
    if output.refusal and not word:
        return None
    if word and word not in _GOOD_ENDINGS:
        kind = Cause.FILTERED if _FILTERS.search(word) else Cause.UNFINISHED
        return ServerFault(kind, f"finish reason {output.finish!r}")
    if word in CALLED and not output.tool_calls:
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


def is_only_reasoning(output: Output) -> bool:
    """A reply that ended by itself, and says nothing outside its thinking."""
    if output.tool_calls or output.refusal or is_cut_off(output):
        return False
    thought, said, _ = thinking.split(output.text)
    return not said.strip() and bool((output.reasoning + thought).strip())


def is_cut_off(output: Output) -> bool:
    return (output.finish or "").lower() in CUT_OFF


def complete(output: Output, call: ModelCall, api: str, redact: Callable[[str], str]) -> Completion:
    """For an output that has no fault."""
    finish = _GOOD_ENDINGS.get((output.finish or "").lower(), "stop")
    limit = call.body.get("max_tokens")
    if not output.finish and output.tokens and limit and output.tokens.completion >= limit:
        finish = "length"
    thought, said, _ = thinking.split(output.text)
    native = output.native
    if (end := _first_stop(said, call.stop)) is not None and not output.tool_calls:
        said, finish, native = said[:end], "stop", None
    if output.refusal and (not said.strip() or said == output.refusal):
        said, finish = output.refusal, "content_filter"
    elif output.tool_calls and finish == "stop":
        finish = "tool_calls"
    reasoning = "\n".join(filter(None, (output.reasoning, thought)))
    # A cut-off reply scores only if it is past its thinking, even one that was hidden or empty.
    tokens = output.tokens
    has_thought = said != output.text or bool(tokens and 0 < tokens.reasoning < tokens.completion)
    completion = Completion(
        content=redact(said),
        reasoning=redact(reasoning) or ("" if has_thought and finish == "length" else None),
        tool_calls=[{k: redact(v) for k, v in c.items()} for c in output.tool_calls] or None,
        finish_reason=finish,
    )
    if native:
        completion.keep_native(redact(json.dumps({api: native})))
    return completion


def _first_stop(text: str, stops: Sequence[str]) -> int | None:
    """Some APIs have no stop strings, and some servers ignore them or leave them in."""
    return min((place for stop in stops if (place := text.find(stop)) >= 0), default=None)
