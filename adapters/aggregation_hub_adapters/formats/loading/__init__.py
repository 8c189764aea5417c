"""The loader: from a file's bytes to tables of text, or to a stream of Label Studio's tasks."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.loading import limits
from aggregation_hub_adapters.formats.loading.delimited import read_delimited
from aggregation_hub_adapters.formats.loading.json_stream import stream_values
from aggregation_hub_adapters.formats.loading.parquet import read_parquet
from aggregation_hub_adapters.formats.loading.records import Tasks, read_records
from aggregation_hub_adapters.formats.loading.workbook import read_workbook

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", *JSON_SUFFIXES)

_SNIFF = 100
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


@dataclass(frozen=True)
class Loaded:
    """A file, a sheet or a DataFrame."""

    place: str
    """What messages call it."""
    owner: str
    """Whose answers these are, if each file or sheet is one worker's."""
    content: pd.DataFrame | Tasks

    @property
    def is_empty(self) -> bool:
        return isinstance(self.content, pd.DataFrame) and self.content.empty


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def load(path: Path, encoding: str = "utf-8", sheet: str | None = None) -> list[Loaded]:
    """What a file holds. Only a workbook can hold more than one table."""
    owner = Path(path.stem if path.suffix.lower() == ".gz" else path).stem
    with blamed_on(str(path), encoding), _open(path) as file:
        start = file.peek(_SNIFF)[:_SNIFF]
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            sheets = read_workbook(file.read(), sheet)
            return [
                Loaded(f"{path}, sheet {name}", name if len(sheets) > 1 else owner, table)
                for name, table in sheets.items()
            ]
        content: pd.DataFrame | Tasks
        if start.startswith(b"PAR1"):
            content = read_parquet(file.read())
        elif suffix(path) in JSON_SUFFIXES or _JSON_START.match(start):
            content = read_records(_values(path, encoding))
        else:
            # Told the size, `read` spares a copy of the whole.
            raw = file.read(path.stat().st_size) + file.read()
            content = read_delimited(raw if encoding == "utf-8" else raw.decode(encoding).encode())
    if not isinstance(content, pd.DataFrame):
        content = _blaming_stream(content, path, encoding)
    return [Loaded(str(path), owner, content)]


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
def blamed_on(place: str, encoding: str = "utf-8") -> Iterator[None]:
    """Turns whatever is wrong with a file into an error that starts with its name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{place}: the text is not {encoding.upper()}. Name its encoding with --encoding, "
            "such as cp1252 for a file from Excel on Windows, or utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{place}: the compressed file is damaged. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{place}: cannot read it: {error.strerror}. Check the path.") from None


class _Expanding(io.RawIOBase):
    """A gzip file's content, which fails as soon as it outgrows what was read of the file."""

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
        yield io.BufferedReader(_Expanding(file)) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _values(path: Path, encoding: str) -> Iterator[Any]:
    encoding = "utf-8-sig" if encoding == "utf-8" else encoding
    with _open(path) as file, io.TextIOWrapper(file, encoding, newline="") as text:
        yield from stream_values(text)


def _blaming_stream(tasks: Tasks, path: Path, encoding: str) -> Tasks:
    with blamed_on(str(path), encoding):
        yield from tasks
