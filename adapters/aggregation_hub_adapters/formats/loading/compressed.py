"""Files inside gzip and zip, which may expand only so far."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from aggregation_hub import InputError
from aggregation_hub.provisional import AnyPath, stamp
from aggregation_hub_adapters.formats.loading import limits

_GZIP_START = b"\x1f\x8b"
_ENCRYPTED = 0x1


class _Expanding(io.RawIOBase):
    """A gzip file's content, which is refused as soon as it expands beyond the limit."""

    def __init__(self, compressed: io.BufferedReader) -> None:
        self._compressed, self._expanded = compressed, gzip.GzipFile(fileobj=compressed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._expanded.readinto(buffer)
        limits.check_expansion(self._expanded.tell(), self._compressed.tell())
        return count


@contextmanager
def open_file(path: AnyPath) -> Iterator[io.BufferedReader]:
    """A file's bytes, expanded if it is gzip."""
    with path.open("rb") as file:
        yield io.BufferedReader(_Expanding(file)) if file.peek(2)[:2] == _GZIP_START else file


@contextmanager
def open_member(path: AnyPath, member: str) -> Iterator[io.BufferedReader]:
    """The bytes of one file in a zip archive."""
    with (
        path.open("rb") as packed,
        zipfile.ZipFile(packed) as archive,
        archive.open(member) as file,
    ):
        yield io.BufferedReader(file)  # type: ignore[arg-type]  # It has readinto.


def members(path: AnyPath, suffixes: tuple[str, ...]) -> list[str]:
    """The files in a zip archive whose names have one of these endings, but for hidden ones."""
    with path.open("rb") as packed, zipfile.ZipFile(packed) as archive:
        found = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(suffixes)
            and not PurePosixPath(member.filename).name.startswith(".")
        ]
    if not found:
        raise InputError(f"there are no answers: no file in it ends in {', '.join(suffixes)}.")
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(each.flag_bits & _ENCRYPTED or each.compress_type not in methods for each in found):
        raise InputError("the archive has a password or an unusual compression. Unpack it first.")
    # zipfile reads no more of a member than the size that it states.
    limits.check_expansion(sum(member.file_size for member in found), stamp(path)[0])
    return sorted(member.filename for member in found)
