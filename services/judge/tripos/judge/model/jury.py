"""Asks every juror at once. A juror is one sample of one judge model."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from tripos.judge.submission import Submission

T = TypeVar("T")


async def poll(submission: Submission, ask: Callable[[str], Awaitable[T]]) -> list[T]:
    """What `ask` gives for each juror's model, in the order of the models."""
    samples = range(submission.settings.judge_samples)
    return await all_of(ask(model) for model in submission.judge_models for _ in samples)


async def all_of(calls: Iterable[Awaitable[T]]) -> list[T]:
    """A call that fails does not end the others, whose replies are being paid for."""
    results = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
