"""Reading the API's two kinds of stream: JSON Lines and server-sent events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Event(NamedTuple):
    event: str
    data: str


def lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines only, so that a stream which breaks off never yields half a record.

    httpx's `iter_lines` also splits at U+2028 and U+0085, which JSON strings may hold as they are.
    """
    held: list[bytes] = []
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*held, end]).removesuffix(b"\r")
            held.clear()
        held.append(rest)


def events(chunks: Iterable[bytes]) -> Iterator[Event]:
    """As the API writes them. httpx has no reader of events."""
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for line in lines(chunks):
        name, _, value = line.decode().partition(":")
        fields[name].append(value.removeprefix(" "))
        if not line:
            if "data" in fields:
                yield Event("".join(fields["event"]), "\n".join(fields["data"]))
            fields.clear()
