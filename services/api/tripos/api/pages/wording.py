"""How numbers, times and the records' own terms read on a page."""

import json
from datetime import UTC, datetime

from tripos.schema import rounding
from tripos.schema.summary import Interval

NOTHING = "–"

LOSSES = {
    "wrong_answer": "Wrong answer",
    "no_answer": "No answer",
    "wrong_form": "Wrong form",
    "truncated": "Truncated",
    "context_overflow": "Context overflow",
    "turn_cap": "Turn cap",
    "failed": "Failed",
    "undecided": "Undecided",
}
DECIDERS = {
    "rules": "the rules",
    "exact": "exact match",
    "llm": "the judge model",
    "human": "a person",
}


def percent(share: float | None, digits: int = 1) -> str:
    return NOTHING if share is None else f"{rounding.per_cent(share, digits)}%"


def span(interval: Interval | None, digits: int = 1) -> str:
    if interval is None:
        return NOTHING
    return f"{percent(interval[0], digits)[:-1]}–{percent(interval[1], digits)}"


def points(difference: float) -> str:
    return rounding.points(difference).replace("-", "−") if difference else "0.0"


def setting(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def number(value: float) -> str:
    return f"{value:,.0f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def money(amount: float) -> str:
    """Prices come without a currency, so costs have none."""
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{1000 * seconds:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"


def moment(at: datetime) -> str:
    return f"{_in_utc(at):%Y-%m-%d %H:%M} UTC"


def ago(at: datetime) -> str:
    minutes = int((datetime.now(UTC) - _in_utc(at)).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 24 * 60 else f"{_in_utc(at):%Y-%m-%d}"


def _in_utc(at: datetime) -> datetime:
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
