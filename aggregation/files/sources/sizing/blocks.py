"""What measuring any format needs."""

import codecs
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

from aggregation.files import limits

BLOCK_BYTES = 2**20
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Size(NamedTuple):
    rows: int = 0
    columns: int = 0
    # Beyond the file's own bytes.
    unpacked: int = 0

    def check(self) -> "Size":
        limits.check(self.rows, limits.MAX_ROWS, "rows or more")
        limits.check(self.columns, limits.MAX_COLUMNS, "columns or more")
        limits.check(self.rows * self.columns, limits.MAX_CELLS, "cells or more")
        limits.check(self.unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        return self

    def above(self, other: "Size") -> "Size":
        """The size of this table with another below it."""
        columns = max(self.columns, other.columns)
        return Size(self.rows + other.rows, columns, self.unpacked + other.unpacked)


def blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    """Yield a text file's bytes, in an encoding that agrees with ASCII."""
    first = file.read(BLOCK_BYTES)
    rest = iter(partial(file.read, BLOCK_BYTES), b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        decode = codecs.getincrementaldecoder("utf-16")("replace").decode
        yield decode(first).encode()
        yield from (decode(block).encode() for block in rest)
    else:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from rest


class LongCell:
    """Follows the one cell that goes on from block to block, as any that is too long must."""

    def __init__(self, escape: bytes = b"", longest_escape: int = 1) -> None:
        self._escape, self._longest_escape = escape, longest_escape
        self._length = 0

    def follow(self, block: bytes, *ends: bytes) -> None:
        """Take the next block, in which any of these signs starts another cell."""
        found = [place for place in map(block.find, ends) if place >= 0]
        self._length += self._characters(block[: min(found)] if found else block)
        limits.check(self._length, limits.MAX_CELL_CHARACTERS, "characters or more", "A cell")
        if found:
            self._length = self._characters(block[max(map(block.rfind, ends)) + 1 :])

    def restart(self) -> None:
        self._length = 0

    def _characters(self, text: bytes) -> int:
        escapes = text.count(self._escape) if self._escape else 0
        signs = len(text.translate(None, _CONTINUATION_BYTES))
        return max(signs - escapes * (self._longest_escape - 1), signs // self._longest_escape)
