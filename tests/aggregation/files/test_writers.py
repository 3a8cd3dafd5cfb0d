import io
import json
import math

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aggregation import InputError
from aggregation.files import FORMATS, format_of, read_items, stream_table, write_table
from aggregation.files.writers import workbook

STROKES = [{"coords": [1, 2.5], "color": "#000000", "width": 3}]


def written(format, *chunks):
    return b"".join(stream_table(map(pd.DataFrame, chunks), format))


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("'=+-@\t\r\n ,;|\"\\1.ea\x1bé😀", max_size=6), min_size=1, max_size=20))
@example(
    ["=1", "'=1", "''=1", "'-1", "-", "007", "NA", "<r>a</r>", "_x000D_", "{=1}", "http://a.b"]
)
def test_any_text_survives_a_round_trip(tmp_path_factory, format, texts):
    ids = [f"{text}{number:02}" for number, text in enumerate(texts)]
    frame = pd.DataFrame({"task": ids, "text": "x", "=note": texts})
    path = tmp_path_factory.mktemp("trip") / f"a.{format}"
    write_table(frame, path)
    assert read_items(path).table.to_dict("list") == frame.to_dict("list")


def test_csv_guards_formulas_but_not_numbers():
    cells = ["=A1", "+A1", "-1+2", "@x", "\tx", " =A1", "'=A1", "-1.5e3", "+", "-", "it's", "a;=1"]
    assert written("csv", {"=h": cells}).decode().splitlines() == [
        *["'=h", "'=A1", "'+A1", "'-1+2", "'@x", '"\'\tx"', "' =A1", "''=A1"],
        *["-1.5e3", "+", "-", "it's", '"a;=1"'],
    ]


def test_csv_has_one_header_and_lists_as_json():
    empty, full = {"a": [], "b": []}, {"a": [0.1 + 0.2, math.nan], "b": [None, [1, "x"]]}
    assert written("csv", empty, full) == b'a,b\n0.30000000000000004,\n,"[1,""x""]"\n'


def test_json_lines_are_valid_and_unaltered():
    frame = {"t": ["=a/b\n", None], "p": [0.1 + 0.2, math.inf], "s": [STROKES, {"x": math.nan}]}
    frame |= {"n": pd.array([2**60, None]), "c": pd.Categorical(["A", None]), "b": [True, False]}
    assert [json.loads(line) for line in written("jsonl", frame).splitlines()] == [
        {"t": "=a/b\n", "p": 0.1 + 0.2, "s": STROKES, "n": 2**60, "c": "A", "b": True},
        {"t": None, "p": None, "s": {"x": None}, "n": None, "c": None, "b": False},
    ]


def test_parquet_keeps_one_schema_whatever_the_first_chunk_lacks():
    first = {"label": [math.nan], "p": [None], "n": [1], "strokes": [[]], "never": [None]}
    second = {"label": ["=A"], "p": [0.5], "n": [1.5], "strokes": [STROKES], "never": [None]}
    table = pq.read_table(io.BytesIO(written("parquet", first, second)))
    assert table.schema.types[:3] == [pa.string(), pa.float64(), pa.float64()]
    assert table.to_pydict() == {name: first[name] + second[name] for name in first} | {
        "label": [None, "=A"]
    }


def test_xlsx_text_is_never_a_formula():
    data = written("xlsx", {"=h": ["=1+1"], "id": ["007"], "p": [0.5], "big": [2**60], "s": [[1]]})
    cells = [
        (cell.value, cell.data_type)
        for row in openpyxl.load_workbook(io.BytesIO(data)).active
        for cell in row
    ]
    assert cells[0] == ("=h", "s")
    assert cells[5:] == [("=1+1", "s"), ("007", "s"), (0.5, "n"), (str(2**60), "s"), ("[1]", "s")]


def test_xlsx_refuses_what_excel_would_cut_and_spares_the_old_file(save, monkeypatch):
    path = save("old", "a.xlsx")
    with pytest.raises(InputError, match="Row 3, column 1 has 32,768 characters"):
        write_table(pd.DataFrame({"a": ["x" * 32_767, "x" * 32_768]}), path)
    monkeypatch.setattr(workbook, "EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        write_table(pd.DataFrame({"a": [1, 2]}), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_lines_stream_before_later_chunks_are_made(format):
    chunks = iter([pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [2]})])
    next(stream_table(chunks, format))
    assert next(chunks)["a"].tolist() == [2]


def test_the_extension_gives_the_format():
    assert [format_of(name) for name in ("a.b.CSV", "a.ndjson")] == ["csv", "jsonl"]
    with pytest.raises(InputError, match=r"must end in one of \.csv"):
        format_of("a.doc")


def test_a_cell_is_measured_as_excel_measures_it(tmp_path):
    write_table(pd.DataFrame({"text": ["é" * 32_767, "😀" * 16_383]}), tmp_path / "fits.xlsx")
    with pytest.raises(InputError, match="40,000 characters"):
        write_table(pd.DataFrame({"text": ["😀" * 20_000]}), tmp_path / "cut.xlsx")
