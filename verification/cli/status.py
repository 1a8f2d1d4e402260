"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    UNEXPECTED = 1
    """A verdict differs from the record or from `expect`, or with nothing to compare with does not hold."""
    BAD_INPUT = 2
    ERROR = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141
