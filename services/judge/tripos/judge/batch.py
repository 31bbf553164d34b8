"""Grading in this process, with no broker, for a local `tripos grade`."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from tripos.judge import grading
from tripos.judge.registry import Registry
from tripos.judge.submission import Submission
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.models import Endpoints
    from tripos.runtime.settings import Settings


def grade_items(
    items: Iterable[GradeItem],
    judging: Judging,
    endpoints: Callable[[], "Endpoints"],
    *,
    registry: Registry | None = None,
    settings: Callable[[], "Settings"] | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> Iterator[Verdict]:
    """A verdict for each item, in order. `endpoints` is called only if a model may be, and
    `settings` only for an async grader."""
    registry = registry or Registry()
    loaded = registry.get(judging.judge)
    if loaded.traits.first and not judging.may_call_model:
        loaded = registry.get(loaded.traits.first)
    if not grading.is_async(loaded.grader.grade):
        submissions = (Submission(item, judging, voting=False) for item in items)
        return (grading.judge(loaded, each).verdict for each in submissions)
    from tripos.judge.stream import grade_stream

    return grade_stream(items, judging, registry, endpoints, settings and settings(), warn)
