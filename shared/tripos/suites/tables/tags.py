"""Choosing runs by their tags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

Tags = Sequence[str]
"""Each is `KEY=VALUE`, or `KEY` for any value. Several values of one key are alternatives."""


def has_tags(tags: Mapping[str, str], wanted: Tags) -> bool:
    allowed = defaultdict(set)
    for text in wanted:
        key, _, value = (part.strip() for part in text.partition("="))
        allowed[key].add(value)
    return all(key in tags and values & {"", tags[key]} for key, values in allowed.items())
