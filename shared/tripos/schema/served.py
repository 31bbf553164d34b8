"""Which model is behind a name, as far as its server says. One run never mixes two."""

from collections.abc import Iterable

from pydantic import Field

from tripos.schema.fields import Record, Text

ANY = ("served", "any")
"""The tag of a run whose name stands for several models on purpose, as a router's does."""
_ADVICE = "give it a run of its own with --tag, as in --tag step=200 (`tags` in a suite or request)"


class Served(Record):
    """A server that only repeats the name that it was asked for has said nothing."""

    listed: Text | None = Field(None, description="From its list of models, such as vLLM's `root`.")
    replied: Text | None = Field(None, description="The `model` of its replies.")
    address: Text | None = Field(None, description="A digest. The address itself is never stored.")

    def conflict(self, model: str | None, earlier: Iterable["Served"]) -> str | None:
        """Why this model may not add to a run that `earlier` made, if it is known to differ."""
        for old in earlier:
            for then, now in ((old.listed, self.listed), (old.replied, self.replied)):
                if then and now and then != now:
                    return (
                        f"The server of {model} now serves {now}, but this run was made with "
                        f"{then}. One run cannot mix two models: {_ADVICE}."
                    )
        return None

    def doubt(self, model: str | None, earlier: Iterable["Served"]) -> str | None:
        """A warning, if the address is new and nothing shows that the model is the same."""
        known = [old for old in earlier if old.address]
        if known and not self.address:
            return (
                f"No worker could say in time which model is now served as {model}. If it is not "
                f"the one that this run began with, this score is not its own: {_ADVICE}."
            )
        if not known or any(self._is_like(old, model) for old in known):
            return None
        return (
            f"The address of {model} has changed since this run began, and its server does not say "
            f"which model it serves. If it is another one, this score is not its own: {_ADVICE}."
        )

    def _is_like(self, old: "Served", model: str | None) -> bool:
        # The name with the size of the weights tells two models apart, but not two checkpoints.
        listed = None if (old.listed or "").startswith(f"{model} (") else old.listed
        pairs = (old.address, self.address), (listed, self.listed), (old.replied, self.replied)
        return any(then and then == now for then, now in pairs)
