"""Which model is behind a name, as far as its server says. One run never mixes two."""

import shlex
from collections.abc import Iterable

from pydantic import Field

from tripos.schema.fields import Record, Text

ANY = ("served", "any")
"""The tag of a run whose name stands for several models on purpose, as a router's does."""
_TAG = "give it a run of its own with --tag, as in --tag step=200 (`tags` in a suite or request)"


class Served(Record):
    """A server that only repeats the name that it was asked for has said nothing."""

    listed: Text | None = Field(
        None,
        description="What the server's list of models says, such as vLLM's `root`. A path is "
        "stored as a hash.",
    )
    replied: Text | None = Field(None, description="The `model` of its replies.")
    address: Text | None = Field(
        None, description="A hash of the server's address. The address itself is never stored."
    )

    def conflict(self, model: str | None, earlier: Iterable["Served"]) -> str | None:
        """Why this model may not add to a run that `earlier` made, if it is known to differ."""
        for old in earlier:
            for then, now in ((old.listed, self.listed), (old.replied, self.replied)):
                if then and now and then != now:
                    return (
                        f"The server of {model} now serves {now}, but this run was made with "
                        f"{then}. One run cannot mix two models: {_TAG}. If these are replicas of "
                        "one model at different paths, use --tag served=any, which turns this "
                        "check off."
                    )
        return None

    def doubt(self, model: str | None, earlier: Iterable["Served"], run: str) -> str | None:
        """Why this model may not add to the run, if nothing shows that it is the same one."""
        if self.is_known(model, earlier):
            return None
        cause = f"No worker could say in time which model is now served as {model}."
        if self.address:
            cause = (
                f"The address of {model} has changed since the run began, and its server does not "
                "say which model it serves."
            )
        return (
            f"{cause} If it is another model, {_TAG}. If it is the same one, say so with "
            f"`tripos resume {shlex.quote(run)}`."
        )

    def is_known(self, model: str | None, earlier: Iterable["Served"]) -> bool:
        """Whether it has the address or the weights of one of the `earlier`, if they have any."""
        known = [old for old in earlier if old.address]
        return not known or any(self._is_like(old, model) for old in known)

    def _is_like(self, old: "Served", model: str | None) -> bool:
        # The name with the size of the weights tells two models apart, but not two checkpoints.
        listed = None if (old.listed or "").startswith(f"{model} (") else old.listed
        pairs = (old.address, self.address), (listed, self.listed), (old.replied, self.replied)
        return any(then and then == now for then, now in pairs)
