"""Refusals that services raise. Each message is meant for the person who asked."""

from aggregation.errors import InputError

__all__ = ["Conflict", "InputError", "NotAdmitted", "NotFound"]


class Conflict(InputError):
    """The request makes sense, but not in the state things are in."""


class NotAdmitted(InputError):
    """A worker's token or entry link is not good for this campaign."""


class NotFound(InputError):
    """What was named does not exist."""
