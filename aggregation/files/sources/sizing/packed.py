"""Measuring workbooks and Parquet, where a few bytes can stand for a great many cells."""

import re
from collections.abc import Iterator
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from aggregation.files import limits
from aggregation.files.sources.archive import open_zip, reading
from aggregation.files.sources.sizing.blocks import BLOCK_BYTES, LongCell, Size

# Rows numbered, or in an ods file repeated, in the tens of millions.
_FAR_ROW = re.compile(rb' r="[A-Z]*(\d{8,18})')
_REPEATED_ROW = re.compile(rb'rows-repeated="(\d{8,18})')
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SHARED_CELL = re.compile(rb't="s"[^>]*><v>(\d{1,18})<')
_LONGEST_TAG = 200
_LONGEST_CHARACTER_BYTES = 4
_VALUE_BYTES = 8


def of_workbook(file: IO[bytes]) -> Size:
    """The reader itself refuses a sheet whose corners are too far apart."""
    if file.read(2) != b"PK":
        return Size()
    with open_zip(file) as book, reading("the workbook"):
        names = [name for name in book.namelist() if name.endswith(".xml")]
        shared = _shared_lengths(book, [n for n in names if n.endswith("sharedStrings.xml")])
        size = Size(unpacked=sum(entry.file_size for entry in book.infolist()))
        for name in names:
            # "&amp;" and "&#x1F600;" are each one character.
            text, cells = LongCell(b"&", longest_escape=10), 0
            could_have_too_many = book.getinfo(name).file_size > limits.MAX_CELLS
            for block in _xml(book, name):
                text.follow(block, b"<", b">")
                if could_have_too_many:
                    cells += block.count(b"</c>")
                    limits.check(cells, limits.MAX_CELLS, "cells or more")
                # Most blocks have no number that long, which is quicker to see.
                if b'00000000"' in block.translate(_DIGITS_AS_ZEROS):
                    far = _REPEATED_ROW if name == "content.xml" else _FAR_ROW
                    Size(max(map(int, far.findall(block)), default=0)).check()
                if len(shared):
                    used = np.array(list(map(int, _SHARED_CELL.findall(block))), np.int64)
                    repeated = int(shared[used[used < len(shared)]].sum())
                    size = size.above(Size(unpacked=repeated)).check()
    return size


def of_parquet(file: IO[bytes]) -> Size:
    import pyarrow.parquet as pq  # Slow to import, and most commands never need it.

    try:
        about = pq.read_metadata(file)
    except (pa.ArrowException, OSError):
        return Size()  # The reader says why.
    size = Size(about.num_rows, about.num_columns).check()
    for group in map(about.row_group, range(about.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            size = size.above(Size(unpacked=_column_bytes(column, group.num_rows)))
    return size.check()


def _column_bytes(column: Any, rows: int) -> int:
    """A list of any length can be stored as one value and a count."""
    signs = max(column.total_uncompressed_size // _LONGEST_CHARACTER_BYTES, column.num_values)
    limits.check(signs // max(rows, 1), limits.MAX_CELL_CHARACTERS, "characters or more", "A cell")
    return max(column.total_uncompressed_size, _VALUE_BYTES * (column.num_values - rows))


def _shared_lengths(book: ZipFile, names: list[str]) -> np.ndarray:
    """The bytes of each text that cells share, if any is long enough for its repeats to matter."""
    ends, start = [np.zeros(1, np.uint32)], 0
    for block in (block for name in names for block in _xml(book, name)):
        lengths = np.fromiter(map(len, block.split(b"</si>")[:-1]), np.int64) + len(b"</si>")
        ends.append((start + np.cumsum(lengths)).astype(np.uint32))
        start += len(block)
        limits.check(sum(map(len, ends)) - 1, limits.MAX_CELLS, "cells or more")
    sizes: np.ndarray = np.diff(np.concatenate(ends))
    return sizes if sizes.max(initial=0) > 2 * _LONGEST_TAG else sizes[:0]


def _xml(book: ZipFile, name: str) -> Iterator[bytes]:
    """Yield blocks that end between cells or texts, where they have any."""
    waiting = b""
    with book.open(name) as member:
        while block := member.read(BLOCK_BYTES):
            block = waiting + block
            cut = max(block.rfind(tag, -_LONGEST_TAG) for tag in (b"<c ", b"<si>", b"<table:"))
            block, waiting = (block[:cut], block[cut:]) if cut > 0 else (block, b"")
            yield block
    yield waiting
