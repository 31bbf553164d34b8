"""Grading in this process, with no broker, for a local `tripos grade`."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from tripos.judge.modes import without_model
from tripos.schema.grade import Verdict
from tripos.schema.problem import GradeItem
from tripos.schema.settings import Judging

if TYPE_CHECKING:
    from tripos.models import Endpoints


def grade_items(
    items: Iterable[GradeItem], judging: Judging, endpoints: Callable[[], "Endpoints"]
) -> Iterator[Verdict]:
    """A verdict for each item, in order. `endpoints` is called only if a model may be."""
    if not judging.may_call_model:
        return (without_model(item, judging, voting=False).verdict for item in items)
    from tripos.judge.model.grading import grade_with_model

    return grade_with_model(items, judging, endpoints())
