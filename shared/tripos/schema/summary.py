"""A run's state and score, as the API answers with them."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from tripos.schema.controls import Controls
from tripos.schema.fields import Record
from tripos.schema.jobs import Provenance
from tripos.schema.message import Ending
from tripos.schema.settings import RunSettings
from tripos.schema.usage import Usage

Interval = tuple[float, float]
Finding = Literal["worse", "not_worse", "not_shown"]
RunStatus = Literal["running", "paused", "cancelled", "finished"]
Loss = Literal[
    "wrong_answer",
    "no_answer",
    "wrong_form",
    "truncated",
    "context_overflow",
    "turn_cap",
    "failed",
    "undecided",
]


SETTLED = "The comparison is settled. Resume the run to score the rest."
"""The message of a run that its gate has paused."""
INCOMPLETE = (
    "The outcome is `not_shown`, and would be `worse` if the attempts that have no score went "
    "against it."
)


REGRESSION = 3


def exit_code(outcome: str, incomplete: bool, unsettled: str) -> int:
    """Of a command that was given `--max-drop`."""
    if outcome == "worse" or (outcome == "not_shown" and unsettled == "fail"):
        return REGRESSION
    return 1 if incomplete else 0


class Counts(Record):
    """Attempts. `pending` is all that are neither judged nor failed."""

    total: int = 0
    pending: int = 0
    correct: int = 0
    incorrect: int = 0
    undecided: int = 0
    failed: int = 0


class Score(Record):
    """The score of a run, or of a part of one."""

    problems: int
    counts: Counts
    accuracy: float | None = Field(
        description="The mean score of the judged attempts, with an undecided one as 0."
    )
    interval: Interval | None = Field(
        description="A 95% interval for `accuracy`. It allows for any score of the failed and "
        "undecided attempts."
    )
    bounds: Interval | None = Field(
        description="The accuracy if every failed and undecided attempt were wrong, and if all "
        "were right."
    )


class Rate(Record):
    value: float
    interval: Interval


class AuditReport(Record):
    """The judge's error, measured on a random sample that a person reviewed blind."""

    size: int
    seed: int
    reviewed: int = Field(
        description="The blind decisions that count. Counting stops at the sample's first attempt "
        "with no decision."
    )
    waiting: int = Field(
        0, description="Later decisions, which count once the attempts before them are decided."
    )
    accepted: int = Field(0, description="The reviewed attempts that the judge accepted.")
    rejected: int = Field(0, description="The other reviewed attempts.")
    false_accepts: int
    false_rejects: int
    false_accept_rate: Rate | None = Field(
        description="The share of `accepted` that the person found wrong."
    )
    false_reject_rate: Rate | None = Field(
        description="The share of `rejected` that the person found right."
    )
    judge_accuracy: float | None = Field(
        None, description="The run's mean score before any review. The correction starts from it."
    )
    bias: Rate | None = Field(None, description="The judge's score minus the person's, on average.")
    mean_error: float | None = Field(
        None, description="The mean distance between the judge's score and the person's."
    )
    corrected_accuracy: Rate | None


class Effort(Record):
    """Per solved attempt."""

    turns: float
    tokens: float
    code_errors: float
    seconds: float = Field(description="The mean latency.")
    median_seconds: float = Field(description="Latency, accurate to within 5%.")
    p95_seconds: float = Field(description="Latency, accurate to within 5%.")


class _Heading(Record):
    """As the last base of `Summary`, these fields come first in its JSON."""

    id: str
    name: str
    status: RunStatus
    message: str | None = Field(None, description="Why the run is paused, or what it waits for.")


class GateReport(Record):
    """How a run compares with the one that it is run `against`."""

    outcome: Literal["open", Finding] = Field(
        description="Whether the run is worse by more than `max_drop`. `not_shown`: the run has "
        "finished, and neither could be shown."
    )
    incomplete: bool = Field(False, description=INCOMPLETE)
    unsettled: Literal["pass", "fail"] = Field("pass", description="The run's setting.")
    problems: int = Field(description="How many problems the outcome rests on.")
    difference: float | None = Field(description="This run minus the baseline, on those problems.")
    conclusion: str


class Summary(Score, _Heading):
    """A run: its state, its score and all that is needed to repeat it."""

    calls_in_batches: int = Field(0, description="Calls that wait at a provider's batch API.")
    in_flight: int = Field(description="Attempts that are with the workers now.")
    created_at: datetime
    finished_at: datetime | None
    clusters: int | None = Field(
        None,
        description="How many distinct problems there are. Copies and translations count as one.",
    )
    partial_credit: bool = Field(False, description="Some attempt scored between 0 and 1.")
    rerun_interval: Interval | None = Field(
        None,
        description="A 95% interval for the accuracy of endless repeats of these same problems. "
        "Null without repeats.",
    )
    rerun_error: float | None = Field(
        None, description="The standard deviation of `accuracy` over reruns on these problems."
    )
    gate: GateReport | None = None
    warnings: list[str] = Field(default_factory=list, description="Reasons to doubt the score.")
    pass_at_k: dict[str, float]
    maj_at_k: dict[str, float]
    by_subject: dict[str, Score]
    by_level: dict[str, Score]
    by_subject_and_level: dict[str, dict[str, Score]]
    losses: dict[Loss, int] = Field(description="Why attempts did not score. Each is counted once.")
    endings: dict[Ending, int] = Field(description="Why the chats ended.")
    approximate: int
    reviewed: int = Field(description="Attempts that a person gave a verdict on.")
    to_review: int
    changed: int = Field(description="Verdicts that the latest re-judging changed.")
    audit: AuditReport | None
    usage: Usage
    judge_usage: Usage
    judge_controls: Controls | None = Field(
        None,
        description="How the judge model did on its controls, which are responses with known "
        "verdicts. Null if the run has not needed the model.",
    )
    effort: Effort | None
    settings: RunSettings
    source: str | None = Field(None, description="The name of its file or data set.")
    problems_hash: str
    provenance: list[Provenance] = Field(
        description="Each combination of prompts, sandbox, versions and served model that made "
        "attempts."
    )
    version: str = Field(description="The version of Tripos that made the run.")

    def metrics(self) -> dict[str, float]:
        """The figures as plain numbers, such as `accuracy`, `pass_at_8` and `subject/Algebra`.

        TensorBoard, Weights & Biases and MLflow take these names. What is not known is left out.
        """
        low, high = self.interval or (None, None)
        groups: dict[str, dict[Any, Any]] = {
            "": {"accuracy": self.accuracy, "accuracy_low": low, "accuracy_high": high},
            "pass_at_": self.pass_at_k,
            "maj_at_": self.maj_at_k,
            "subject/": {name: score.accuracy for name, score in self.by_subject.items()},
            "level/": {name: score.accuracy for name, score in self.by_level.items()},
            "counts/": dict(self.counts),
            "endings/": self.endings,
            "usage/": dict(self.usage),
            "judge_usage/": dict(self.judge_usage),
            "per_attempt/": dict(self.effort or {}),
        }
        flat: dict[str, float] = {}
        for prefix, figures in groups.items():
            for key, value in figures.items():
                name = prefix + re.sub(r"[^\w-]+", "_", str(key))
                while name in flat:  # Two subjects may differ only in their punctuation.
                    name += "_"
                if isinstance(value, int | float):
                    flat[name] = float(value)
        return flat
