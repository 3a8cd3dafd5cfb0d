"""xlsx. Text is written as text, so no cell is ever a formula or a link."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from aggregation.errors import InputError
from aggregation.files.cells import arrow_text, to_flat_arrow

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_EXACT_INTEGERS = 10**15
_ADVICE = "Choose CSV, JSON Lines or Parquet."


def stream(chunks: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    import xlsxwriter  # Slow to import, and most commands never need it.

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(_rows(chunks)):
                _write_row(sheet, number, row)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def _rows(chunks: Iterable[pd.DataFrame]) -> Iterator[Sequence[Any]]:
    total = 1
    for number, chunk in enumerate(chunks):
        total += len(chunk)
        if total > EXCEL_ROWS or len(chunk.columns) > EXCEL_COLUMNS:
            raise InputError(
                f"An Excel sheet holds at most {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, "
                f"and this table has more. {_ADVICE}"
            )
        if number == 0:
            yield [str(name) for name in chunk.columns]
        yield from zip(*(_values(column) for _, column in chunk.items()), strict=True)


def _values(column: pd.Series) -> list[Any]:
    array = to_flat_arrow(column)
    kind = array.type
    typed = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return (array if typed else arrow_text(array)).to_pylist()


def _write_row(sheet: Any, row: int, values: Sequence[Any]) -> None:
    for column, value in enumerate(values):
        if value is None or value == "":
            continue
        if isinstance(value, str):
            if 2 * len(value) > EXCEL_CELL_CHARACTERS < (length := _length(value)):
                raise InputError(
                    f"Row {row + 1}, column {column + 1} has {length:,} characters as Excel counts "
                    f"them, and a cell holds at most {EXCEL_CELL_CHARACTERS:,}. {_ADVICE}"
                )
            if value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would take this for its own markup; in pieces it stays text.
                sheet.write_rich_string(row, column, value[0], value[1], value[2:])
            else:
                sheet.write_string(row, column, value)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif math.isfinite(value) and abs(value) < _EXCEL_EXACT_INTEGERS:
            sheet.write_number(row, column, value)
        else:
            sheet.write_string(row, column, str(value))


def _length(text: str) -> int:
    """Excel counts UTF-16 units, of which an emoji has two."""
    return len(text.encode("utf-16-le")) // 2
