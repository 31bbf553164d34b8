"""What the API refuses, beside bad input."""

from tripos.schema.errors import InputError, TriposError


class NotFound(InputError):
    """No such run or attempt."""


class Conflict(InputError):
    """The request is sound, but not in the state that things are in."""


class Unavailable(TriposError):
    """The database or the workers cannot serve just now. Nothing was changed."""
