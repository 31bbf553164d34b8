"""The outcome of a comparison, and what every comparison carries with it."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple, TypeVar

from tripos.judge.asked import Asked
from tripos.judge.limits import Allowance
from tripos.judge.parse.tree import Node

T = TypeVar("T")


class Match(IntEnum):
    """Ordered, so that `min` means "all of" and `max` "any of"."""

    DIFFERENT = 0
    WRONG_FORM = 1
    UNSURE = 2
    ROUNDED = 3
    AS_ASKED = 4
    """Rounded as the problem, or what is declared about it, says."""
    CLOSE = 5
    """Within a tolerance."""
    SAME = 6

    @classmethod
    def of(cls, same: object) -> "Match":
        return cls.SAME if same else cls.DIFFERENT


class Kind(NamedTuple):
    """A kind of answer. Each function gives None for answers that are not of its kind."""

    compare: Callable[[Node, Node, "Context"], Match | None]
    """Takes the response's answer, then the reference."""
    key: Callable[[Node, "Context"], str | None]
    """A text that equal answers share, so that they vote together."""


class Context:
    def __init__(
        self,
        asked: Asked,
        kinds: Sequence[Kind] = (),
        tolerance: float = 0,
        *,
        margin: float = 0,
        evaluated: bool = False,
    ) -> None:
        self.asked = asked
        self.tolerance = Fraction(str(tolerance)) if tolerance else 0
        """A share of the reference."""
        self.margin = Fraction(str(margin)) if margin else 0
        """A distance from the reference."""
        self.evaluated = evaluated
        """Whether an answer must be worked out as far as the reference."""
        self.allowance = Allowance()
        self.objection = ""
        self.domains: set[str] = set()
        """What the two answers say that their parameters range over."""
        self.starts: set[str] = set()
        """Whether they say that these are positive, or may be 0."""
        self.ranging: set[str] = set()
        """The parameters themselves."""
        self.arguments: set[str] = set()
        """The letters of which they define a function, as x in `f(x) = x + 1`."""
        self._kinds = kinds

    def is_parameter(self, name: str) -> bool:
        return name in self.ranging and name not in self.arguments

    def compare(self, given: Node, expected: Node) -> Match:
        self.allowance.spend()
        if given == expected:
            return Match.SAME
        matches = (kind.compare(given, expected, self) for kind in self._kinds)
        return next(match for match in matches if match is not None)

    def key(self, node: Node) -> str:
        self.allowance.spend()
        return next(key for kind in self._kinds if (key := kind.key(node, self)) is not None)

    def wrong_form(self, objection: str) -> Match:
        """`objection` completes "It has the right value, but"."""
        self.objection = objection
        return Match.WRONG_FORM


def every(matches: Iterable[Match]) -> Match:
    worst = Match.SAME
    for match in matches:
        if match is Match.DIFFERENT:
            return match
        worst = min(worst, match)
    return worst


def best(matches: Iterable[Match]) -> Match:
    found = Match.DIFFERENT
    for match in matches:
        if match is Match.SAME:
            return match
        found = max(found, match)
    return found


def in_order(given: Sequence[T], expected: Sequence[T], compare: Callable[[T, T], Match]) -> Match:
    if len(given) != len(expected):
        return Match.DIFFERENT
    return every(map(compare, given, expected))


def in_any_order(
    given: Sequence[T], expected: Sequence[T], compare: Callable[[T, T], Match]
) -> Match:
    if len(given) != len(expected):
        return Match.DIFFERENT
    left, worst = list(given), Match.SAME
    for wanted in expected:
        match, index = Match.DIFFERENT, 0
        for position in sorted(range(len(left)), key=lambda n: left[n] != wanted):
            if (found := compare(left[position], wanted)) > match:
                match, index = found, position
            if match is Match.SAME:
                break
        if match is Match.DIFFERENT:
            return match
        worst = min(worst, match)
        del left[index]
    return worst
