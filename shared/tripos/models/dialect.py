"""Fitting a request to what one model accepts, learnt from its refusals."""

import re
from collections.abc import Set

from tripos.models import metering
from tripos.models.call import ModelCall
from tripos.models.faults import Cause, ServerFault
from tripos.models.providers.base import Body, text_of

NATIVE = "native"
"""Among the parts that can be left out: what earlier replies brought besides their text."""

_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|only the default|deprecated|may only be|only 1 is"
    r"|not (allowed|permitted|implemented|available)|unrecognized|unknown (param|field|name)"
)
_NO_SYSTEM_ROLE = re.compile(
    r"system role (is )?not supported|does not support 'system'|developer instruction is not"
)
# A refusal of one of these costs a note. Of any other setting, it pauses the run.
_DISPENSABLE = ("temperature", "top_p", "seed", "stop")
_NAMED_PARTS = {
    "stream_options": re.compile(r"stream_options|include_usage"),
    "stream": re.compile(r"\bstream(ing|ed)?\b"),
    "include": re.compile(r"encrypted.content|\binclude\b"),
}
_NOTES = {
    "stream": "The server refused to stream, so replies came whole.",
    NATIVE: "The server refused its own earlier reasoning, so only the replies' text went back.",
}
_LIMITS = ("max_tokens", "max_completion_tokens")
_SMALLEST_LIMIT = 16
_NUMBER = re.compile(r"\b\d{1,3}(?:,\d{3})+\b|\b\d{1,9}\b")


class Dialect:
    """`max_tokens` is tried first: OpenAI's reasoning models refuse it and say so, whereas Ollama
    does not know `max_completion_tokens` and would silently set no limit."""

    def __init__(self, api: str) -> None:
        self.left_out: set[str] = set()
        """Parts of a request that change nothing of what is asked, and that this server refuses."""
        self._may_rename = api == "chat"
        self._needs_limit = api in ("messages", "completions")
        self._renames_max_tokens = False
        self._lacks_system_role = False
        self._refused: set[tuple[str, str]] = set()

    def fit(self, call: ModelCall, trying: Set[str] = frozenset()) -> tuple[Body, list[str]]:
        """The body to send, and notes on how its meaning differs. The parts in `trying` are left
        out if they are usually sent, and the other way round."""
        left_out = parts_of(call) & (self.left_out ^ trying)
        if "stream" in left_out:
            left_out.add("stream_options")
        body = {name: value for name, value in call.body.items() if name not in left_out}
        notes = [note for part, note in _NOTES.items() if part in left_out]
        if NATIVE in left_out:
            body["messages"] = [{**message, NATIVE: None} for message in body["messages"]]
        if self._renames_max_tokens and "max_tokens" in body:
            body.setdefault("max_completion_tokens", body.pop("max_tokens"))
        for name in _DISPENSABLE:
            if name in body and (setting := _setting(name, body)) in self._refused:
                del body[name]
                if name != "stop":  # The reply is cut there all the same.
                    notes.append(f"The model refused {setting[1]}, so its own default was used.")
        if self._lacks_system_role and _has_system_prompt(body):
            system, first, *rest = body["messages"]
            opening = f"{text_of(system['content'])}\n\n"
            joined: str | list[Body]
            if isinstance(first["content"], list):
                joined = [{"type": "text", "text": opening}, *first["content"]]
            else:
                joined = opening + text_of(first["content"])
            body["messages"] = [{**first, "content": joined}, *rest]
            notes.append("The model has no system role, so that prompt opened the first message.")
        return body, notes

    def learn(self, call: ModelCall, sent: Body, fault: ServerFault) -> bool:
        """Whether the next request will differ from the one that was `sent`."""
        if self._makes_room(call, fault):
            return True
        words = fault.detail.lower()
        unsupported = _UNSUPPORTED.search(words)
        if may_be_refusal(fault) and unsupported:
            for part, pattern in _NAMED_PARTS.items():
                if part in sent and pattern.search(words):
                    self.left_out.add(part)
                    return True
        if fault.kind is not Cause.REJECTED:
            return False
        if _has_system_prompt(sent) and _NO_SYSTEM_ROLE.search(words):
            self._lacks_system_role = True
            return True
        if self._may_rename and "max_tokens" in sent and "max_tokens" in words:
            self._renames_max_tokens |= bool(unsupported or "instead" in words)
            return self._renames_max_tokens
        named = (name for name in _DISPENSABLE if name in sent and re.search(rf"\b{name}\b", words))
        if unsupported and (refused := {_setting(name, sent) for name in named}):
            self._refused |= refused
            return True
        return False

    def _makes_room(self, call: ModelCall, fault: ServerFault) -> bool:
        """Many servers refuse a prompt that fits if `max_tokens` more would not. The limit is then
        lowered and not removed, since a server's own default may be small."""
        name = next((name for name in _LIMITS if isinstance(call.body.get(name), int)), None)
        too_high = fault.kind is Cause.REJECTED and "max_tokens" in fault.detail
        if not name or not (fault.kind is Cause.OVERFLOW or (too_high and not call.has_own_limit)):
            return False
        if call.body[name] > _SMALLEST_LIMIT:
            call.body[name] = _lower(call.body[name], call, fault)
            call.lowered += 1
        elif not self._needs_limit:
            del call.body[name]  # No limit fits, so it may be having one that is refused.
        else:
            return False
        note = "Some replies had room for fewer tokens than max_tokens."
        call.notes += [] if note in call.notes else [note]
        return True


def parts_of(call: ModelCall) -> set[str]:
    has_native = any(message.get(NATIVE) for message in call.body["messages"])
    return {*call.body.keys() & {*_NAMED_PARTS, *call.optional}, *([NATIVE] if has_native else [])}


def may_be_refusal(fault: ServerFault) -> bool:
    """Some servers answer a request that they do not understand with 500 or 501."""
    return fault.kind is Cause.REJECTED or fault.status in (500, 501)


def _lower(limit: int, call: ModelCall, fault: ServerFault) -> int:
    """The next limit to try. A refusal costs nothing, so the steps are small.

    However a server words its refusal, the room that is left is usually one of the numbers in it,
    or the difference of two. Those that are too high are refused in their turn, so the first to be
    accepted is the room itself. Steps of the prompt's size, which double, fill the gaps."""
    words = fault.detail.partition(": ")[2]
    numbers = {int(n.replace(",", "")) for n in _NUMBER.findall(words)[:12]}
    # vLLM stops counting at "at least" one token too many, which would lead down one at a time.
    ceiling = limit - (2 if call.lowered else 1)
    # Nor may the limit that was sent, or a total that includes it, lead down in small steps.
    call.first_numbers = call.first_numbers or numbers
    totals = {limit + n for n in (0, *numbers)} - call.first_numbers
    rooms = (room for a in numbers - totals for b in (0, *numbers) if (room := a - b) <= ceiling)
    step = max(_SMALLEST_LIMIT, metering.estimate(call.body["messages"])) << min(call.lowered, 30)
    most = limit * 3 // 4 if call.is_slow_to_try and call.lowered > 1 else limit // 4
    return max(limit - min(step, most), *rooms, _SMALLEST_LIMIT)


def _setting(name: str, body: Body) -> tuple[str, str]:
    """A model may take one temperature and refuse another, but it takes all seeds or none."""
    return name, f"a {name}" if name in ("seed", "stop") else f"{name}={body[name]}"


def _has_system_prompt(body: Body) -> bool:
    return [message["role"] for message in body["messages"][:2]] == ["system", "user"]
