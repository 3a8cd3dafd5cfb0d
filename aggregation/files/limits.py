"""How much a file may hold. Each limit is far above real use and is listed in docs/files.md."""

from aggregation.errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_MEMBERS = 200_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 100_000_000
MAX_CELL_CHARACTERS = 5_000_000
MAX_ID_CHARACTERS = 200
MAX_WARNING_CHARACTERS = 500
MAX_MODELS = 100
MAX_PROMPT_CHARACTERS = 100_000
MAX_NESTING = 50
MAX_IMAGE_BYTES = 50_000_000
MAX_IMAGE_PIXELS = 50_000_000


def check(amount: int, limit: int, what: str, subject: str = "The file") -> None:
    if amount > limit:
        raise InputError(f"{subject} has {amount:,} {what}; the limit is {limit:,}.")


def check_shape(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")
