"""The loader: from a file's bytes to tables of text, a stream of JSON values, or XML."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub.provisional import AnyPath
from aggregation_hub_adapters.formats.loading import compressed, grid
from aggregation_hub_adapters.formats.loading.delimited import read_delimited, read_rows
from aggregation_hub_adapters.formats.loading.json_stream import stream_values
from aggregation_hub_adapters.formats.loading.parquet import read_parquet
from aggregation_hub_adapters.formats.loading.records import (
    Record,
    records_of,
    table_of,
    wrapped_records,
)
from aggregation_hub_adapters.formats.loading.workbook import read_workbook
from aggregation_hub_adapters.formats.loading.xml import read_xml

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", *JSON_SUFFIXES)

_SNIFF = 100
"""A file's format is told from this many of its first bytes."""
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|annotations)")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls
_PARQUET_START = b"PAR1"

_Opener: TypeAlias = Callable[[], AbstractContextManager[io.BufferedReader]]


class EncodingError(InputError):
    """A file's text is not in the encoding that it was read with."""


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
    content: pd.DataFrame | _Json | Element
    rows: Callable[[], Sequence[grid.Row]] | None = None
    """For CSV and sheets: every row as it stands, with any title, header and blank rows."""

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
        if isinstance(self.content, Element):
            raise InputError(
                "this XML is no export of CVAT. Name a labeling config with --config instead."
            )
        if isinstance(self.content, _Json):
            return table_of(self.head, self.values())
        return self.content

    @cached_property
    def first_records(self) -> list[Record]:
        """The first few of `records`, from which a reader can tell its layout."""
        if isinstance(self.content, pd.DataFrame):
            return list(records_of(self.content.head(grid.HEAD)))
        values = self._wrapped or self.head
        return [value for value in values[: grid.HEAD] if isinstance(value, dict)]

    def records(self) -> Iterator[Record]:
        """The JSON objects as they stand, or else a table's rows, with their lists parsed."""
        if isinstance(self.content, pd.DataFrame):
            return records_of(self.content)
        return iter(self._wrapped) if self._wrapped else self.values()

    @cached_property
    def _wrapped(self) -> list[Record]:
        """The records inside a page of an API. An object with an id is itself a record."""
        records = wrapped_records(self.head)
        return [] if records and "id" in self.head[0] else records

    @property
    def is_empty(self) -> bool:
        return isinstance(self.content, pd.DataFrame) and self.content.empty


def suffix(path: AnyPath) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def load(path: AnyPath, encoding: str = "utf-8", sheet: str | None = None) -> list[Loaded]:
    """What a file holds. Only a workbook or a zip archive can hold more than one table."""
    owner = Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem
    if path.suffix.lower() != ".zip":
        return _load(partial(compressed.open_file, path), path, owner, encoding, sheet)
    with blamed_on(str(path)):
        members = compressed.members(path, (*SUFFIXES, ".xml"))
    stems = [Path(member).stem for member in members]
    owners = [owner] if len(members) == 1 else stems if len(set(stems)) == len(stems) else members
    return [
        loaded
        for member, own in zip(members, owners, strict=True)
        for loaded in _load(
            partial(compressed.open_member, path, member),
            path / member.lstrip("/"),
            own,
            encoding,
            sheet,
        )
    ]


def load_bytes(content: bytes, path: AnyPath) -> Loaded:
    """What UTF-8 text from the file at `path` holds."""
    return _load(lambda: io.BufferedReader(io.BytesIO(content)), path, path.stem, "utf-8", None)[0]


def _load(
    opener: _Opener, name: AnyPath, owner: str, encoding: str, sheet: str | None
) -> list[Loaded]:
    with blamed_on(place := str(name)), _explained(encoding), opener() as file:
        start = file.peek(_SNIFF)[:_SNIFF]
        if start.startswith(_WORKBOOK_STARTS):
            sheets = read_workbook(file.read(), sheet)
            return [
                Loaded(f"{place}, sheet {title}", title if len(sheets) > 1 else owner, *content)
                for title, content in sheets.items()
            ]
        if start.startswith(_PARQUET_START):
            return [Loaded(place, owner, read_parquet(file.read()))]
        if suffix(name) == ".xml" or _XML_START.match(start):
            return [Loaded(place, owner, read_xml(file))]
        if suffix(name) in JSON_SUFFIXES or _JSON_START.match(start):
            return [Loaded(place, owner, _read_json(opener, encoding))]
        table = read_delimited(_as_utf8(opener, encoding))
    return [Loaded(place, owner, table, lambda: read_rows(_as_utf8(opener, encoding)))]


def read_table(path: AnyPath) -> pd.DataFrame:
    """The first table of a UTF-8 file, indexed by the numbers that a spreadsheet gives its rows."""
    try:
        loaded = load(path)[0]
    except grid.NoRowsError:
        return pd.DataFrame()
    except EncodingError:
        raise InputError(f'{path}: the text is not UTF-8. Save it as "CSV UTF-8".') from None
    with blamed_on(loaded.place):
        table = loaded.table
        numbers = grid.row_numbers(loaded.rows()) if loaded.rows else []
    return table.set_axis(numbers if len(numbers) == len(table) else table.index + 2)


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
        raise type(error)(f"{place}: {error}") from None


@contextmanager
def _explained(encoding: str = "utf-8") -> Iterator[None]:
    """Turns a failure to read or decode a file into an InputError that says what to do."""
    try:
        yield
    except UnicodeError:
        raise EncodingError(
            f"the text is not {encoding.upper()}. Name its encoding with --encoding, "
            "such as cp1252 for a file from Excel on Windows, or utf-16."
        ) from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error):
        raise InputError("the compressed file is damaged. Copy it again.") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}. Check the path.") from None


def _as_utf8(opener: _Opener, encoding: str) -> bytes:
    with opener() as file:
        raw = file.read()
    content = raw if encoding == "utf-8" else raw.decode(encoding).encode()
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise EncodingError(
            f"line {line:,} has a zero byte, so this is not UTF-8 text. "
            "If it is UTF-16, add --encoding utf-16. Otherwise, remove the byte."
        )
    return content


def _read_json(opener: _Opener, encoding: str) -> _Json:
    stream = partial(_stream_json, opener, encoding)
    if not (head := list(islice(stream(), grid.HEAD))):
        raise grid.NoRowsError("there are no answers: the file is empty.")
    is_whole = len(head) < grid.HEAD
    return _Json(head, head.__iter__ if is_whole else stream)


def _stream_json(opener: _Opener, encoding: str) -> Iterator[Any]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with _explained(encoding), opener() as file, io.TextIOWrapper(file, codec, newline="") as text:
        yield from stream_values(text)
