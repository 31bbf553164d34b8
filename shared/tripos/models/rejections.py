"""Telling a problem that a server rejects from a run that it rejects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, takewhile

from tripos.models import images
from tripos.models.call import ModelCall
from tripos.models.providers.base import Body
from tripos.schema.usage import Usage

_KEPT = 1000
_TRIVIAL: Body = {"role": "user", "content": "Say OK."}


class Rejections:
    """Of calls that have the same settings and are at the same turn of their chats.

    "In a row" goes by the order in which calls were made, not by the order in which they ended:
    rejections come back at once and answers after minutes, so rare ones would seem adjacent."""

    def __init__(self) -> None:
        self.pausing_until = 0.0
        self.reason = ""
        self.probed_at = 0.0
        """When the latest probe that was not rejected had been sent."""
        self.takes_images = False
        self._numbers = count()
        self._problems: dict[int, str] = {}

    @contextmanager
    def place(self) -> Iterator[int]:
        """A call's number. If the call is answered in the end, its rejections are forgotten."""
        yield (number := next(self._numbers))
        self._problems.pop(number, None)

    def add(self, number: int, problem: str) -> None:
        self._problems[number] = problem
        if len(self._problems) > _KEPT:
            del self._problems[next(iter(self._problems))]

    def in_a_row(self, number: int) -> int:
        """How many different problems the unbroken row of rejections around this call has met."""
        sides = count(number), count(number - 1, -1)
        row = (n for side in sides for n in takewhile(self._problems.__contains__, side))
        return len({self._problems[n] for n in row})


def like(call: ModelCall, timeout: float) -> ModelCall:
    """A trivial request with all that this one has in common with its run's others."""
    system = [message for message in call.body["messages"][:1] if message["role"] == "system"]
    earlier = [_TRIVIAL, {"role": "assistant", "content": "OK."}] if call.turn else []
    body = {name: value for name, value in call.body.items() if name not in call.optional}
    body["messages"] = [*system, *earlier, _TRIVIAL]
    return replace(call, body=body, notes=[], timeout=_shorter(call, timeout), usage=Usage())


def least(call: ModelCall, timeout: float) -> ModelCall:
    """The smallest request, which any server that is up will answer."""
    kept: Body = {k: v for k, v in call.body.items() if k in ("model", "stream", "stream_options")}
    body: Body = {**kept, "messages": [_TRIVIAL], "max_tokens": 16}
    return ModelCall(body, timeout=_shorter(call, timeout), prices=call.prices)


def with_picture(call: ModelCall, timeout: float) -> ModelCall:
    """The smallest request that any model which takes pictures will answer."""
    probe = least(call, timeout)
    content = [images.blank(), {"type": "text", "text": _TRIVIAL["content"]}]
    probe.body["messages"] = [{**_TRIVIAL, "content": content}]
    return probe


def _shorter(call: ModelCall, timeout: float) -> float:
    return min(timeout, call.timeout or timeout)
