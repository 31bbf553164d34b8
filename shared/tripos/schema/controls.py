"""How judge models did on responses whose grades are known, and so which of them count."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from tripos.schema.fields import Record

ControlKind = Literal["answers", "proofs"]
_COUNTS = ("right", "right_accepted", "wrong", "wrong_accepted", "without_verdict")


class Controls(Record):
    """How a judge model did on responses that are known to be right or wrong."""

    model: str
    kind: ControlKind | None = Field(
        None,
        description="What the controls were. If null, the model's verdicts counted whatever it "
        "did on them.",
    )
    right: int = 0
    right_accepted: int = 0
    wrong: int = 0
    wrong_accepted: int = 0
    without_verdict: int = 0
    jurors: list["Controls"] = Field(
        default_factory=list, description="For a jury: the counts of each judge model."
    )

    @classmethod
    def tally(
        cls, model: str, kind: ControlKind, results: Sequence[tuple[bool, bool | None]]
    ) -> Self:
        """Each result is whether the control is right, and whether the model accepted it."""
        return cls(
            model=model,
            kind=kind,
            right=sum(right for right, _ in results),
            right_accepted=results.count((True, True)),
            wrong=sum(not right for right, _ in results),
            wrong_accepted=results.count((False, True)),
            without_verdict=sum(accepted is None for _, accepted in results),
        )

    @classmethod
    def together(cls, jurors: list["Controls"]) -> "Controls":
        if len(jurors) == 1:
            return jurors[0]
        sums = {name: sum(getattr(each, name) for each in jurors) for name in _COUNTS}
        names = ", ".join(each.model for each in jurors)
        return cls(model=names, kind=jurors[0].kind, jurors=jurors, **sums)

    @property
    def each(self) -> list["Controls"]:
        return self.jurors or [self]

    def of(self, model: str) -> "Controls":
        return next((each for each in self.jurors if each.model == model), self)

    @property
    def misses_right(self) -> bool:
        return self.right > 0 and self.right_accepted * 2 <= self.right

    @property
    def counts(self) -> bool:
        """For one model. One that only misses right answers may still accept an answer, but a mark
        for a proof is one number that has to be trusted both ways."""
        is_untried = self.without_verdict * 2 > self.right + self.wrong
        is_harsh = self.kind == "proofs" and self.misses_right
        return not (self.wrong_accepted or is_untried or is_harsh)

    @property
    def any_counts(self) -> bool:
        return any(each.counts for each in self.each)

    def doubts(self) -> list[str]:
        """A sentence or two on each model that failed."""
        advice = "Judge again with a stronger --judge-model."
        texts = []
        for each in self.each:
            if each.wrong_accepted and each.kind is None:
                what = "accepts wrong answers, so the score may be too high"
            elif not each.counts:
                what = "failed its controls, so its verdicts do not count"
            elif each.misses_right:
                what = "misses right answers, so what it rejects stays undecided"
            else:
                continue
            texts.append(f"The judge model {what}: {each}. {advice}")
        return texts

    def __str__(self) -> str:
        if self.jurors:
            return "; ".join(map(str, self.jurors))
        text = (
            f"{self.model} accepted {self.right_accepted} of {self.right} right "
            f"{self.kind or 'answers'} and {self.wrong_accepted} of {self.wrong} wrong ones"
        )
        return text + (
            f", and gave no verdict on {self.without_verdict}" * bool(self.without_verdict)
        )
