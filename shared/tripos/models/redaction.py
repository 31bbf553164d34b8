"""Taking keys and addresses out of what a server says, since some echo what they were sent."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from tripos.schema.private import without_places

_MARK = "[redacted]"
# OpenAI echoes a wrong key with its middle starred out.
_STARRED = re.compile(r"(?<![\w-])[\w-]{2,40}\*{4,}[\w-]*")


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._all: list[str] = []
        self._places: set[str] = set()
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        spellings = {s for key in secrets for s in (key, quote(key, ""), json.dumps(key)[1:-1])}
        spellings.update(self._all)
        self._all = sorted((s for s in spellings if len(s) >= 4), key=len, reverse=True)
        self._unmistakable = [
            s
            for s in self._all
            if len(s) >= 16 or (len(s) >= 8 and not (s.isalpha() or s.isdigit()))
        ]

    def add_places(self, places: Iterable[str]) -> None:
        """Hosts and parts of URLs' paths, which an error may hold with nothing around them."""
        self._places.update(places)

    def error(self, text: str) -> str:
        text = without_places(self.keys(text))
        for place in sorted(self._places, key=len, reverse=True):
            text = re.sub(rf"(?<![\w-]){re.escape(place)}(?![\w-])", _MARK, text, flags=re.I)
        return text

    def keys(self, text: str) -> str:
        return _STARRED.sub(_MARK, _without(self._all, text))

    def reply(self, text: str) -> str:
        """Local servers take any word for a key, and `EMPTY` or `1234` may be part of an answer."""
        return _without(self._unmistakable, text)


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, _MARK)
    return text
