"""What a reader left out of a source or guessed about it, as a run stores it."""

import os
import re

from tripos.problems.rows import Warn
from tripos.schema import limits
from tripos.schema.fields import storable

_ADDRESS = re.compile(r"\bhttps?://\S*[^\s.,;:)]")
_FOLDERS = re.compile(r"(?<![^\s(`'\"])(?:~?/|[A-Z]:\\)(?:[^\s/\\]+[/\\])+")


class Doubts:
    """Passes each warning on to `warn`, and keeps it without this machine's folders, since a
    run's reports are shared."""

    def __init__(self, warn: Warn | None, path: str = "") -> None:
        self._warn = warn
        self._found: dict[str, None] = {}
        typed = path.rstrip(os.sep)
        spellings = os.path.abspath(os.path.expanduser(typed)), os.path.expanduser(typed), typed
        self._paths = [each for each in spellings if os.sep in each and os.path.exists(each)]

    def __call__(self, text: str) -> None:
        if self._warn:
            self._warn(text)
        # A folder's name may hold a space, so the pattern alone would leave a part of it.
        for path in self._paths:
            text = text.replace(path, os.path.basename(path))
        text = _FOLDERS.sub("", _ADDRESS.sub("its address", text))
        self._found[" ".join(storable(text).split())[: limits.MAX_DOUBT_CHARS]] = None

    @property
    def kept(self) -> list[str]:
        found, room = list(self._found), limits.MAX_DOUBTS - 1
        if len(found) > limits.MAX_DOUBTS:
            found[room:] = [f"The source gave {len(found) - room:,} more warnings."]
        return found
