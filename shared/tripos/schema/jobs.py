"""What travels through the broker: jobs to the workers, and results back."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, JsonValue

from tripos.schema.batches import WITH_BYTES, BatchReport, Deferred
from tripos.schema.blobs import pack_any
from tripos.schema.controls import Controls
from tripos.schema.fields import Record, Text
from tripos.schema.grade import Judgement
from tripos.schema.image import Image
from tripos.schema.message import Ending, Message
from tripos.schema.private import Shareable
from tripos.schema.problem import GradeItem
from tripos.schema.served import Served
from tripos.schema.settings import Judging, Prices, Sampling, Shot
from tripos.schema.usage import Usage

Role = Literal["solver", "judge"]
Suspicion = Literal["none", "shared", "alone"]
"""Whether a job may have killed its worker: it cannot have, it is one of several, or it must."""
FATAL_STRIKES = 3


class Queue(NamedTuple):
    """Each model has one, and so have the rules. A worker has its slots once for each."""

    role: Role
    model: str | None = None
    """`None` for jobs that call no model, and empty for a judge worker's default model."""


RULES = Queue("judge")


def solving_queue(model: str | None) -> Queue:
    return Queue("solver", model or None)


def judging_queue(judging: Judging) -> Queue:
    """A jury's jobs go to the workers that have its first model."""
    return Queue("judge", next(iter(judging.judge_models), "")) if judging.may_call_model else RULES


class Ticket(Record):
    """Whom a job is for. Its result carries it back."""

    job: str
    """Unique to one sending; letters, digits and dashes."""
    role: Role = "solver"
    run: str | None = None
    attempts: list[int] = Field(default_factory=list)
    strikes: int = 0
    """How many workers have died with this work in hand."""
    reply_to: str | None = None
    """Set by the broker on a job that someone waits for."""


class SolveJob(Record):
    """One attempt to solve. It has no field for the reference answer."""

    role: Literal["solver"] = "solver"
    ticket: Ticket
    problem: str
    images: list[str] = Field(default_factory=list)
    """Their hashes. The broker holds the pictures apart from the jobs."""
    model: str
    solver: str
    prompts: dict[str, str]
    sampling: Sampling
    max_turns: int | None
    code_timeout: float
    call_timeout: float | None = None
    prices: Prices | None = None
    template: str | None = None
    shots: list[Shot] = Field(default_factory=list)
    session: bool = False
    seed: int | None = None
    """This repeat's own, if the run has a `sampling_seed`."""
    code: str | None = None
    """The hash of a user's solver when the run began. A worker with other code may not join it."""
    best_of: int | None = None
    verifier_model: str | None = None
    verifier_prices: Prices | None = None
    served: list[Served] | None = None
    """What answered the run so far, which no other model may join. None if any may."""
    identify: bool = False
    """Solve nothing: only say, in the outcome's provenance, which model is served."""
    steps: list[JsonValue] = Field(default_factory=list)
    """What earlier tries gave to `record_step`, oldest first."""

    @property
    def queue(self) -> Queue:
        return solving_queue(self.model)

    @property
    def all_images(self) -> list[str]:
        return self.images


class JudgeJob(Record):
    """Responses to judge, one for each of the ticket's attempts if it has any."""

    role: Literal["judge"] = "judge"
    ticket: Ticket
    task: Literal["grade", "controls", "check"] = "grade"
    """`controls` tries the judge models and `check` the grader, on `items` with no response."""
    items: list[GradeItem]
    packed: dict[int, bytes] = Field(default_factory=dict, exclude=True)
    """The long responses as they are stored, by their places. A broker may send these instead."""
    images: list[list[str]] = Field(default_factory=list)
    """For each item, the hashes of its pictures, if the grader may look at them."""
    prices: Prices | None = None
    priced_model: str | None = None
    """The model that `prices` were given for."""
    judge_prices: Prices | None = None
    """For other models that have no price in the config list."""
    needs_prices: bool = False
    """The job is under a money budget, which could not count a model with no prices."""
    controls: Controls | None = None
    """How the judge models did on their controls. Those that failed are not asked."""
    judging: Judging
    call_timeout: float | None = None
    rules_only: bool = False
    """Call no model. What is the model's to decide comes back as `needs_model`."""
    steps: list[JsonValue] = Field(default_factory=list)
    """What earlier tries at its one attempt gave to `record_step`, oldest first."""

    @property
    def queue(self) -> Queue:
        return RULES if self.rules_only else judging_queue(self.judging)

    @property
    def all_images(self) -> list[str]:
        return [sha256 for hashes in self.images for sha256 in hashes]


