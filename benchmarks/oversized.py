"""Files past the limits, each read under a 1 GB cap on memory: python benchmarks/oversized.py"""

import io
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

CAP_BYTES = 10**9
MILLION = 10**6
SHEET = "xl/worksheets/sheet1.xml"

Maker = Callable[[Path], None]


def fill(archive: zipfile.ZipFile, name: str, *parts: bytes | tuple[bytes, int]) -> None:
    """Write a member. A pair stands for its bytes, that many thousand times."""
    with archive.open(name, "w", force_zip64=True) as member:
        for part in parts:
            piece, times = (part[0] * 1000, part[1]) if isinstance(part, tuple) else (part, 1)
            member.writelines(piece for _ in range(times))


def packing(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def zipped(name: str, *parts: bytes | tuple[bytes, int], copies: int = 1) -> Maker:
    def make(path: Path) -> None:
        with packing(path) as archive:
            for number in range(copies):
                fill(archive, f"{number}{name}", *parts)

    return make


def workbook(*rows: bytes | tuple[bytes, int], shared: bytes = b"") -> Maker:
    def make(path: Path) -> None:
        plain = io.BytesIO()
        pd.DataFrame({"task": ["a"]}).to_excel(plain, engine="xlsxwriter")
        with zipfile.ZipFile(plain) as old, packing(path) as new:
            for name in set(old.namelist()) - {SHEET, "xl/sharedStrings.xml"}:
                new.writestr(name, old.read(name))
            fill(new, "xl/sharedStrings.xml", b"<sst><si><t>%s</t></si></sst>" % shared)
            fill(new, SHEET, b"<worksheet><sheetData>", *rows, b"</sheetData></worksheet>")

    return make


def parquet(column: Callable[[], pa.Array], groups: int = 1) -> Maker:
    def make(path: Path) -> None:
        table = pa.table({"task": column()})
        with pq.ParquetWriter(path, table.schema, compression="zstd") as writer:
            for _ in range(groups):
                writer.write_table(table)

    return make


def image(path: Path) -> None:
    with packing(path) as archive, archive.open("large.png", "w") as member:
        Image.new("1", (20_000, 20_000)).save(member, "PNG")


def members(path: Path) -> None:
    """Only the list at the end of the ZIP is long."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", "")
        archive.filelist *= 3 * MILLION


def workbooks(path: Path) -> None:
    inner = path.with_suffix(".inner")
    workbook((b'<row><c t="s"><v>0</v></c></row>', 1), shared=b"a" * MILLION)(inner)
    with packing(path) as archive:
        for number in range(5):
            archive.write(inner, f"{number}.xlsx")


def column(number: int) -> list[bytes | tuple[bytes, int]]:
    return [b'"%d":[' % number, (b"0,", 17_000), b"0],"]


SIX = b'{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}'
HEADER = b"task,text\n"
NUMBER = b"<c><v>1</v></c>"
FILES: dict[str, Maker] = {
    "json-rows.zip": zipped(".json", b"[", (b"{},", 60_000), b"{}]"),
    "json-rows-under-a-key.zip": zipped(".json", b'{"rows":[', (b"{},", 20_001), b"{}]}"),
    "json-cells.zip": zipped(".json", b'[{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}', (b",{}", 19_000)),
    "json-cells-under-a-key.zip": zipped(".json", b'{"rows":[', (b"{},", 19_000), SIX, b"]}"),
    "json-cells-in-lists.zip": zipped(
        ".json", b"{", *[part for n in range(6) for part in column(n)], b'"last":[]}'
    ),
    "json-cells-nested.zip": zipped(".json", b'[{"inner":', SIX, b"}", (b",{}", 19_000), b"]"),
    "jsonl-cells-sparse.zip": zipped(
        ".jsonl", (b"".join(b'{"%d":1}\n' % n for n in range(50)), 100)
    ),
    "json-text.zip": zipped(".json", b'[{"text":"', (b"a, ", 200_000), b'"}]'),
    "json-list-in-a-cell.zip": zipped(".json", b'[{"text":[', (b"[],", 19_000), b"1]}]"),
    "json-nesting.zip": zipped(".json", (b"[", 600_000)),
    "jsonl-rows.zip": zipped(".jsonl", (b"{}\n", 60_000)),
    "jsonl-numbers.zip": zipped(".jsonl", (b"1\n", 60_000)),
    "csv-rows.zip": zipped(".csv", HEADER, (b"a,b\n", 150_000)),
    "csv-rows-in-parts.zip": zipped(".csv", HEADER, (b"a,b\n", 1000), copies=100),
    "csv-columns.zip": zipped(".csv", HEADER, b"a,b\n" * 100, (b"a,", 300_000)),
    "csv-text.zip": zipped(".csv", HEADER, b'a,"', (b'a,""', 150_000), b'"\n'),
    "xlsx-corners.xlsx": workbook(
        b'<row><c r="A1"><v>1</v></c><c r="XFD999999"><v>1</v></c></row>'
    ),
    "xlsx-rows.xlsx": workbook(b'<row><c r="A1"><v>1</v></c><c r="A90000000"><v>1</v></c></row>'),
    "xlsx-cells.xlsx": workbook((b"<row>" + NUMBER * 100 + b"</row>", 1001)),
    "xlsx-text.xlsx": workbook(b'<row><c t="str"><v>', (b"a", 600_000), b"</v></c></row>"),
    "xlsx-repeats.xlsx": workbook((b'<row><c t="s"><v>0</v></c></row>', 9), shared=b"a" * MILLION),
    "xlsx-in-a-zip.zip": workbooks,
    "parquet-rows.parquet": parquet(lambda: pa.nulls(MILLION, pa.string()), groups=30),
    "parquet-text.parquet": parquet(lambda: pa.array(["a" * 300 * MILLION])),
    "parquet-lists.parquet": parquet(
        lambda: pa.ListArray.from_arrays([0, 4 * MILLION], pa.nulls(4 * MILLION, pa.int8())), 70
    ),
    "image-pixels.zip": image,
    "zip-members.zip": members,
}
READ = """
import resource, sys, time
from aggregation import InputError, files
started = time.process_time()
try:
    files.read_items(sys.argv[1])
except InputError as error:
    megabytes = open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
    print(f"{time.process_time() - started:5.1f} s {int(megabytes) // 1000:4} MB  {error}")
"""


def refusal(name: str, folder: Path) -> str:
    """The processor time, memory and message of refusing a file, or else how reading it ended."""
    FILES[name](path := folder / name)
    result = subprocess.run(
        [sys.executable, "-c", READ, path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
    )
    path.unlink()
    return result.stdout.strip("\n") or f"NOT REFUSED ({result.returncode}) {result.stderr[-200:]}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or FILES:
            print(f"{name:28}{refusal(name, Path(scratch))}", flush=True)
