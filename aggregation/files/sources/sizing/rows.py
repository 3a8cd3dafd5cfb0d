"""Measuring CSV and TSV."""

from itertools import chain
from typing import IO

from aggregation.files import limits
from aggregation.files.sources import delimited
from aggregation.files.sources.sizing.blocks import LongCell, Size, blocks_of


def of_delimited(file: IO[bytes]) -> Size:
    blocks = blocks_of(file)
    first = next(blocks)
    head = first.decode(errors="ignore")
    separator = delimited.find_separator(head)
    if head.count('"') % 2:
        # It ends inside a quoted cell, whose separators must not count.
        head = head[: head.replace('""', "''").rfind('"')]
    columns = max(delimited.row_widths(head, separator, has_quoting=True))
    sign, newline = separator.encode(), b"\n" if b"\n" in first else b"\r"
    plain, quoted = LongCell(), LongCell()
    has_open_quote = in_quoted_cell = False
    size, waiting = Size(0, columns), b""
    for block in chain([first], blocks):
        size = size.above(Size(block.count(newline))).check()
        plain.follow(block, sign, b"\n", b"\r", b'"')
        if waiting or b'"' in block:
            block = (waiting + block).replace(b'""', b"'")
            # The next block may begin with the other half of a doubled quote.
            block, waiting = (block[:-1], b'"') if block.endswith(b'"') else (block, b"")
        if in_quoted_cell:
            quoted.follow(block, b'"')
        if (last := block.rfind(b'"')) >= 0:
            has_open_quote ^= block.count(b'"') % 2 == 1
            # A quote is plain text inside a cell, and may be so anywhere in a TSV.
            opens_cell = sign != b"\t" and block[last - 1 : last] in (sign, b"\n", b"\r")
            in_quoted_cell = has_open_quote and opens_cell
            quoted.restart()
            quoted.follow(block[last + 1 :], b'"')
        elif not has_open_quote and b"\n" not in block and b"\r" not in block:
            limits.check(block.count(sign), limits.MAX_COLUMNS, "columns or more")
    return size
