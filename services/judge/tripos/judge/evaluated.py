"""Whether an answer has been worked out, or still leaves its arithmetic to the reader."""

from collections.abc import Iterator

from tripos.judge.parse.tree import (
    Call,
    Node,
    Number,
    Numeral,
    as_integer,
    is_call,
    variables,
    walk,
)

_SMALL = 1000
"""A whole number below this is written out, or at most as one power, factorial or binomial."""
_SPARE_OPERATIONS = 4
_NOTATION = frozenset({"neg", "degree", "mixed", "ratio", "percent"})
_TRIGONOMETRY = ("sin", "cos", "tan", "sec", "csc", "cot")
_TO_WORK_OUT = frozenset(
    {*_TRIGONOMETRY, *(f"a{rc}{name}" for name in _TRIGONOMETRY for rc in ("", "rc"))}
    | {"root", "log", "ln", "exp", "abs", "floor", "ceil", "ceiling", "gcd", "lcm", "min", "max"}
    | {"sum", "product", "prod", "integral", "limit", "det", "conjugate", "mod"}
)
"""Other names, such as a union's, may only be another way to write the reference."""


def is_evaluated(given: Node, expected: Node, *, question_known: bool = True) -> bool:
    """Whether `given`, which has the value of `expected`, is worked out as far, or is a natural
    closed form such as `2^{30}`. If the question is not known, a closed form may be a copy of it,
    so it stands only for a large number."""
    extra = operations(given) - operations(expected)
    if _count_undone(given) > _count_undone(expected):
        return False
    if functions(given) - functions(expected):
        return False
    if variables(expected):
        return extra <= operations(expected) + _SPARE_OPERATIONS
    if extra <= 0:
        return True
    size = _largest(expected)
    if operations(expected):
        return extra <= (_SPARE_OPERATIONS if question_known else 1)
    if not question_known:
        is_power = isinstance(given, Call) and given.name == "pow"
        return extra <= _SPARE_OPERATIONS and size >= (_SMALL if is_power else _SMALL**2)
    return extra <= (1 if size < _SMALL and as_integer(expected) is not None else _SPARE_OPERATIONS)


def operations(node: Node) -> int:
    """A sign, or the bar of a fraction of whole numbers, only writes a number."""
    return sum(
        max(1, len(part.items) - 1) if part.name in ("add", "mul") else 1
        for part in _calls(node)
        if part.name not in _NOTATION and not is_number(part)
    )


def is_number(node: Node) -> bool:
    match node:
        case Call("neg", (Call("neg"),)):
            return False
        case Call("neg" | "mixed", items):
            return all(map(is_number, items))
        case Call("div", (top, bottom)):
            return as_integer(top) is not None and as_integer(bottom) is not None
    return isinstance(node, Number | Numeral)


def is_padding(node: Node) -> bool:
    """Whether it is a step that changes nothing, such as adding 0, or is 1 in disguise."""
    match node:
        case Call("neg", (Call("neg"),)):
            return True
        case Call("pow", (base, exponent)):
            return as_integer(base) in (0, 1) or as_integer(exponent) in (0, 1)
        case Call("factorial", (number,)):
            return as_integer(number) in (0, 1)
        case Call("add", items):
            return 0 in map(as_integer, items)
        case Call("mul", items):
            return 1 in map(as_integer, items)
        case Call("div", (top, bottom)):
            factors = top.items if isinstance(top, Call) and top.name == "mul" else (top,)
            return as_integer(bottom) == 1 or bottom in factors
    return False


def has_brackets(node: Node) -> bool:
    """Whether a sum with a variable in it is still to be multiplied out."""
    return any(
        is_call(item, "add") and variables(item)
        for call in _calls(node)
        if call.name in ("mul", "pow")
        for item in call.items[: None if call.name == "mul" else 1]
    )


def _calls(node: Node) -> Iterator[Call]:
    return (part for part in walk(node) if isinstance(part, Call))


def _count_undone(node: Node) -> int:
    return sum(is_padding(part) or _is_undone(part) for part in _calls(node))


def _is_undone(call: Call) -> bool:
    """Arithmetic on plain numbers, or a term that is there twice."""
    numbers = sum(map(is_number, call.items))
    if call.name == "add":
        terms = [t.items[0] if isinstance(t, Call) and t.name == "neg" else t for t in call.items]
        return numbers > 1 or len(set(terms)) < len(terms)
    if call.name == "div" and is_number(call):
        top, bottom = (as_integer(item) or 0 for item in call.items)
        return bottom != 0 and top % bottom == 0
    return call.name in ("mul", "div") and numbers > 1


def functions(node: Node) -> set[str]:
    """By family: `1/\\sin x` is as far worked out as `\\csc x`, and `2^{1/2}` as `\\sqrt 2`."""
    families = set()
    for call in _calls(node):
        if call.name == "pow" and as_integer(call.items[1]) is None:
            families.add("root")
        elif call.name in _TO_WORK_OUT:
            family = {"ln": "log", "exp": "root"}.get(call.name, call.name)
            families.add("sin" if family.endswith(_TRIGONOMETRY) else family)
    return families


def _largest(node: Node) -> int:
    values = [part.value for part in walk(node) if isinstance(part, Number)]
    return max((max(value.numerator, value.denominator) for value in values), default=0)
