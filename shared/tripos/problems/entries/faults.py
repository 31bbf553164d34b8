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
    examples: dict[str, str] = field(default_factory=dict)
    rows: int = 0
    unlisted: int = 0

    def add(self, place: str, causes: list[str], example: str) -> None:
        self.rows += 1
        for cause in causes:
            if cause not in self.places and len(self.places) == _CAUSES_SHOWN:
                self.unlisted += 1
                continue
            self.counts[cause] = self.counts.get(cause, 0) + 1
            if self.counts[cause] <= _PLACES_SHOWN:
                self.places.setdefault(cause, []).append(place)
                self.examples.setdefault(cause, example)

    def lines(self) -> list[str]:
        lines = []
        for cause, (first, *others) in self.places.items():
            file = first.rpartition(", ")[0] + ", "
            also = ", ".join(place.removeprefix(file) for place in others)
            if more := self.counts[cause] - 1 - len(others):
                also += f" and {more:,} more"
            lines.append(
                f"{first}: {self.examples[cause]}{cause}" + (f" (also {also})" if also else "")
            )
        return lines + ([f"and {self.unlisted:,} more faults"] if self.unlisted else [])


class Faults:
    def __init__(self, name: str, *, skip: bool) -> None:
        self._name, self.skips = name, skip
        self.advice = ""
        """Another way on, besides leaving the rows out."""
        self._bad = _Tally()

    def add(self, place: str, causes: list[str], example: str = "") -> None:
        """Rows are grouped by cause, and `example` is shown before it for the first of them."""
        if causes:
            self._bad.add(place, causes, example)
            if self._bad.rows > MAX_FAULTS and not self.skips:
                raise self._refusal(f"Reading stopped at the limit of {MAX_FAULTS:,} bad rows. ")

    @property
    def would_refuse(self) -> bool:
        return bool(self._bad.rows) and not self.skips

    def settle(self, reading: Reading) -> None:
        if self.would_refuse:
            raise self._refusal()
        if count := self._bad.rows:
            rows = "1 row" if count == 1 else f"{count:,} rows"
            causes = "; ".join(self._bad.lines())
            reading.warn(f"{self._name}: leaving out {rows} that cannot be used. {causes}")

    def _refusal(self, before: str = "") -> InputError:
        advice = f"{before}To leave out such rows, add --skip-bad (over REST, `skip_bad`)."
        return InputError("\n".join([*self._bad.lines(), advice + self.advice]))
