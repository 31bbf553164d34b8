"""Grading in this process, with no broker, for a local `tripos grade`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from tripos.judge import grading
from tripos.judge.grading import Loaded
from tripos.judge.registry import Registry
from tripos.judge.submission import Submission
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.models import Endpoints
    from tripos.runtime.settings import Settings


def grade_items(
    rows: Iterable[tuple[GradeItem, Judging]],
    endpoints: Callable[[], "Endpoints"],
    *,
    registry: Registry | None = None,
    settings: Callable[[], "Settings"] | None = None,
    warn: Callable[[str], None] = lambda text: None,
    on_interrupt: Callable[[], None] = lambda: None,
) -> Iterator[tuple[GradeItem, Verdict]]:
    """Each item with its verdict, in order. `endpoints` is called only if a model may be, and
    `settings` only for an async grader."""
    registry, rest = registry or Registry(), iter(rows)
    usual: tuple[Judging, Loaded] | None = None
    for item, judging in rest:
        if not usual or judging is not usual[0]:
            usual = judging, _first_grader(judging, registry)
            if grading.is_async(usual[1].grader.grade):
                from tripos.judge.stream import grade_stream

                rest = chain([(item, judging)], rest)
                given = settings and settings()
                yield from grade_stream(rest, registry, endpoints, given, warn, on_interrupt)
                return
        yield item, grading.judge(usual[1], Submission(item, judging, voting=False)).verdict


def _first_grader(judging: Judging, registry: Registry) -> Loaded:
    loaded = registry.get(judging.judge)
    first = loaded.traits.first
    return registry.get(first) if first and not judging.may_call_model else loaded
