"""The error that every package raises for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line exits with status 2."""
