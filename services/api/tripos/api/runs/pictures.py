"""A batch is never asked without its pictures, unless that was meant."""

from collections.abc import Iterable

from tripos.schema.errors import InputError
from tripos.schema.image import MARK
from tripos.schema.metadata import IMAGES_LEFT_OUT
from tripos.schema.problem import GradeItem, Problem
from tripos.schema.settings import Judging, RunSettings


def count(problem: Problem) -> int:
    """How many pictures the problem has, or shows that it should have."""
    noted = problem.metadata.get(IMAGES_LEFT_OUT)
    marks = {number for number in MARK.findall(problem.problem) if number}
    return len(problem.images) or (noted if isinstance(noted, int) else len(marks))


def left_out(problem: Problem) -> Problem:
    if not (had := count(problem)):
        return problem
    metadata = {**problem.metadata, IMAGES_LEFT_OUT: had}
    return problem.model_copy(update={"images": [], "metadata": metadata})


def are_left_out(settings: RunSettings, kept: Iterable[Problem], sample: Iterable[Problem]) -> bool:
    """Whether `no_images` makes a difference. Without it, a missing picture is refused."""
    if settings.no_images:
        return (not settings.is_recorded or settings.may_call_model) and any(map(count, kept))
    for problem in () if settings.is_recorded else sample:
        if not problem.images and count(problem):
            raise InputError(
                f"Problem {problem.id!r} needs a picture, and has none in `images`. To run "
                "without pictures, add --no-images (`no_images`)."
            )
    return False


def check_judge_sees(run: RunSettings, judging: Judging, problems: Iterable[GradeItem]) -> None:
    """Recorded responses that the rules graded may have been stored without their pictures."""
    is_blind = any(IMAGES_LEFT_OUT in problem.metadata for problem in problems)
    if is_blind and judging.may_call_model and not run.no_images:
        raise InputError(
            "A judge model needs the problems' pictures, and this run was stored without them. "
            "Run its file again with this judge, and with the pictures or --no-images."
        )
