"""Where our verdicts differ from those of the harness whose log was judged."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tripos.runtime.terminal import count, excerpt, say
from tripos.schema.metadata import HARNESS, VERDICT

if TYPE_CHECKING:
    from tripos.schema.attempts import Attempt

_MOST_LISTED = 20
_VERDICT_WITHIN = 1000


class Disagreements:
    def __init__(self) -> None:
        self.compared = 0
        self._harness = "the file"
        self._theirs_correct = 0
        self._ours: Counter[str] = Counter()
        self._listed: list[str] = []

    def add(
        self,
        label: str,
        metadata: Mapping[str, Any],
        ours: str | None,
        reason: str | None,
    ) -> None:
        theirs = metadata.get(VERDICT)
        if ours is None or theirs not in ("correct", "incorrect"):
            return
        self.compared += 1
        self._theirs_correct += theirs == "correct"
        self._harness = str(metadata.get(HARNESS, self._harness))
        if ours != theirs:
            self._ours[ours] += 1
            if ours != "undecided" and len(self._listed) < _MOST_LISTED:
                why = excerpt(reason or "", 160)
                self._listed.append(f"  {label}: {theirs} there, {ours} here. {why}")

    def tell(self, where_to_find_all: str) -> None:
        if not self.compared:
            return
        ours, name = self._ours, self._harness
        differ = ours["correct"] + ours["incorrect"]
        theirs = f"{self._theirs_correct:,} of {count(self.compared, 'response')}"
        told = f"By the verdicts of {name}, {theirs} are correct."
        if differ:
            told += (
                f" Tripos disagrees on {differ:,}: it accepts {ours['correct']:,} that {name} "
                f"refused, and refuses {ours['incorrect']:,} that it accepted."
            )
        else:
            told += " Tripos agrees on every response that it decided."
        if ours["undecided"]:
            told += f" It leaves {ours['undecided']:,} undecided."
        say("\n".join([told, *self._listed]))
        if differ > len(self._listed):
            more = differ - len(self._listed)
            say(f"  and {more:,} more: see `metadata.{VERDICT}` in {where_to_find_all}.")


def tell_of_run(name: str, attempts: Iterable["Attempt"]) -> None:
    found = Disagreements()
    for seen, attempt in enumerate(attempts):
        if seen > _VERDICT_WITHIN and not found.compared:
            return
        label = f"{attempt.problem_id}, repeat {attempt.repeat}"
        found.add(label, attempt.metadata, attempt.verdict, attempt.reason)
    found.tell(f"`tripos export {name}`")
