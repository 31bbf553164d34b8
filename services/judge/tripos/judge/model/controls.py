"""Controls: responses whose grades are known, on which a judge model is tried before it counts."""

import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib.resources import files
from typing import NamedTuple

from tripos.judge.model import answers
from tripos.judge.model.question import Asking
from tripos.judge.submission import Submission
from tripos.schema.problem import GradeItem


class Control(NamedTuple):
    item: GradeItem
    right: bool
    accepted: Callable[[Submission, str], Awaitable[bool | None]]
    """Whether the model that is named accepts it. None if the model gave no verdict."""


MakeControls = Callable[[Sequence[GradeItem]], list[Control]]
"""It is given a few of the run's own problems."""


def answer_controls(asking: Asking) -> MakeControls:
    def make(_: Sequence[GradeItem]) -> list[Control]:
        pairs = json.loads(files("tripos.judge.model").joinpath("controls.json").read_bytes())
        accepted = partial(_accepted, asking)
        return [Control(GradeItem.model_validate(pair), pair["right"], accepted) for pair in pairs]

    return make


async def _accepted(asking: Asking, submission: Submission, model: str) -> bool | None:
    finding = (await answers.ruling(submission, model, asking)).finding
    return None if finding in (None, "unsure") else finding in ("correct", "approximate")
