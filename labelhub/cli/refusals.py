"""Turning the errors that a user can mend into one line."""

import errno
import sqlite3

_DISK_IS_FULL = "The disk is full. Free some space, or write to another disk."


def explain(error: Exception) -> str | None:
    """Return the message for an error, or None if it is a fault in LabelHub."""
    from django.core.exceptions import ImproperlyConfigured, ValidationError
    from django.db import Error as DatabaseError

    from aggregation.errors import InputError

    if isinstance(error, InputError | ImproperlyConfigured):
        return str(error)
    if isinstance(error, ValidationError):
        by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        return " ".join(
            f"{name.replace('_', ' ')}: {' '.join(texts)}".removeprefix(": ")
            for name, texts in by_field.items()
        )
    if isinstance(error, DatabaseError | sqlite3.Error):
        from annotation.room import ran_out

        return _DISK_IS_FULL if ran_out(error) else f"The database cannot be used: {error}"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return _DISK_IS_FULL
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return None
