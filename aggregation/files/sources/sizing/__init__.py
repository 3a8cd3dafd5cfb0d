"""Refusing a file that is past a limit before it is read into memory.

Each format is measured a block at a time, and never as larger than it is. The readers then check
exactly what they have loaded.
"""

from aggregation.files.sources.sizing.blocks import Size
from aggregation.files.sources.sizing.packed import of_parquet, of_workbook
from aggregation.files.sources.sizing.records import of_json
from aggregation.files.sources.sizing.rows import of_delimited

__all__ = ["SMALL_BYTES", "Size", "of_delimited", "of_json", "of_parquet", "of_workbook"]

# Up to this size, text is simply read. The worst JSON takes about 30 times its size in memory.
SMALL_BYTES = 2**23
