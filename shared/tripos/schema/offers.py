"""The models that the live workers can call, by name only."""

from collections.abc import Iterable

from pydantic import Field

from tripos.schema.fields import Record
from tripos.schema.status import WorkerInfo


class OfferedModel(Record):
    name: str = Field(description="A name or a tag, for a run's `model` or `judge_model`.")
    solvers: int = Field(0, description="How many live solver workers can call the model.")
    judges: int = Field(0, description="How many live judge workers can call the model.")
    default: bool = Field(
        False, description="A solver worker uses this model for a run that names no model."
    )


class OfferedModels(Record):
    models: list[OfferedModel]
    any_model: bool = Field(
        description="Some solver worker can also call models that are not listed."
    )


def offered(workers: Iterable[WorkerInfo]) -> OfferedModels:
    live = [worker for worker in workers if not worker.draining]
    models: dict[str, OfferedModel] = {}
    for worker in live:
        for name in worker.models if worker.only is None else worker.only:
            model = models.setdefault(name, OfferedModel(name=name))
            model.solvers += worker.role == "solver"
            model.judges += worker.role == "judge"
            model.default |= worker.role == "solver" and worker.model == name
    return OfferedModels(
        models=sorted(models.values(), key=lambda model: (not model.default, model.name)),
        any_model=any(w.role == "solver" and w.any_model and w.only is None for w in live),
    )
