"""What extraction gives."""

from enum import Enum, auto
from typing import NamedTuple

from tripos.schema.grade import Decision, Fault

HEDGES = "The response hedges between several answers."


class Sureness(Enum):
    """How sure an extractor is that it has the response's answer."""

    MARKED = auto()
    """The response boxes, tags or announces it."""
    STATED = auto()
    """It is the plain conclusion of the prose."""
    LIKELY = auto()
    """It is the likeliest of several values. Agreeing with the reference bears that out."""
    QUESTIONED = auto()
    """Words near it cast doubt on it, and give no other."""
    GUESSED = auto()

    @property
    def vouches(self) -> bool:
        """Whether the response is right if this answer is."""
        return self not in (Sureness.QUESTIONED, Sureness.GUESSED)

    @property
    def is_the_only_one(self) -> bool:
        """Whether the response is wrong if this answer is."""
        return self not in (Sureness.LIKELY, Sureness.GUESSED)


class Found(NamedTuple):
    text: str
    sureness: Sureness
    parts: tuple[str, ...] = ()
    """The separate results that the response states, where it states more than one."""
    others: tuple[str, ...] = ()
    """What else it has marked as an answer on the way."""
    after: str = ""
    """What it goes on to say after a marked answer."""
    is_in_turn: bool = False
    """Whether `parts` are known to be in the order of the problem's questions."""


class NoAnswer(Exception):
    """The response commits to nothing. The message says why, as a sentence."""

    decision: Decision = "incorrect"
    fault: Fault | None = "no_answer"


class Unconcluded(NoAnswer):
    """It neither gives an answer nor refuses to."""


class Unread(NoAnswer):
    """It may have an answer, in words that we cannot read."""

    decision: Decision = "undecided"
    fault: Fault | None = None