class BatchJob(Record):
    """One exchange with a provider's batch API. Its outcome is a `BatchReport`."""

    model_config = WITH_BYTES

    role: Role
    ticket: Ticket
    first_ticket: str
    """The job's id when it was first sent. Only that sending may submit."""
    queue_model: str | None
    model: str
    action: Literal["submit", "find", "poll", "cancel", "collect", "remove"]
    batch: str
    """Our own id for it."""
    provider_id: str = ""
    bodies: dict[int, bytes] = Field(default_factory=dict)
    """To submit, by their requests' ids."""
    wanted: dict[int, tuple[str, str]] = Field(default_factory=dict)
    """To collect: each request's `key` and `sent`."""
    has_answers: bool = False
    size: int = 0
    sent_at: float = 0
    others: list[str] = Field(default_factory=list)
    """To find it: the providers' ids of batches that are known not to be this one."""
    may_give_up: bool = False

    @property
    def queue(self) -> Queue:
        return Queue(self.role, self.queue_model)

    @property
    def all_images(self) -> list[str]:
        return []  # Its requests hold their own.


class Provenance(Record):
    """What only the solver worker knows about how an attempt was made."""

    prompts: dict[str, str] = Field(default_factory=dict)
    sandbox: str | None = None
    versions: dict[str, str] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    """Departures from the settings, such as a temperature that the model refused."""
    served: Served | None = None


class Packable(Record):
    """Its long texts can be put in their stored form early: on Redis the workers, which are many,
    do that for the API, which is one."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    blobs: list[bytes] = Field(default_factory=list)


class Solved(Packable):
    kind: Literal["solved"] = "solved"
    response: Text
    messages: list[Message]
    ending: Ending
    usage: Usage
    provenance: Provenance
    images: list[Image] = Field(default_factory=list)
    """Those in `messages` that the solver made."""

    def packed(self) -> Self:
        """With the response and the messages moved to `blobs`."""
        if self.blobs:
            return self
        messages = [message.stored() for message in self.messages]
        blobs = [pack_any(self.response), pack_any(messages)]
        return self.model_copy(update={"response": "", "messages": [], "blobs": blobs})


class Judged(Record):
    kind: Literal["judged"] = "judged"
    judgements: list[Judgement]
    controls: Controls | None = None
    faults: list[Text] = Field(default_factory=list)
    """What a `check` found wrong with the problems."""
    usage: Usage = Field(default_factory=Usage)


class Failed(Record):
    """This job cannot be done, through no fault in the model's mathematics."""

    kind: Literal["failed"] = "failed"
    error: Shareable
    messages: list[Message] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)
    resumable: bool = False
    """A server or the sandbox was at fault, so a retry may go on from the steps so far."""


class Blocked(Record):
    """No job of this run can be done until someone acts, so the run pauses and the job waits."""

    kind: Literal["blocked"] = "blocked"
    reason: Shareable
    usage: Usage = Field(default_factory=Usage)
    """Only what this try spent; the API adds up the tries."""


class Progress(Packable):
    """Steps of a job that is still under way."""

    kind: Literal["progress"] = "progress"
    first: int
    """How many of the job's steps came before these."""
    steps: list[JsonValue]
    usage: Usage
    """Of all the job's steps so far."""

    def packed(self) -> Self:
        """With each step moved to `blobs`."""
        blobs = self.blobs or list(map(pack_any, self.steps))
        return self.model_copy(update={"steps": [], "blobs": blobs})


class Returned(Record):
    """The job was not done, and nobody is doing it."""

    kind: Literal["returned"] = "returned"
    suspicion: Suspicion = "none"

    def strikes(self, before: int) -> int:
        return before + (self.suspicion != "none")

    def failure(self, before: int) -> Failed | None:
        """Only a job that was alone is ever found guilty, so its neighbours never fail with it."""
        if self.suspicion != "alone" or (deaths := self.strikes(before)) < FATAL_STRIKES:
            return None
        return Failed(
            error=f"Its worker died {deaths} times. The last time, the worker had no other job, "
            "so this job is the likely cause."
        )


class Held(Record):
    """The job's worker has been out of reach, and is still doing it."""

    kind: Literal["held"] = "held"


Job = SolveJob | JudgeJob | BatchJob
Outcome = Solved | Judged | Failed | Blocked | Deferred | BatchReport


class Result(Record):
    ticket: Ticket
    outcome: Annotated[Outcome | Progress | Returned | Held, Field(discriminator="kind")]
