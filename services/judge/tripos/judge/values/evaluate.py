"""The value of a formula at one point."""

from collections.abc import Callable
from fractions import Fraction

from tripos.judge import limits
from tripos.judge.parse.tree import Call, Node, Number, Numeral, Symbol
from tripos.judge.values.arithmetic import (
    BASE_BITS,
    Arithmetic,
    NotAFormula,
    Undefined,
    Value,
    bit_size,
)
from tripos.judge.values.operators import OPERATORS

Point = Callable[[str], Fraction]


class Evaluator(Arithmetic):
    def __init__(self, point: Point, allowance: limits.Allowance, bits: int = BASE_BITS) -> None:
        super().__init__(allowance, bits)
        self._point = point
        self._bound: dict[str, Fraction] = {}
        self.span = 0
        """The most binary orders of magnitude that any value was away from 1."""

    def value(self, node: Node) -> Value:
        try:
            value = self._value(node)
        except (ZeroDivisionError, ValueError, OverflowError):
            raise Undefined from None
        if isinstance(value, Fraction):
            size = bit_size(value)
            self._budget.spend(1 + (size // 2000) ** 2)
            if size > 4 * limits.EXACT_BITS:
                raise limits.TooLarge
            self.span = max(self.span, size if isinstance(node, Number) else abs(_magnitude(value)))
            return value
        self._budget.spend(3 + (self._bits // 1000) ** 2)
        if not self.mp.isfinite(value):
            raise Undefined
        if value.imag and self.negligible(value.imag, value):
            value = value.real
        self.span = max(self.span, abs(self.mp.mag(value)) if value else 0)
        return value if value.imag else value.real

    def agree(self, first: Node, second: Node, spare: int = 0) -> bool:
        """But for rounding error, and for `spare` bits more."""
        left, right = self.value(first), self.value(second)
        if not self.rounded:
            return bool(left == right)
        left, right = self.inexact(left), self.inexact(right)
        return self.negligible((left - right) / 2 ** (48 + spare), left)

    def _value(self, node: Node) -> Value:
        match node:
            case Number():
                return node.value
            case Numeral(digits, base):
                whole, _, part = digits.partition(".")
                return Fraction(int(whole + part, base), base ** len(part))
            case Symbol("pi" | "e" as name):
                return +getattr(self.mp, name)
            case Symbol("i") if "i" not in self._bound:
                return self.mp.mpc(0, 1)
            case Symbol(name):
                return self._bound[name] if name in self._bound else self._point(name)
            case Call("sum" | "product" as name, (Symbol(index), first, last, term)):
                return self._series(name, index, self.value(first), self.value(last), term)
            case Call("cases", items):
                return self._case(items)
            case Call(name, items):
                return self._apply(name, [self.value(item) for item in items])
        raise NotAFormula

    def _apply(self, name: str, values: list[Value]) -> Value:
        if name.endswith("()"):
            return self.stand_in(name, *map(self.rational, values))
        operator = OPERATORS.get(name)
        if not (operator and operator.apply and len(values) in operator.arity):
            raise NotAFormula
        return operator.apply(self, *values)

    def _case(self, items: tuple[Node, ...]) -> Value:
        """Only the case that holds is worked out, since the others may have no value here."""
        for value, condition in zip(items[::2], items[1::2], strict=True):
            if self.value(condition):
                return self.value(value)
        return self.stand_in("no case")

    def _series(self, name: str, index: str, first: Value, last: Value, term: Node) -> Value:
        first, last = self.rational(first), self.rational(last)
        if first.denominator != 1 or last.denominator != 1:
            raise NotAFormula
        total, outer = Fraction(name == "product"), self._bound
        for number in range(first.numerator, last.numerator + 1):
            self._bound = outer | {index: Fraction(number)}
            total = (self.add if name == "sum" else self.multiply)(total, self.value(term))
        self._bound = outer
        return total


def _magnitude(value: Fraction) -> int:
    return value.numerator.bit_length() - value.denominator.bit_length()
