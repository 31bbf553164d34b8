"""What some work cost."""

from pydantic import Field

from tripos.schema.fields import Record


class Usage(Record):
    """What some work cost. Tokens cover only the calls for which the server reported them."""

    prompt_tokens: int = 0
    cached_tokens: int = Field(0, description="The part of `prompt_tokens` read from a cache.")
    completion_tokens: int = 0
    reasoning_tokens: int = Field(0, description="The part of `completion_tokens` spent thinking.")
    cost: float | None = Field(None, description="Null when no prices are known.")
    calls: int = Field(0, description="Model calls that were answered.")
    unmetered_calls: int = Field(0, description="Those of them whose reply carried no usage.")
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
