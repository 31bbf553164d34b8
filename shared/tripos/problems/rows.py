"""What every format is read into, and the state of one reading."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from tripos.problems import limits
from tripos.problems.fields import Fields
from tripos.problems.needs import Needs
from tripos.problems.pictures import Opener, Pictures
from tripos.schema.errors import InputError
from tripos.schema.limits import MAX_BODY_BYTES

Warn = Callable[[str], None]
Cells = Mapping[str, Any]

OF_RESPONSES = ("response", "responses", "verdict")


class Row(NamedTuple):
    """One record under its file's own field names, or the reason why it cannot be read."""

    where: str
    cells: Cells
    fault: str | None = None
    default_id: str | None = None
    """An id that the row's place gives it, such as its path in MATH's tree."""
    part: str = ""
    """Its file or sheet, where the source has several."""
    beside: Cells = MappingProxyType({})
    """What the source says of all its rows, such as a log's header."""
    path: str = ""
    """Its file's whole path, in which some harnesses keep the model's name."""
    open_picture: Opener | None = None
    has_ids: bool = True
    """If not, what passes for its id only numbers the rows."""


class Damaged(NamedTuple):
    """A cell whose value is lost. That matters only if its column is used."""

    shown: str
    cause: str


class Reading:
    """The options of one load, what it has found and said, and the room that it has left."""

    def __init__(
        self,
        fields: Mapping[str, str] | None = None,
        split: str | None = None,
        warn: Warn | None = None,
        *,
        encoding: str | None = None,
        settings: Mapping[str, Any] | None = None,
        upload_bytes: int | None = None,
    ) -> None:
        self.fields = Fields(fields or {})
        self.split = split
        self.encoding = encoding
        """That of every text file, if the user named it."""
        try:
            b"a".decode(encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding: {encoding!r} is not an encoding; give a name such as utf-8 or "
                "windows-1250"
            ) from None
        self.answer_kind: str | None = None
        """The kind that the source declares for all its problems."""
        self.needs = Needs(settings or {})
        self.is_upload = upload_bytes is not None
        self.open_files = ExitStack()
        """What stays open until the chosen problems' pictures have been read from it."""
        self.pictures = Pictures(
            self.open_files, MAX_BODY_BYTES if self.is_upload else limits.MAX_PICTURES_BYTES
        )
        self.responses: tuple[Iterable[Row], Reading] | None = None
        """Rows that hold the responses to this source's problems, and how they are read."""
        self.holds_responses_only = False
        self.is_thinned = False
        """Only the rows that may be in the sample are read, of a source too large for one run."""
        self.shared_id: str | None = None
        """The column of ids that the user named, which a file of responses may have too."""
        self.takes_any_model = False
        """The responses are by whichever model the user names."""
        self.subjects: dict[str, str] = {}
        """Each subject's first spelling, which its other spellings are given."""
        self.layouts: dict[str, bool] = {}
        """The layouts that were recognised, and whether each is a harness's log."""
        self.unused: dict[str, None] = {}
        """The columns that became metadata."""
        self.filters: dict[str, str] = {}
        """For a file that has each row once for every way of scoring it, the way that is kept."""
        self._upload_bytes = upload_bytes or 0
        self._room = limits.MAX_UNPACKED_BYTES
        self._warn = warn
        self._said: set[str] = set()

    def warn(self, message: str, *, once: str | None = None) -> None:
        """Of the warnings with the same `once`, only the first is given."""
        if once is not None:
            if once in self._said:
                return
            self._said.add(once)
        if self._warn is not None:
            self._warn(message)

    def of_responses(self) -> "Reading":
        """The reading of a file of responses to this source, which takes over their fields."""
        own = {**self.fields.chosen, **dict.fromkeys(self.fields.ignored, "")}
        theirs = {name: own.pop(name) for name in OF_RESPONSES if name in own}
        if way := self.fields.choice_way:
            own[way] = own.pop("answer")
        self.fields = Fields(own | {"response": "", "responses": ""})
        other = copy.copy(self)
        other.fields, other.split, other.holds_responses_only = Fields(theirs), None, True
        other.shared_id = own.get("id")
        self.layouts["responses joined by id"] = True
        return other

    def refuse_split(self, name: str) -> None:
        if self.split is not None:
            raise InputError(f"{name} has no splits, so --split {self.split} cannot apply")

    def spend(self, size: int) -> None:
        """Count against what an upload may unpack to."""
        self._room -= size
        if self.is_upload and self._room < 0:
            most = limits.MAX_UNPACKED_BYTES // 2**20
            raise InputError(f"the file unpacks to more than {most} MiB")

    def hold(self, name: str, size: int, values: int = 0) -> None:
        """Check a piece that must be in memory at once. What was sent unpacked is always let in."""
        if self.is_upload and (
            size > max(limits.MAX_PIECE_BYTES, self._upload_bytes)
            or values > max(limits.MAX_PIECE_VALUES, self._upload_bytes // 8)
        ):
            raise InputError(
                f"{name} has a row or a document of more than {limits.MAX_PIECE_BYTES // 2**20} "
                f"MiB or {limits.MAX_PIECE_VALUES:,} values, the limit for a compressed upload"
            )


def listed(names: Iterable[object], most: int = 12) -> str:
    rest = iter(names)
    shown = ", ".join(str(name)[:80] for name in islice(rest, most))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown
