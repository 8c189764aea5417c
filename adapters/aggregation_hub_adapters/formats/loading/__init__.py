"""The loader: from a file's bytes to tables of text, or to a stream of JSON values."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.loading import grid, limits
from aggregation_hub_adapters.formats.loading.delimited import read_delimited
from aggregation_hub_adapters.formats.loading.json_stream import stream_values
from aggregation_hub_adapters.formats.loading.parquet import read_parquet
from aggregation_hub_adapters.formats.loading.records import table_of
from aggregation_hub_adapters.formats.loading.workbook import read_workbook

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", *JSON_SUFFIXES)

_SNIFF = 100
"""A file's format is told from this many of its first bytes."""
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls
_PARQUET_START = b"PAR1"
_GZIP_START = b"\x1f\x8b"


class _Json(NamedTuple):
    """The first few of a file's JSON values, and a way to go through them all."""

    head: Sequence[Any]
    stream: Callable[[], Iterator[Any]]


@dataclass(frozen=True)
class Loaded:
    """A file, a sheet or a DataFrame."""

    place: str
    """What messages call it."""
    owner: str
    """Whose answers these are, if each file or sheet is one worker's."""
    content: pd.DataFrame | _Json

    @property
    def head(self) -> Sequence[Any]:
        """The first members of a JSON list, or the first top-level values. Empty if not JSON."""
        return self.content.head if isinstance(self.content, _Json) else ()

    def values(self) -> Iterator[Any]:
        """All the JSON values, one at a time, from the start of the file."""
        return self.content.stream() if isinstance(self.content, _Json) else iter(())

    @cached_property
    def table(self) -> pd.DataFrame:
        """The content as a table. JSON is flattened into one when this is first asked for."""
        return (
            table_of(self.head, self.values()) if isinstance(self.content, _Json) else self.content
        )

    @property
    def is_empty(self) -> bool:
        return isinstance(self.content, pd.DataFrame) and self.content.empty


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def load(path: Path, encoding: str = "utf-8", sheet: str | None = None) -> list[Loaded]:
    """What a file holds. Only a workbook can hold more than one table."""
    owner = Path(path.stem if path.suffix.lower() == ".gz" else path).stem
    with blamed_on(str(path)), _explained(encoding), _open(path) as file:
        start = file.peek(_SNIFF)[:_SNIFF]
        if start.startswith(_WORKBOOK_STARTS):
            sheets = read_workbook(file.read(), sheet)
            return [
                Loaded(f"{path}, sheet {name}", name if len(sheets) > 1 else owner, table)
                for name, table in sheets.items()
            ]
        content: pd.DataFrame | _Json
        if start.startswith(_PARQUET_START):
            content = read_parquet(file.read())
        elif suffix(path) in JSON_SUFFIXES or _JSON_START.match(start):
            content = _read_json(path, encoding)
        else:
            # Passing the size saves a copy. The second read gets the rest of a gzip file.
            raw = file.read(path.stat().st_size) + file.read()
            content = read_delimited(raw if encoding == "utf-8" else raw.decode(encoding).encode())
    return [Loaded(str(path), owner, content)]


def read_table(path: Path) -> pd.DataFrame:
    """The first table of a file that has no options of its own, and so must be UTF-8."""
    try:
        loaded = load(path)[0]
    except InputError as error:
        if "--encoding" not in str(error):
            raise
        raise InputError(f'{path}: the text is not UTF-8. Save it as "CSV UTF-8".') from None
    with blamed_on(loaded.place):
        return loaded.table


def from_frame(frame: pd.DataFrame, place: str) -> Loaded:
    """A DataFrame as the layouts expect it, without a copy of its cells."""
    names = [name for name in frame.index.names if name is not None]
    frame = frame.reset_index(drop=not names or any(name in frame for name in names))
    frame = frame.rename(columns=lambda name: str(name).strip())
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f'{place}: two columns are called "{repeated}". Rename one.')
    return Loaded(place, place, frame)


@contextmanager
def blamed_on(place: str) -> Iterator[None]:
    """Turns whatever is wrong with a file into an error that starts with its name."""
    try:
        with _explained():
            yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def _explained(encoding: str = "utf-8") -> Iterator[None]:
    """Turns a failure to read or decode a file into an InputError that says what to do."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"the text is not {encoding.upper()}. Name its encoding with --encoding, "
            "such as cp1252 for a file from Excel on Windows, or utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the compressed file is damaged. Copy it again.") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}. Check the path.") from None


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
def _open(path: Path) -> Iterator[io.BufferedReader]:
    with path.open("rb") as file:
        yield io.BufferedReader(_Expanding(file)) if file.peek(2)[:2] == _GZIP_START else file


def _read_json(path: Path, encoding: str) -> _Json:
    stream = partial(_stream_json, path, encoding)
    if not (head := list(islice(stream(), grid.HEAD))):
        raise InputError("there are no answers: the file is empty.")
    is_whole = len(head) < grid.HEAD
    return _Json(head, head.__iter__ if is_whole else stream)


def _stream_json(path: Path, encoding: str) -> Iterator[Any]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with (
        _explained(encoding),
        _open(path) as file,
        io.TextIOWrapper(file, codec, newline="") as text,
    ):
        yield from stream_values(text)
