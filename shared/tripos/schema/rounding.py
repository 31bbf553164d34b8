"""Shares as per cent, rounded one way on every page and in every table and message."""

import math


def per_cent(share: float, digits: int = 1) -> str:
    """Without the sign `%`. What is not 0 or 100 never rounds to it."""
    step = 10.0**-digits
    value = min(max(100 * share, step), 100 - step) if 1e-6 < share < 1 - 1e-6 else 100 * share
    return _half_up(value, digits)


def points(difference: float) -> str:
    """A difference of shares, with its sign."""
    return ("-" if difference < 0 else "+") + _half_up(100 * abs(difference), 1)


def _half_up(value: float, digits: int) -> str:
    # 51/80 is stored as a little under 63.75%, and 47/80 as a little over 58.75%.
    return f"{math.floor(round(value * 10**digits, 6) + 0.5) / 10**digits:.{digits}f}"
