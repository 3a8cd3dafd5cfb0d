"""Measuring JSON and JSON Lines, from their brackets and commas alone."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from aggregation.files import limits
from aggregation.files.sources.records import too_deep
from aggregation.files.sources.sizing.blocks import LongCell, Size, blocks_of

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"{}[],'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"{[")], _STEPS[list(b"}]")] = 1, -1
_COMMA, _BRACE, _QUOTE = b',{"'
# A list of records under a key adds two levels to those of a record.
_WRAPPERS = 2


def of_json(file: IO[bytes]) -> Size:
    """Records are the objects in a list, alone or under one key, or else those at the top."""
    depth = 0
    # By depth, the commas so far in the list or object that is open.
    commas = np.zeros(limits.MAX_NESTING + _WRAPPERS + 1, np.int64)
    record_depth = rows = columns = 0
    for signs in _structure(file):
        record_depth = record_depth or (1 if signs[0] == _BRACE else 2)
        depths = depth + np.cumsum(_STEPS[signs], dtype=np.int32)
        if depths.min() < 0:
            break  # The reader says where it is not JSON.
        if depths.max() >= len(commas):
            raise too_deep()
        is_comma = signs == _COMMA
        fields = np.cumsum(is_comma & (depths == record_depth), dtype=np.int32)
        starts = fields[(signs == _BRACE) & (depths == record_depth)]
        columns = max(columns, int(np.diff(starts).max(initial=0)) + 1)

        # Those that were open when the block began end where the depth first falls below theirs.
        lowest = np.minimum(np.minimum.accumulate(depths), depth)
        commas += np.bincount(depths[is_comma & (depths == lowest)], minlength=len(commas))
        longest = commas.copy()
        commas[lowest[-1] + 1 :] = 0
        is_open = (depths == np.minimum.accumulate(depths[::-1])[::-1]) & (depths > lowest[-1])
        commas += np.bincount(depths[is_comma & is_open], minlength=len(commas))
        longest, depth = np.maximum(longest, commas), int(depths[-1])

        # A wrapper's list holds rows. Any list or object below that is at most one row.
        in_a_cell = int(longest[_WRAPPERS + 1 :].max())
        limits.check(2 * in_a_cell, limits.MAX_CELL_CHARACTERS, "characters or more", "A cell")
        if record_depth == 1:
            columns = max(columns, int(longest[1]) + 1)
            limits.check(int(longest[2]) + 1, limits.MAX_ROWS, "rows or more")
            rows += len(starts)
        else:
            # A record's fields, or the strokes of a sketch, which may be fewer still.
            limits.check(int(longest[2]) + 1, limits.MAX_COLUMNS, "columns or more")
            rows = max(rows, 1) + int(np.count_nonzero(is_comma & (depths == 1)))
        Size(rows, columns).check()
    return Size(rows, columns)


def _structure(file: IO[bytes]) -> Iterator[np.ndarray]:
    """Yield the brackets and commas that are outside strings, and refuse a string too long."""
    # An emoji can be written as two escapes of six signs.
    string = LongCell(b"\\", longest_escape=12)
    in_string, waiting = False, b""
    for block in blocks_of(file):
        block, waiting = waiting + block, b""
        if b"\\" in block:
            block = block.replace(b"\\\\", b"_").replace(b'\\"', b"_")
            if block.endswith(b"\\"):
                block, waiting = block[:-1], b"\\"
        if not in_string:
            string.restart()
        if in_string or b'"' in block:
            string.follow(block if in_string else block[block.find(b'"') :], b'"')
        # Most strings hold none of these signs, and so drop out at once.
        kept = block.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
        signs = np.frombuffer(kept, np.uint8)
        if in_string or b'"' in kept:
            is_quote = signs == _QUOTE
            is_text = np.logical_xor.accumulate(is_quote) ^ in_string
            in_string = bool(is_text[-1]) if len(signs) else in_string
            signs = signs[~(is_text | is_quote)]
        if len(signs):
            yield signs
