"""What some work cost."""

from pydantic import Field

from tripos.schema.fields import Record


class Usage(Record):
    """What some work cost. Every call that began to answer counts, whether or not it was kept."""

    prompt_tokens: int = 0
    cached_tokens: int = Field(0, description="The part of `prompt_tokens` read from a cache.")
    cache_write_tokens: int = Field(0, description="The part that was written to a cache.")
    completion_tokens: int = 0
    reasoning_tokens: int = Field(0, description="The part of `completion_tokens` spent thinking.")
    estimated_tokens: int = Field(
        0, description="The part of all the tokens that no server reported, and is an estimate."
    )
    cost: float | None = Field(None, description="Null when no prices are known.")
    calls: int = Field(0, description="Model calls that began to answer.")
    unmetered_calls: int = Field(0, description="Those for which the server reported no usage.")
    redrawn: int = Field(0, description="Those whose reply was of no use, and was drawn again.")
    reasoning_only: int = Field(0, description="Those whose finished reply held only reasoning.")
    executions: int = 0
    code_errors: int = 0
    code_timeouts: int = Field(0, description="Those of `code_errors` that ran out of time.")
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        sums = {name: (value or 0) + (getattr(other, name) or 0) for name, value in self}
        if self.cost is None and other.cost is None:
            sums["cost"] = None
        return Usage(**sums)
