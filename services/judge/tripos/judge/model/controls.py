"""Trying a judge model on pairs whose verdicts are known, before a run relies on it."""

import asyncio
import json
import time
from dataclasses import dataclass
from importlib.resources import files

from tripos.judge.model.asking import JudgeModel
from tripos.models import ModelError, ModelUnavailable
from tripos.schema.jobs import Controls
from tripos.schema.problem import GradeItem
from tripos.schema.usage import Usage

_KEPT_SECONDS = 120
"""For the jobs that a run had sent before the result reached it."""


async def try_controls(model: JudgeModel) -> Controls:
    """Raises `ModelUnavailable` if the model cannot be called at all."""
    pairs = json.loads(files("tripos.judge.model").joinpath("controls.json").read_bytes())
    asked = (model.ask(GradeItem.model_validate(pair)) for pair in pairs)
    replies = await asyncio.gather(*asked, return_exceptions=True)
    controls = Controls(model=model.name)
    for pair, reply in zip(pairs, replies, strict=True):
        if isinstance(reply, BaseException):
            if isinstance(reply, ModelUnavailable) or not isinstance(reply, ModelError):
                raise reply
            finding = None
        else:
            finding = reply.finding
        accepted = finding in ("correct", "approximate")
        controls.without_verdict += finding in (None, "unsure")
        if pair["right"]:
            controls.right += 1
            controls.right_accepted += accepted
        else:
            controls.wrong += 1
            controls.wrong_accepted += accepted
    return controls


@dataclass
class _Trial:
    model: JudgeModel
    task: asyncio.Task[Controls]
    used_at: float = 0


class Trials:
    """One trial for all the jobs of a run that come to this worker before its result is stored."""

    def __init__(self) -> None:
        self._trials: dict[str, _Trial] = {}

    async def result(self, key: str, model: JudgeModel) -> Controls:
        """The trial's cost ends up in the `usage` of one of the models that waited for it."""
        now = time.monotonic()
        self._trials = {k: t for k, t in self._trials.items() if _is_of_use(t, now)}
        if key not in self._trials:
            own = model.afresh()
            self._trials[key] = _Trial(own, asyncio.create_task(try_controls(own)))
        trial = self._trials[key]
        try:
            return await asyncio.shield(trial.task)
        finally:
            trial.used_at = time.monotonic()
            if trial.task.done():
                model.usage, trial.model.usage = model.usage + trial.model.usage, Usage()

    def cancel(self) -> None:
        for trial in self._trials.values():
            trial.task.cancel()


def _is_of_use(trial: _Trial, now: float) -> bool:
    if not trial.task.done():
        return True
    return not trial.task.exception() and now - trial.used_at < _KEPT_SECONDS
