"""Has the judge workers try a grader on a run's problems, before any call is paid for."""

from collections.abc import Iterable

from tripos.api.routes import grading
from tripos.api.routes.context import Services
from tripos.api.runs import identity
from tripos.api.runs.batches import Batch
from tripos.schema.errors import InputError
from tripos.schema.problem import GradeItem
from tripos.schema.status import Status

_SHOWN = 5


async def check(api: Services, batches: Iterable[Batch]) -> None:
    """Recorded responses cost nothing, so there only the attempts of a bad problem fail."""
    checked, status = set(), await api.status() or Status(workers=[], queues={})
    for batch in batches:
        judging = batch.judging
        judging.check_model()
        same = judging.judge, batch.contents
        if batch.recorded or not status.grader(judging.judge).has_check or same in checked:
            continue
        checked.add(same)
        items = [
            GradeItem(id=p.id, problem=p.problem, metadata=p.metadata, **identity.answer_key(p))
            for p in batch.problems.values()
        ]
        trial = grading.job(judging, task="check", rules_only=True)
        outcomes = await grading.ask(api, trial, items)
        if faults := [fault for outcome in outcomes for fault in outcome.faults]:
            more = [f"And {len(faults) - _SHOWN:,} more."] * (len(faults) > _SHOWN)
            raise InputError("\n".join(faults[:_SHOWN] + more))
