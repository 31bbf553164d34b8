"""The values of number, numeral and clock tokens."""

import re
from fractions import Fraction

from tripos.judge.languages import english
from tripos.judge.parse.tree import Clock, Number, Numeral, Unreadable

_NUMBER = re.compile(r"(\d*)(?:\.(\d*))?(.*?)(?:[eE]([-+]?\d+))?")
_PREFIXES = {"0b": 2, "0o": 8, "0x": 16}


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def number(text: str) -> Number:
    if text.isdigit():
        return Number(Fraction(int(text)))
    match = _NUMBER.fullmatch(text)
    if not match:
        raise Unreadable
    whole, decimals, rest, exponent = match.groups("")
    period = re.sub(r"\D", "", rest)
    if rest and not period and (repeated := re.search(r"(\d{1,6}?)\1\1$", decimals[-18:])):
        period = repeated[1]
    value = Fraction(int(whole + decimals or "0"), 10 ** len(decimals))
    if period:
        return Number(value + Fraction(int(period), (10 ** len(period) - 1) * 10 ** len(decimals)))
    shift = int(exponent or 0)
    places = len(decimals) - shift if decimals else None
    return Number(value * Fraction(10) ** shift, places, is_scientific=bool(exponent))


def numeral(text: str) -> Numeral:
    if text[:2] in _PREFIXES:
        return Numeral(text[2:].upper().lstrip("0") or "0", _PREFIXES[text[:2]])
    digits, *_, base = re.findall(r"[\dA-F.]+|[a-z]+", text)
    return Numeral(
        digits.lstrip("0") or "0", int(base) if base.isdigit() else english().numbers[base]
    )


def clock(text: str) -> Clock:
    parts = tuple(map(int, re.findall(r"\d+", text)))
    half = re.search("[ap]", text.lower())
    return Clock(parts if len(parts) > 1 else (*parts, 0), half[0] if half else None)
