"""What one verdict may cost. Work is counted, not timed, so that load never changes a verdict."""

PROSE_CHARS = 3_000
"""The longest conclusion of a response that marks no answer."""
MODEL_RESPONSE_CHARS = 24_000
"""How much a judge model is shown, from the end."""
ANSWER_CHARS = 4_000
"""Below the 4,300 digits at which Python refuses to read an integer."""
MARKS = 256
"""How many different answers a response may box, tag or announce."""
DEPTH = 40
ITEMS = 256
"""Values that `±` or an ellipsis may stand for."""
EXACT_BITS = 65_536
"""A larger power or factorial is compared by its parts instead of being worked out."""
PRECISION_BITS = 16_384
STEPS = 20_000
"""Arithmetic steps for one verdict. A step on large numbers counts as many."""


class TooLarge(Exception):
    """A limit was reached."""


class Allowance:
    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooLarge
