"""Does a judge job: grades its responses, tries its judge models, or checks its problems."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tripos.judge import grading
from tripos.judge.calls import Calls
from tripos.judge.grading import Loaded
from tripos.judge.model import jury
from tripos.judge.model.controls import Control
from tripos.judge.registry import Registry, controls_of
from tripos.judge.submission import Grade, NoReply, Submission
from tripos.lean import Lean
from tripos.models import Endpoints, ModelError, Models, ModelUnavailable
from tripos.models.endpoints import NO_MODEL
from tripos.sandbox.base import SandboxError
from tripos.sandbox.lazy import LazySandbox
from tripos.schema.controls import Controls
from tripos.schema.errors import InputError
from tripos.schema.grade import Judgement
from tripos.schema.jobs import Blocked, Failed, Judged, JudgeJob
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Prices


class Judge:
    """What a worker keeps from one job to the next. `endpoints` and `models` are called only when
    a judge model is wanted."""

    def __init__(
        self,
        registry: Registry,
        endpoints: Callable[[], Endpoints],
        models: Callable[[], Models],
        sandbox: LazySandbox,
        lean: Lean,
        default_model: str | None = None,
    ) -> None:
        self._registry, self._endpoints, self._models = registry, endpoints, models
        self._sandbox, self._lean, self._default_model = sandbox, lean, default_model

    async def do(self, job: JudgeJob, *, voting: bool = True) -> Judged | Failed | Blocked:
        try:
            loaded = self._registry.for_judging(job.judging)
            names = self._judge_models(job)
            prices = self._prices(job, names)
        except InputError as error:
            return Blocked(reason=str(error))
        calls = Calls(job, names, self._models, self._sandbox.get, self._lean, prices)
        outcome: Judged | Failed
        try:
            if job.task == "check":
                outcome = await _check(loaded, job, calls)
            elif job.task == "controls":
                outcome = Judged(judgements=[], controls=await _try_controls(loaded, job, calls))
            else:
                outcome = Judged(judgements=await self._grade(loaded, job, calls, voting))
        except (ModelError, SandboxError) as error:
            outcome = Failed(error=f"The grader {loaded.name!r} failed: {error}", resumable=True)
        if calls.blocked:
            return Blocked(reason=str(calls.blocked), usage=calls.usage)
        outcome.usage = calls.usage
        return outcome

    def _judge_models(self, job: JudgeJob) -> list[str]:
        if job.rules_only or not job.judging.may_call_model:
            return []
        names = job.judging.judge_models
        if not names:
            if not (default := self._endpoints().default_model or self._default_model):
                raise InputError(NO_MODEL)
            names = [default]
        tried = job.controls
        return [name for name in names if not tried or tried.of(name).counts]

    async def _grade(
        self, loaded: Loaded, job: JudgeJob, calls: Calls, voting: bool
    ) -> list[Judgement]:
        """A job that is `rules_only` leaves what a model must decide to a job of its own."""
        submissions = [Submission(item, job.judging, calls, voting=voting) for item in job.items]
        left_to_model = job.rules_only and job.judging.may_call_model
        unfit = job.controls and not calls.judge_models and not job.rules_only
        if loaded.traits.first and not calls.judge_models:
            loaded = self._registry.get(loaded.traits.first)
        elif left_to_model or unfit:
            waiting = [grading.judgement(loaded, each, Grade(None)) for each in submissions]
            return [_left(each, job.controls if unfit else None) for each in waiting]
        if grading.is_async(loaded.grader.grade):
            judgements = await jury.all_of(grading.judge_async(loaded, s) for s in submissions)
        else:
            judgements = await asyncio.to_thread(
                lambda: [grading.judge(loaded, each) for each in submissions]
            )
        if left_to_model or unfit:
            for judgement in judgements:
                if judgement.verdict.verdict == "undecided":
                    _left(judgement, job.controls if unfit else None)
        return judgements

    def _prices(self, job: JudgeJob, names: list[str]) -> dict[str, Prices]:
        """Each judge model's prices. They are empty if any juror has none, because a part of the
        cost would pass for the whole."""
        found = {}
        for name in names:
            own = job.prices if name == job.priced_model else None
            with suppress(InputError):
                own = own or self._endpoints().find(name).prices
            if prices := own or job.judge_prices:
                found[name] = prices
            elif job.needs_prices:
                raise InputError(
                    f"The money budget cannot be kept without prices for the judge model {name!r}. "
                    "Give --judge-prices (`judge_prices`), or a `price` in the config list, or "
                    "remove the budget."
                )
        return found if len(found) == len(names) else {}


def _left(judgement: Judgement, failed: Controls | None) -> Judgement:
    """An undecided response waits for the judge model, unless that has `failed` its controls."""
    if failed:
        judgement.verdict.reason += f" The judge model does not count: in its controls, {failed}."
    judgement.needs_model = not failed
    return judgement


async def _check(loaded: Loaded, job: JudgeJob, calls: Calls) -> Judged:
    async def fault(item: GradeItem) -> str | None:
        found = loaded.grader.check and await loaded.grader.check(
            Submission(item, job.judging, calls)
        )
        return f"Problem {item.id!r} {found}" if found else None

    return Judged(
        judgements=[], faults=list(filter(None, await jury.all_of(map(fault, job.items))))
    )


async def _try_controls(loaded: Loaded, job: JudgeJob, calls: Calls) -> Controls:
    cases = controls_of(loaded.name)(job.items)

    async def trial(model: str) -> Controls:
        errors: list[ModelError] = []

        async def accepted(case: Control) -> bool | None:
            try:
                return await case.accepted(Submission(case.item, job.judging, calls), model)
            except ModelUnavailable:
                raise
            except ModelError as error:
                errors.append(error)
            except NoReply:
                pass
            return None

        results = await jury.all_of(map(accepted, cases))
        # A filter may stop the control that holds an instruction. More than that is an outage.
        if len(errors) > 1:
            raise errors[0]
        pairs = [(case.right, result) for case, result in zip(cases, results, strict=True)]
        return Controls.tally(model, loaded.traits.controls or "answers", pairs)

    return Controls.together(await jury.all_of(map(trial, calls.judge_models)))
