"""Write a table as CSV, TSV, JSON Lines, Parquet or xlsx, holding one chunk in memory at a time."""

import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from aggregation.errors import InputError
from aggregation.files.writers import lines, parquet, workbook

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_WRITERS = {
    "csv": lines.stream_csv,
    "tsv": lines.stream_tsv,
    "jsonl": lines.stream_jsonl,
    "parquet": parquet.stream,
    "xlsx": workbook.stream,
}
_CHUNK_ROWS = 50_000


def format_of(path: str | os.PathLike[str]) -> str:
    """The key in FORMATS that a file's extension stands for."""
    extension = Path(path).suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
    if extension not in FORMATS:
        endings = ", ".join(f".{key}" for key in FORMATS)
        raise InputError(
            f"Cannot write {Path(path).name!r}: the name must end in one of {endings}."
        )
    return extension


def stream_table(chunks: pd.DataFrame | Iterable[pd.DataFrame], format: str) -> Iterator[bytes]:
    """The bytes of a file. Chunks share their columns; the index is not written.

    Parquet and xlsx are built on disk first, so they fail, if at all, before the first byte.
    """
    if format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. Choose one of {', '.join(FORMATS)}.")
    return _WRITERS[format](_pieces([chunks] if isinstance(chunks, pd.DataFrame) else chunks))


def write_table(table: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write in the format of the path's extension. A failure leaves an existing file as it was."""
    write_blocks(stream_table(table, format_of(path)), path)


def write_blocks(blocks: Iterable[bytes], path: str | os.PathLike[str]) -> None:
    """Write a whole file or nothing."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(
            f"Cannot write {target.name!r}: there is no folder {str(target.parent)!r}."
        )
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            file.writelines(blocks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _pieces(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    columns = None
    for chunk in chunks:
        if columns is None:
            columns = list(chunk.columns)
        if list(chunk.columns) != columns:
            raise ValueError("Every chunk of a table must have the same columns.")
        for start in range(0, max(len(chunk), 1), _CHUNK_ROWS):
            yield chunk.iloc[start : start + _CHUNK_ROWS]
