"""Grades a stream of responses in order, with several calls to the judge model under way."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator

from tripos.judge.model.asking import JudgeModel, unanswered
from tripos.judge.modes import needs_model, without_model
from tripos.models import Endpoints, ModelError, Models, ModelUnavailable
from tripos.runtime.settings import Settings
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging, Limits

_LOOK_AHEAD = 1000


def grade_with_model(
    items: Iterable[GradeItem], judging: Judging, endpoints: Endpoints
) -> Iterator[Verdict]:
    """Raises `ModelUnavailable` at the first row that the model is needed for and cannot judge."""
    settings = Settings()
    name = endpoints.resolve(judging.judge_model or settings.model)
    models = Models(endpoints, settings)
    model = JudgeModel(models, name, judging, Limits().call_timeout, None)
    slots = asyncio.Semaphore(settings.concurrency)

    async def judge(item: GradeItem) -> Verdict:
        by_rules = without_model(item, judging, voting=False)
        if not needs_model(item, judging, by_rules):
            return by_rules.verdict
        try:
            async with slots:
                return (await model.judge(item, by_rules)).verdict
        except ModelUnavailable:
            raise
        except ModelError as error:
            return unanswered(by_rules, f"The judge model failed: {error}").verdict

    async def oldest() -> Verdict:
        return await window.popleft()

    async def close() -> None:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)
        await models.__aexit__()

    window: deque[asyncio.Task[Verdict]] = deque()
    with asyncio.Runner() as runner:
        try:
            for item in items:
                window.append(runner.get_loop().create_task(judge(item)))
                if len(window) > _LOOK_AHEAD:
                    yield runner.run(oldest())
            while window:
                yield runner.run(oldest())
        finally:
            runner.run(close())
