"""How a model call fails for good. No message holds a key."""

from tripos.schema.errors import TriposError
from tripos.schema.usage import Usage


class ModelError(TriposError):
    """This one call cannot be answered, so its attempt fails."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.usage = Usage()
        """The tokens of replies that were paid for and could not be used."""


class ContextOverflow(ModelError):
    """The conversation no longer fits the model's context."""


class ModelUnavailable(ModelError):
    """No call to this model can be answered until someone acts, so the run pauses."""


class WaitsForBatch(ModelUnavailable):
    """The call is to go in a batch. Its job ends here, and runs again when the result has come."""

    REASON = "The call waits for a batch."

    def __init__(self) -> None:
        super().__init__(self.REASON)
