"""Refusals that services raise. Each message is meant for the person who asked."""

from aggregation.errors import InputError

__all__ = ["Conflict", "InputError", "NotAdmitted", "NotFound", "TooMany"]


class Conflict(InputError):
    """The request makes sense, but not in the state things are in."""


class NotAdmitted(InputError):
    """A worker's token or entry link is not good for this campaign."""


class NotFound(InputError):
    """What was named does not exist."""


class TooMany(InputError):
    """A limit on how often something may be asked has been reached."""

    def __init__(self, message: str, seconds_to_wait: float) -> None:
        super().__init__(message)
        self.seconds_to_wait = seconds_to_wait
