"""Formulas with powers too large to work out, compared by their remainders modulo large primes."""

from fractions import Fraction

from tripos.judge import limits
from tripos.judge.parse.tree import Call, Node, Number, Symbol
from tripos.judge.values.arithmetic import NotAFormula, Undefined, noise
from tripos.judge.values.evaluate import Evaluator, Point

PRIMES = (2**64 - 59, 10**18 + 9, 2**127 - 2721)


class Remainders:
    """Sums, products, quotients and whole powers are exact. Any other part is an unknown."""

    def __init__(self, point: Point, prime: int, allowance: limits.Allowance) -> None:
        self._point, self._prime, self._allowance = point, prime, allowance
        self.is_exact = True
        """If not, two formulas with different remainders may still be equal."""

    def of(self, node: Node) -> int:
        self._allowance.spend()
        match node:
            case Number(value):
                return self._fraction(value)
            case Symbol(name) if name not in ("i", "pi", "e", "infinity", "..."):
                return self._fraction(self._point(name))
            case Call("add" | "mixed", items):
                return sum(map(self.of, items)) % self._prime
            case Call("neg", (inner,)):
                return -self.of(inner) % self._prime
            case Call("mul", items):
                product = 1
                for item in items:
                    product = product * self.of(item) % self._prime
                return product
            case Call("div", (top, bottom)):
                return self.of(top) * self._power(self.of(bottom), -1) % self._prime
            case Call("pow", (base, exponent)) if (whole := self._whole(exponent)) is not None:
                return self._power(self.of(base), whole)
            case Call() | Symbol():
                self.is_exact = False
                return (noise(node, self._prime) << 32) + noise(self._prime, node)
        raise NotAFormula

    def _whole(self, node: Node) -> int | None:
        evaluator = Evaluator(self._point, self._allowance)
        value = evaluator.value(node)
        is_whole = isinstance(value, Fraction) and value.denominator == 1 and not evaluator.stood_in
        return value.numerator if is_whole else None

    def _fraction(self, value: Fraction) -> int:
        return value.numerator * self._power(value.denominator, -1) % self._prime

    def _power(self, base: int, exponent: int) -> int:
        if base % self._prime == 0 and exponent <= 0:
            raise Undefined
        self._allowance.spend(exponent.bit_length() // 16)
        return pow(base, exponent, self._prime)
