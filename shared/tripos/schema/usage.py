"""What some work cost."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import Field

from tripos.schema.fields import Record


class Usage(Record):
    """What some work cost. Every call that began to answer counts, whether or not it was kept."""

    prompt_tokens: int = 0
    cached_tokens: int = Field(0, description="The part of `prompt_tokens` read from a cache.")
    cache_write_tokens: int = Field(
        0, description="The part of `prompt_tokens` written to a cache."
    )
    completion_tokens: int = 0
    reasoning_tokens: int = Field(0, description="The part of `completion_tokens` spent thinking.")
    estimated_tokens: int = Field(
        0, description="How many of the tokens are an estimate, because the server reported none."
    )
    cost: float | None = Field(None, description="Null when no prices are known.")
    calls: int = Field(0, description="Model calls that began to answer.")
    unmetered_calls: int = Field(0, description="Calls for which the server reported no usage.")
    redrawn: int = Field(
        0, description="Calls whose reply could not be used, and was asked for again."
    )
    reasoning_only: int = Field(0, description="Calls whose finished reply held only reasoning.")
    executions: int = 0
    code_errors: int = 0
    code_timeouts: int = Field(0, description="The part of `code_errors` that ran out of time.")
    seconds: float = 0.0
    by_model: dict[str, "Usage"] = Field(
        default_factory=dict, description="Each model's share, if the solver asked more than one."
    )

    def __add__(self, other: "Usage") -> "Usage":
        ours, theirs = vars(self), vars(other)
        sums: dict[str, Any] = {name: ours[name] + theirs[name] for name in _AMOUNTS}
        if self.cost is not None or other.cost is not None:
            sums["cost"] = (self.cost or 0) + (other.cost or 0)
        if self.by_model or other.by_model:
            sums["by_model"] = {
                model: self.by_model.get(model, Usage()) + other.by_model.get(model, Usage())
                for model in self.by_model | other.by_model
            }
        return Usage(**sums)

    def plus(self, other: "Usage") -> "Usage":
        """The sum, but with no cost if the cost of either's calls is unknown."""
        total = self + other
        if any(part.calls and part.cost is None for part in (self, other)):
            total.cost = None
        return total

    def flat(self) -> dict[str, Any]:
        """The amounts that are not at their defaults. A model's are named as `MODEL/calls`."""
        amounts = self.model_dump(exclude_defaults=True, exclude={"by_model"})
        for model, share in self.by_model.items():
            amounts |= {f"{model}/{name}": amount for name, amount in share.flat().items()}
        return amounts

    @classmethod
    def from_flat(
        cls, amounts: Mapping[str, Any], model: str | None = None, free: Collection[str | None] = ()
    ) -> "Usage":
        """Only other models' shares are stored. What is left is that of the run's own `model`.
        A share with no cost has no prices, unless its model is one of the `free`."""
        shares: dict[str, dict[str, Any]] = {"": {}}
        for key, amount in amounts.items():
            owner, _, name = key.rpartition("/")
            shares.setdefault(owner, {})[name] = amount
        total = shares.pop("")
        if shares and model:
            shares[model] = {
                name: round(amount - sum(share.get(name, 0) for share in shares.values()), 9)
                for name, amount in total.items()
                if name != "seconds" and amount is not None
            }
            shares[model]["cost"] = shares[model].get("cost") or None
        for name in shares.keys() & free:
            shares[name]["cost"] = shares[name].get("cost") or 0.0
        by_model = {name: cls(**share) for name, share in shares.items()}
        # A cost that leaves out one of the models would pass for the whole.
        if any(share.calls and share.cost is None for share in by_model.values()):
            total["cost"] = None
        return cls(**total, by_model=by_model)


_AMOUNTS = [name for name in Usage.model_fields if name not in ("cost", "by_model")]
