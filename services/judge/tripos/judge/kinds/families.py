"""Solutions with a free parameter: `x = π/4 + kπ`, or `(1 + 3t, 1 - 2t)`."""

import math
from fractions import Fraction
from typing import NamedTuple

from tripos.judge.compare.equality import real
from tripos.judge.compare.keys import exact_key
from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import (
    is_equation,
    is_name,
    members,
    name_of,
    parts_of,
    value_of,
)
from tripos.judge.features import Feature
from tripos.judge.parse.tree import (
    Call,
    Group,
    Node,
    Relation,
    Symbol,
    Words,
    as_integer,
    call,
    integer,
    substitute,
    variables,
    walk,
)
from tripos.judge.values.points import is_whole

_MEMBERS = 48
"""The most members, within one common period, that are set side by side."""


class _Family(NamedTuple):
    parameter: str
    start: list[Fraction]
    step: list[Fraction]


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (variables(given) and variables(expected)):
        return None
    # One side's word that it has a parameter covers the letter in the same place on the other.
    is_said = any(map(context.is_parameter, variables(given) | variables(expected)))
    ours = _families(given, context, is_said=is_said)
    theirs = ours and _families(expected, context, is_said=is_said)
    if not ours or not theirs or len({len(family.start) for family in ours + theirs}) > 1:
        return None
    if context.asked.tells_apart(name_of(given), name_of(expected)):
        return Match.DIFFERENT
    if "natural" in context.domains:  # it has a first member, so it cannot be shifted
        return Match.SAME if sorted(f[1:] for f in ours) == sorted(f[1:] for f in theirs) else None
    whole = _cover_the_same(ours, theirs)
    if whole or len(ours) + len(theirs) > 2 or len(ours[0].start) == 1:
        return Match.of(whole)
    if "integer" in context.domains or context.asked.has(Feature.INTEGERS):
        return Match.DIFFERENT
    if not _on_one_line(ours[0], theirs[0]):
        return Match.DIFFERENT
    counts = any(is_whole(family.parameter) for family in ours + theirs)
    return Match.UNSURE if counts and "real" not in context.domains else Match.SAME


def key(node: Node, context: Context) -> str | None:
    families = _families(node, context, is_said=bool(context.ranging))
    if not families or "natural" in context.domains:
        return None
    keys = []
    for _, start, step in families:
        lead = next(n for n, part in enumerate(step) if part)
        step = [part if step[lead] > 0 else -part for part in step]
        turns = math.floor(_tidy(start[lead] / step[lead]))
        start = [_tidy(part - turns * by) for part, by in zip(start, step, strict=True)]
        keys.append(" ".join(map(exact_key, [*start, *step])))
    return "family " + "; ".join(sorted(keys))


def _families(node: Node, context: Context, *, is_said: bool) -> list[_Family] | None:
    if not variables(node) or any(isinstance(part, Words) for part in walk(node)):
        return None
    items = [part for item in members(node) for part in _by_parity(item)]
    if len(items) > _MEMBERS:
        return None
    found = [_family(item, context, is_said=is_said) for item in items]
    return [family for family in found if family] if all(found) else None


def _by_parity(member: Node) -> list[Node]:
    """`(-1)^k π/6 + kπ` is two families, of the even k and of the odd."""
    powers = (part for part in walk(member) if isinstance(part, Call) and part.name == "pow")
    names = {name for p in powers if as_integer(p.items[0]) == -1 for name in variables(p)}
    if len(names) != 1:
        return [member]
    (name,) = names
    twice = call("mul", integer(2), Symbol(name))
    return [substitute(member, {name: call("add", twice, integer(n))}) for n in (0, 1)]


def _family(member: Node, context: Context, *, is_said: bool) -> _Family | None:
    asked, value = context.asked, value_of(member)
    if isinstance(member, Relation) and not (is_equation(member) and is_name(member.items[0])):
        return None
    names = variables(value)
    if len(names) != 1 or (name := names.pop()) == "...":
        return None
    is_point = isinstance(value, Group) and value.kind == "()" and not asked.has(Feature.INTERVAL)
    in_degrees = parts_of(value)[1] == "°"
    is_angle = (name in ("k", "n", "m", "l") or is_said) and (
        in_degrees or Symbol("pi") in walk(value)
    )
    if isinstance(value, Group) and (not is_point or is_angle):
        return None
    # A multiple of π is the one parameter that goes without saying. The x of `f(x) = x + 1` and
    # the n of "find the nth term" are none: there, 2n + 1 is not 2n + 3.
    if not (is_said or is_angle) or name in context.arguments:
        return None
    if (asked.uses_variable(name) and not (is_angle and is_said)) or f"{name}th" in asked.text:
        return None
    if "real" in context.domains and not is_point:
        return None
    parts = value.items if isinstance(value, Group) else (parts_of(value)[0],)
    # Angles are counted in half turns, so that their periods are rational.
    unit = integer(180) if in_degrees else Symbol("pi") if is_angle else integer(1)
    rows = []
    for n in (0, 1, 7):
        row = [real(call("div", substitute(p, {name: integer(n)}), unit), context) for p in parts]
        rows.append([value for value in row if value is not None])
    if any(len(row) != len(parts) for row in rows):
        return None
    step = [_tidy(second - first) for first, second in zip(rows[0], rows[1], strict=True)]
    ends = zip(rows[0], step, rows[2], strict=True)
    is_linear = any(step) and all(not _tidy(first + 7 * by - last) for first, by, last in ends)
    return _Family(name, rows[0], step) if is_linear else None


def _tidy(value: Fraction) -> Fraction:
    """Without the error that irrational parts leave when they cancel."""
    simple = value.limit_denominator(10**9)
    return simple if abs(value - simple) < Fraction(1, 10**60) else value


def _multiple(vector: list[Fraction], step: list[Fraction]) -> Fraction | None:
    times = next(part / by for part, by in zip(vector, step, strict=True) if by)
    is_parallel = all(not _tidy(part - times * by) for part, by in zip(vector, step, strict=True))
    return _tidy(times) if is_parallel else None


def _offset(point: list[Fraction], family: _Family) -> Fraction | None:
    return _multiple([a - b for a, b in zip(point, family.start, strict=True)], family.step)


def _on_one_line(first: _Family, second: _Family) -> bool:
    return None not in (_multiple(first.step, second.step), _offset(first.start, second))


def _cover_the_same(ours: list[_Family], theirs: list[_Family]) -> bool:
    """With whole parameters: `kπ/2` is `kπ` together with `π/2 + kπ`."""
    return all(_is_covered(one, theirs) for one in ours) and all(
        _is_covered(one, ours) for one in theirs
    )


def _is_covered(family: _Family, others: list[_Family]) -> bool:
    strides = [(other, times) for other in others if (times := _multiple(family.step, other.step))]
    period = math.lcm(*(times.denominator for _, times in strides))
    if period > _MEMBERS:
        return False
    starts = [(at, by) for other, by in strides if (at := _offset(family.start, other)) is not None]
    return all(any((at + n * by).denominator == 1 for at, by in starts) for n in range(period))


KIND = Kind(compare, key)
