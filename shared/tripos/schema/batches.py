"""Calls that go through a provider's batch API, as workers and the API tell each other of them."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from tripos.schema.fields import Record
from tripos.schema.private import Shareable
from tripos.schema.settings import Prices
from tripos.schema.usage import Usage

BatchState = Literal["new", "sending", "unsure", "open", "ended", "collected", "removed"]
"""`unsure`: its submission was interrupted, and the provider may or may not have it."""
WITH_BYTES = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class BatchRequest(Record):
    """One try at a call."""

    model_config = WITH_BYTES

    key: str
    """The call's, within its attempt."""
    model: str
    sent: str
    """A digest of the form that this try has."""
    body: bytes
    """As the provider gets it, packed."""
    size: int
    prompt_tokens: int
    """An estimate, for budgets."""
    max_tokens: int | None = None
    prices: Prices | None = None
    """The batch's own."""


class BatchResult(Record):
    """What came back for a request. It is stored as a step of its attempt."""

    batch_key: str
    id: str
    sent: str
    status: int
    body: Any
    others_were_answered: bool = False
    """So a fault lies with this request, and not with the server or the run's settings."""


class Deferred(Record):
    """The job is to run again once these requests have their results."""

    kind: Literal["deferred"] = "deferred"
    requests: list[BatchRequest]
    usage: Usage = Field(default_factory=Usage)


class BatchReport(Record):
    """The outcome of a `BatchJob`."""

    model_config = WITH_BYTES

    kind: Literal["batch"] = "batch"
    state: BatchState | None = None
    """None if it is as it was."""
    provider_id: str | None = None
    steps: dict[int, bytes] = Field(default_factory=dict)
    """Each a packed `BatchResult`, by its request's id."""
    has_answers: bool = False
    was_cancelled: bool = False
    is_direct: bool = False
    """The worker does not use batches for this model, so nothing was submitted."""
    trouble: Shareable | None = None
    is_passing: bool = False
    """The trouble may go by itself."""
    is_too_large: bool = False
    is_gone: bool = False
