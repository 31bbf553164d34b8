"""The rows of a source that cannot be used, by cause, in little memory however many they are."""

from dataclasses import dataclass, field

from tripos.problems.limits import MAX_FAULTS
from tripos.problems.rows import Reading
from tripos.schema.errors import InputError

_CAUSES_SHOWN = 10
_PLACES_SHOWN = 6


@dataclass
class _Tally:
    places: dict[str, list[str]] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    rows: int = 0
    unlisted: int = 0

    def add(self, place: str, causes: list[str]) -> None:
        self.rows += 1
        for cause in causes:
            if cause not in self.places and len(self.places) == _CAUSES_SHOWN:
                self.unlisted += 1
                continue
            self.counts[cause] = self.counts.get(cause, 0) + 1
            if self.counts[cause] <= _PLACES_SHOWN:
                self.places.setdefault(cause, []).append(place)

    def lines(self) -> list[str]:
        lines = []
        for cause, (first, *others) in self.places.items():
            file = first.rpartition(", ")[0] + ", "
            also = ", ".join(place.removeprefix(file) for place in others)
            if more := self.counts[cause] - 1 - len(others):
                also += f" and {more:,} more"
            lines.append(f"{first}: {cause}" + (f" (also {also})" if also else ""))
        return lines + ([f"and {self.unlisted:,} more faults"] if self.unlisted else [])


class Faults:
    def __init__(self, name: str, *, skip: bool) -> None:
        self._name, self._skip = name, skip
        self._bad, self._unanswered = _Tally(), _Tally()

    def add(self, place: str, causes: list[str]) -> None:
        if causes:
            self._bad.add(place, causes)
            if self._bad.rows > MAX_FAULTS and not self._skip:
                raise self._refusal(f"Reading stopped at the limit of {MAX_FAULTS:,} bad rows. ")

    def leave_out(self, place: str, cause: str) -> None:
        """A request that failed is no fault of the file's, and no wrong answer."""
        self._unanswered.add(place, [cause])

    def settle(self, reading: Reading) -> None:
        if self._bad.rows and not self._skip:
            raise self._refusal()
        for tally, why in ((self._bad, "cannot be used"), (self._unanswered, "got no response")):
            if tally.rows:
                rows = "1 row" if tally.rows == 1 else f"{tally.rows:,} rows"
                reading.warn(f"{self._name}: leaving out {rows} that {why}")
                for line in tally.lines():
                    reading.warn(line)

    def _refusal(self, before: str = "") -> InputError:
        advice = f"{before}To leave out such rows, add --skip-bad (over REST, `skip_bad`)."
        return InputError("\n".join([*self._bad.lines(), advice]))
