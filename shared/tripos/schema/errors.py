"""Errors whose message is written for the user, and shown without a traceback."""


class TriposError(Exception):
    """The work cannot go on. The command line exits with 1."""


class InputError(TriposError):
    """Bad usage or input. The command line exits with 2, and the API answers 422."""
