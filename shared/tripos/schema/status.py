"""What a deployment has: its workers, its queues and its benchmarks."""

from pydantic import Field

from tripos.schema import graders
from tripos.schema.errors import InputError
from tripos.schema.fields import Record
from tripos.schema.graders import Traits as GraderTraits
from tripos.schema.jobs import Role
from tripos.schema.solvers import BUILT_IN, Traits


class Wait(Record):
    """How one run's jobs are faring on one worker, when all of them are held up."""

    jobs: int
    seconds: float = Field(description="How long all of them have been waiting.")
    reason: str


class WorkerInfo(Record):
    """What a worker says of itself."""

    name: str
    role: Role
    slots: int = Field(description="How many jobs the worker does at once for each model.")
    busy: int = 0
    draining: bool = False
    model: str | None = Field(None, description="The model it uses when a run names none.")
    solvers: list[str] = Field(default_factory=list)
    traits: dict[str, Traits] = Field(
        default_factory=dict, description="What each of the operator's own solvers needs."
    )
    graders: dict[str, GraderTraits] = Field(
        default_factory=dict, description="The operator's own graders, and what each needs."
    )
    sandbox: str | None = None
    models: list[str] = Field(
        default_factory=list, description="The models that the worker knows by name."
    )
    any_model: bool = Field(True, description="Whether the worker can call other models too.")
    only: list[str] | None = Field(None, description="The only models that it may serve.")
    stock: bool = Field(False, description="Whether it is a plain `rq worker`.")
    runs: dict[str, Wait | None] = Field(
        default_factory=dict, description="The runs that it has jobs of, and what they wait for."
    )


class Status(Record):
    """The workers, and how many jobs wait for them."""

    workers: list[WorkerInfo]
    queues: dict[str, int] = Field(
        description="How many entries wait in `solver`, `judge` and `results`."
    )
    suspended: bool = Field(False, description="Whether `rq suspend` is in force.")

    def traits(self, solver: str) -> Traits:
        told = (worker.traits[solver] for worker in self.workers if solver in worker.traits)
        return BUILT_IN.get(solver) or next(told, Traits())

    def grader(self, name: str) -> GraderTraits:
        """Raises `InputError` if no worker has it."""
        known = dict(graders.BUILT_IN)
        for worker in sorted(self.workers, key=lambda worker: not worker.draining):
            known |= worker.graders
        if name not in known:
            raise InputError(graders.unknown(name, known))
        return known[name]

    def slots(self, role: Role) -> int:
        return sum(w.slots for w in self.workers if w.role == role and not w.draining)


class Dataset(Record):
    name: str
    description: str
    problems: int
    repository: str | None = None
    revision: str | None = None
    url: str | None = None
    licence: str | None = None
    citation: str | None = None
    judge: str | None = None
    answer_kind: str | None = None
    repeat: int = 1
