"""Numbers that are exact where they are rational, and otherwise good to many digits.

Every step is bounded, so nothing here can hang, and no computer algebra is needed.
"""

import math
import threading
import zlib
from fractions import Fraction
from typing import Any

from tripos.judge import limits

Value = Any
"""A Fraction, or one of mpmath's real or complex numbers, which have no common type."""

BASE_BITS = 256
_contexts = threading.local()


class Undefined(Exception):
    """It has no value here, as with a division by zero."""


class NotAFormula(Exception):
    """It is not the kind of thing that has one value."""


def noise(*key: object) -> int:
    """Arbitrary, but the same in every process."""
    return zlib.crc32(str(zlib.crc32(repr(key).encode(errors="replace")) ** 3).encode())


class Arithmetic:
    def __init__(self, allowance: limits.Allowance, bits: int = BASE_BITS) -> None:
        self._budget = allowance
        self._bits = bits
        self.rounded = False
        self.stood_in = False
        """Whether an arbitrary number took the place of one that cannot be worked out."""

    @property
    def mp(self) -> Any:
        self.rounded = True
        # mpmath keeps its precision in a context, so each thread needs its own.
        if not hasattr(_contexts, "mp"):
            import mpmath  # slow to import, and most answers are rational

            _contexts.mp = mpmath.MPContext()
        if _contexts.mp.prec != self._bits:
            _contexts.mp.prec = self._bits
        return _contexts.mp

    def inexact(self, value: Value) -> Value:
        if isinstance(value, Fraction):
            return self.mp.mpf(value.numerator) / value.denominator
        return value

    def add(self, left: Value, right: Value) -> Value:
        if isinstance(left, Fraction) and isinstance(right, Fraction):
            self._budget.spend((max(bit_size(left), bit_size(right)) // 2000) ** 2)
            return left + right
        total = self.inexact(left) + self.inexact(right)
        return Fraction(0) if self.negligible(total, self.inexact(left)) else total

    def multiply(self, left: Value, right: Value) -> Value:
        if isinstance(left, Fraction) and isinstance(right, Fraction):
            self._budget.spend((max(bit_size(left), bit_size(right)) // 2000) ** 2)
            return left * right
        return self.inexact(left) * self.inexact(right)

    def rational(self, value: Value) -> Fraction:
        """A real value as a fraction; as a simple one, if it is that but for rounding error."""
        if isinstance(value, Fraction):
            return value
        if value.imag:
            raise Undefined
        if value and abs(self.mp.mag(value)) > limits.EXACT_BITS:
            raise limits.TooLarge
        sign, mantissa, exponent, _ = value.real._mpf_
        exact: Fraction = (
            Fraction(-int(mantissa) if sign else int(mantissa)) * Fraction(2) ** exponent
        )
        simple = exact.limit_denominator(10**9)
        return simple if abs(exact - simple) * 2 ** (self._bits - 24) <= abs(exact) else exact

    def negligible(self, value: Value, beside: Value) -> bool:
        return bool(not value or self.mp.mag(value) < self.mp.mag(beside) - self._bits + 16)

    def power(self, base: Value, exponent: Value) -> Value:
        if not exponent.imag:
            exponent = self.rational(exponent)
        exact = isinstance(exponent, Fraction)
        if base == 0 or base == 1:
            if base == 0 and (not exact or exponent < 0):
                raise Undefined
            return Fraction(1 if base == 1 or exponent == 0 else 0)
        if exact and exponent.denominator == 1 and base**4 == 1:
            return base ** (exponent.numerator % 4)
        size = bit_size(base) if isinstance(base, Fraction) else abs(self.mp.mag(base)) + 1
        if abs(exponent) * size > 2 * limits.EXACT_BITS:
            return self.stand_in("pow", self.rational(base), self.rational(exponent))
        if exact and exponent.denominator == 1:
            return base**exponent.numerator
        if exact and not base.imag and base < 0 and exponent.denominator in range(3, 100, 2):
            return (-1) ** (exponent.numerator % 2) * self.power(-base, exponent)
        if exact and exponent.denominator == 2:
            return self.mp.sqrt(self.inexact(base)) ** exponent.numerator
        self._budget.spend(3 * (self._bits // BASE_BITS) ** 2)
        return self.mp.power(self.inexact(base), self.inexact(exponent))

    def logarithm(self, value: Value) -> Value:
        self._budget.spend(3 * (self._bits // BASE_BITS) ** 2)
        return self.mp.ln(self.inexact(value))

    def analytic(self, name: str, value: Value) -> Value:
        if value and self.mp.mag(value) > (64 if not value.imag and "h" not in name else 12):
            raise limits.TooLarge
        self._budget.spend(10 * (self._bits // BASE_BITS) ** 2)
        result = getattr(self.mp, name)(value)
        if name in ("tan", "cot", "sec", "csc") and self.negligible(1, result * 2**32):
            raise Undefined
        return Fraction(0) if self.negligible(result, value) else result

    def counting(self, name: str, values: list[Fraction]) -> Fraction:
        whole = [value.numerator for value in values if value.denominator == 1]
        if name in ("gcd", "lcm") and len(whole) == len(values):
            self._budget.spend((sum(map(bit_size, values)) // 2000) ** 2)
            return Fraction(getattr(math, name)(*whole))
        if len(whole) != len(values) or len(whole) != (2 if name == "binom" else 1):
            return self.stand_in(name, *values)
        total = whole[0]
        if total < 0:
            raise Undefined
        terms = min(whole[1], total - whole[1]) if name == "binom" else total
        if terms * total.bit_length() > limits.EXACT_BITS:
            return self.stand_in(name, values[0], Fraction(terms))
        self._budget.spend(max(0, terms) * total.bit_length() // 100)
        if name == "binom":
            return Fraction(math.comb(*whole) if terms >= 0 else 0)
        return Fraction(math.prod(range(total, 0, -1 if name == "factorial" else -2)))

    def stand_in(self, name: str, *values: Fraction) -> Fraction:
        self.stood_in = self.stood_in or not name.endswith("()")
        key = [f"{value.numerator:x}/{value.denominator:x}" for value in values]
        return Fraction(2**32 + noise(name, key), 2**31 + noise(key, name))


def bit_size(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
