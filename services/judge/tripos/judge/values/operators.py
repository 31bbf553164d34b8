"""Every operator and function: how it is spelt, what it computes and where it jumps."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import combinations

from tripos.judge.parse.tree import Node, call, integer
from tripos.judge.values.arithmetic import Arithmetic, Value

_ONE, _TWO, _MANY = range(1, 2), range(2, 3), range(1, 10_000)


@dataclass(frozen=True, slots=True)
class Operator:
    name: str
    apply: Callable[..., Value] | None
    """Takes the arithmetic and the values. None where the evaluator works it out itself."""
    arity: range = _ONE
    spellings: str = ""
    """Its names in LaTeX, Python and SymPy. An operator that is a sign has none."""
    counts: bool = False
    """Its arguments are whole numbers, and so are the variables of a formula that has it."""
    breaks: Callable[..., Iterable[Node]] | None = None
    """Of its arguments, formulas that are zero where it jumps or bends."""
    steps: bool = False
    """It is flat in places, so that two formulas may agree at many points and still differ."""


def _difference(first: Node, second: Node) -> Node:
    return call("add", first, call("neg", second))


def _crossings(*items: Node) -> list[Node]:
    return [_difference(first, second) for first, second in combinations(items[:4], 2)]


def _at(*levels: int) -> Callable[..., Iterable[Node]]:
    return lambda inner, *_: [_difference(inner, integer(level)) for level in levels]


def _log(arithmetic: Arithmetic, value: Value, base: Value = None) -> Value:
    natural = arithmetic.logarithm(value)
    return natural if base is None else natural / _log(arithmetic, base)


def _conjugate(arithmetic: Arithmetic, value: Value) -> Value:
    """A real value may be a variable that stands for any complex number."""
    if value.imag:
        return value.conjugate()
    return arithmetic.stand_in("conjugate", arithmetic.rational(value))


def _part(name: str) -> Callable[[Arithmetic, Value], Value]:
    """As with a conjugate, a real value may stand for any complex number."""
    return lambda a, value: (
        getattr(value, name) if value.imag else a.stand_in(name, a.rational(value))
    )


def _analytic(name: str, spellings: str = "") -> Operator:
    return Operator(
        name, lambda a, value: a.analytic(name, a.inexact(value)), spellings=f"{name} {spellings}"
    )


def _inverse(name: str, spellings: str = "") -> Operator:
    return _analytic(f"a{name}", f"arc{name} {spellings}")


def _counting(name: str, spellings: str, arity: range = _ONE, *, steps: bool = False) -> Operator:
    def apply(arithmetic: Arithmetic, *values: Value) -> Value:
        return arithmetic.counting(name, [arithmetic.rational(value) for value in values])

    return Operator(name, apply, arity, spellings, counts=True, steps=steps)


def _stepped(
    name: str,
    apply: Callable[..., Fraction | int],
    breaks: Callable[..., Iterable[Node]] | None,
    arity: range = _ONE,
    spellings: str = "",
    *,
    counts: bool = False,
) -> Operator:
    def of_reals(arithmetic: Arithmetic, *values: Value) -> Value:
        return Fraction(apply(*map(arithmetic.rational, values)))

    return Operator(name, of_reals, arity, spellings, counts, breaks, steps=True)


def _extreme(name: str, choose: Callable[..., Value]) -> Operator:
    def apply(arithmetic: Arithmetic, *values: Value) -> Value:
        return choose(values, key=arithmetic.rational)

    return Operator(name, apply, _MANY, f"{name} {name.title()}", breaks=_crossings, steps=True)


_TABLE = (
    Operator("add", lambda a, *values: reduce(a.add, values), _MANY),
    Operator("mixed", Arithmetic.add, _TWO),
    Operator("mul", lambda a, *values: reduce(a.multiply, values), _MANY),
    Operator("neg", lambda a, value: -value),
    Operator("div", lambda a, top, bottom: a.multiply(top, 1 / bottom), _TWO, "Rational Fraction"),
    Operator("ratio", lambda a, top, bottom: a.multiply(top, 1 / bottom), _TWO),
    Operator("percent", lambda a, value: value / 100),
    Operator("degree", lambda a, value: a.inexact(value) * a.mp.pi / 180),
    Operator("pow", Arithmetic.power, _TWO, "pow"),
    Operator("root", lambda a, radicand, index: a.power(radicand, 1 / index), _TWO),
    Operator("exp", lambda a, exponent: a.power(+a.mp.e, exponent), spellings="exp"),
    Operator("ln", _log, spellings="ln"),
    Operator("log", _log, range(1, 3), "log"),
    Operator("conjugate", _conjugate),
    Operator("re", _part("real"), spellings="Re"),
    Operator("im", _part("imag"), spellings="Im"),
    Operator("det", None, spellings="det"),
    *map(_analytic, ("sin", "cos", "sec", "csc", "sinh", "cosh", "tanh", "coth")),
    _analytic("tan", "tg"),
    _analytic("cot", "ctg"),
    *map(_inverse, ("sin", "cos", "cot", "sec", "csc", "sinh", "cosh", "tanh")),
    _inverse("tan", "arctg"),
    Operator("abs", lambda a, value: abs(value), spellings="abs Abs", breaks=_at(0), steps=True),
    _stepped("sgn", lambda value: (value > 0) - (value < 0), _at(0), spellings="sgn"),
    _stepped("floor", math.floor, _at(1, 2), spellings="floor"),
    _stepped("ceil", math.ceil, _at(1, 2), spellings="ceil ceiling"),
    _extreme("min", min),
    _extreme("max", max),
    _stepped("residue", lambda value, modulus: value % modulus, _crossings, _TWO, counts=True),
    _counting("factorial", "factorial"),
    _counting("double_factorial", ""),
    replace(_counting("binom", "binomial comb", _TWO), breaks=_crossings),
    _counting("gcd", "gcd", _MANY, steps=True),
    _counting("lcm", "lcm", _MANY, steps=True),
    Operator("sum", None, counts=True),
    Operator("product", None, counts=True),
    # A piecewise formula, and its conditions, which are worth 1 where they hold and 0 elsewhere.
    Operator("cases", None, steps=True),
    _stepped("<", lambda left, right: left < right, _crossings, _TWO),
    _stepped("<=", lambda left, right: left <= right, _crossings, _TWO),
    _stepped("=", lambda left, right: left == right, _crossings, _TWO),
    _stepped("!=", lambda left, right: left != right, _crossings, _TWO),
)
OPERATORS = {operator.name: operator for operator in _TABLE}
SPELLINGS = {word: operator.name for operator in _TABLE for word in operator.spellings.split()}
COUNTING = frozenset(operator.name for operator in _TABLE if operator.counts)
STEPPED = frozenset(operator.name for operator in _TABLE if operator.steps)
