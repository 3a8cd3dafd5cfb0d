"""The files inside a ZIP or a folder. Nothing is ever unpacked to disk."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from aggregation.errors import InputError
from aggregation.files import limits

_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)
# A comment of the greatest length, and the records before it.
_LONGEST_ENDING = 2**16 + 98
_SHORTEST_ENTRY = 46


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, limit: int) -> bytes:
        limits.check(self.size, limit, "bytes", self.name)
        with reading(self.name), self.open() as file:
            return file.read(self.size)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGED, OSError) as error:
        raise InputError(f"Cannot read {name}: {error}.") from error


def check_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    limits.check(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as content:
        _check_directory(content)
    try:
        opened = zipfile.ZipFile(file)
    except _DAMAGED as error:
        raise InputError("The file is damaged, or is not what its extension says.") from error
    entries = opened.infolist()
    try:
        _check_sizes([entry.file_size for entry in entries])
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError("The file is protected by a password. Save it without one.")
    except InputError:
        opened.close()
        raise
    return opened


@contextmanager
def members(path: Path) -> Iterator[list[Member]]:
    """The visible files, in order of name."""
    if path.is_dir():
        found = [
            Member(file.relative_to(path).as_posix(), file.stat().st_size, partial(io.FileIO, file))
            for file in path.rglob("*")
            if file.is_file()
        ]
        _check_sizes([member.size for member in found])
        yield _visible(found)
        return
    check_file(path)
    with open_zip(path) as opened:
        yield _visible(
            [
                Member(
                    entry.filename.replace("\\", "/"), entry.file_size, partial(opened.open, entry)
                )
                for entry in opened.infolist()
            ]
        )


def _check_directory(file: IO[bytes]) -> None:
    """Count a long list of members on disk, since `zipfile` makes an object of each at once."""
    tail = file.seek(max(file.seek(0, io.SEEK_END) - _LONGEST_ENDING, 0))
    ending, size, end = file.read(), 0, 0
    # The ordinary and the ZIP64 record follow the list, and give its size at these places.
    for signature, start, stop in ((b"PK\5\6", 12, 16), (b"PK\6\6", 40, 48)):
        if (place := ending.rfind(signature)) >= 0:
            size, end = int.from_bytes(ending[place + start : place + stop], "little"), tail + place
    if size > _SHORTEST_ENTRY * limits.MAX_MEMBERS:
        file.seek(max(end - size, 0))
        entries = sum(block.count(b"PK\1\2") for block in iter(partial(file.read, 2**20), b""))
        limits.check(entries, limits.MAX_MEMBERS, "files inside")


def _check_sizes(sizes: list[int]) -> None:
    limits.check(len(sizes), limits.MAX_MEMBERS, "files inside")
    limits.check(sum(sizes), limits.MAX_UNPACKED_BYTES, "bytes when unpacked")


def _visible(found: list[Member]) -> list[Member]:
    by_name: dict[str, Member] = {}
    for member in sorted(found, key=lambda member: member.name):
        parts = member.name.removeprefix("./").split("/")
        if ".." in parts:
            raise InputError(f"The name {member.name!r} points outside the ZIP.")
        if not parts[-1] or any(part.startswith((".", "__MACOSX", "~$")) for part in parts):
            continue
        if by_name.setdefault(member.name, member) is not member:
            raise InputError(f"The ZIP holds two files named {member.name!r}.")
    return list(by_name.values())
