"""Times of day, and ratios that are written like them."""

from tripos.judge.compare.match import Context, Kind, Match
from tripos.judge.compare.shapes import parts_of
from tripos.judge.features import Feature
from tripos.judge.parse.tree import Call, Clock, Node, integer


def compare(given: Node, expected: Node, context: Context) -> Match | None:
    if not (isinstance(given, Clock) or isinstance(expected, Clock)):
        return None
    given, expected = parts_of(given)[0], parts_of(expected)[0]
    asked = context.asked
    is_ratio = asked.has(Feature.ABOUT_RATIO)
    if isinstance(given, Clock) and isinstance(expected, Clock) and not is_ratio:
        if given.half and expected.half:
            return Match.of(_seconds(given) == _seconds(expected))
        if given.half or expected.half:
            plain, other = (expected, given) if given.half else (given, expected)
            period = 3600 * (12 if 0 < plain.parts[0] <= 12 else 24)
            return Match.of((_seconds(plain) - _seconds(other)) % period == 0)
        return Match.of(_seconds(given) == _seconds(expected))
    clock = given if isinstance(given, Clock) else expected
    rest = expected if clock is given else given
    if isinstance(clock, Clock) and not is_ratio:
        if rest == integer(clock.parts[0]) and not any(clock.parts[1:]):
            return Match.SAME
        if clock.half or asked.has(Feature.ABOUT_TIME):
            return Match.DIFFERENT
    return context.compare(_as_ratio(given), _as_ratio(expected))


def key(node: Node, context: Context) -> str | None:
    if not isinstance(node, Clock):
        return None
    if context.asked.has(Feature.ABOUT_RATIO):
        return context.key(_as_ratio(node))
    return f"at {_seconds(node)}"


def _as_ratio(node: Node) -> Node:
    return Call("ratio", tuple(map(integer, node.parts))) if isinstance(node, Clock) else node


def _seconds(clock: Clock) -> int:
    hours, minutes, seconds = (*clock.parts, 0)[:3]
    if clock.half:
        hours = hours % 12 + (12 if clock.half == "p" else 0)
    return 3600 * hours + 60 * minutes + seconds


KIND = Kind(compare, key)
