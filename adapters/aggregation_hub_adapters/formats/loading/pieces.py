"""Cuts a large CSV or JSON Lines file between its rows, into pieces that can be loaded apart."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from aggregation_hub import InputError
from aggregation_hub.provisional import AnyPath, stamp
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on, grid, limits, load_bytes
from aggregation_hub_adapters.formats.loading.delimited import separator_of

DELIMITED = (".csv", ".tsv")
JSON_LINES = (".jsonl", ".ndjson")

_HEAD_ROWS = 2 * grid.HEAD
"""More than the loader looks at to find the separator, the header or the shape of the records."""
_LINE = rb"[^\n]*+\n"
_ONE_OBJECT_A_LINE = re.compile(rb"\s*\{[^\n]*\}[ \r]*\n")
_LINE_NUMBER = re.compile(r"(?<=: line )[\d,]+")


@dataclass(frozen=True)
class Piece:
    """Some whole rows of a file."""

    path: AnyPath
    head: bytes
    """The file's first rows. Each piece is loaded below them, so all are understood alike."""
    start: int
    end: int
    lines_between: int
    """How many lines lie between the head and this piece."""

    @property
    def is_first(self) -> bool:
        return self.start == len(self.head)

    def load(self) -> Loaded:
        """The piece's own rows. Those of the head belong to the first piece."""
        with blamed_on(str(self.path)), self.path.open("rb") as file:
            file.seek(self.start)
            content = self.head + file.read(self.end - self.start)
        try:
            loaded = load_bytes(content, self.path)
            if self.is_first:
                return loaded
            with blamed_on(loaded.place):
                table = loaded.table
        except InputError as error:
            raise InputError(_LINE_NUMBER.sub(self._line_in_file, str(error), count=1)) from None
        own = table.iloc[len(load_bytes(self.head, self.path).table) :]
        return Loaded(loaded.place, loaded.owner, own.reset_index(drop=True))

    def _line_in_file(self, in_piece: re.Match[str]) -> str:
        return f"{int(in_piece[0].replace(',', '')) + self.lines_between:,}"


def cut(path: AnyPath, largest: int) -> Iterator[Piece]:
    """Pieces of about equal size, or none if the file is of a sort that cannot be cut.

    Only the rows above a line break tell whether it is inside quotes, so this goes through the
    whole file. It holds one piece at a time.
    """
    with blamed_on(str(path)), path.open("rb") as file:
        total, _ = stamp(path)
        size = math.ceil(total / math.ceil(total / largest))
        window = file.read(size)
        if (row := _row_pattern(path, window)) is None:
            return
        first_rows = rb"(?:%b)?(?:[\r\n]*+%b){1,%d}" % (codecs.BOM_UTF8, row, _HEAD_ROWS)
        if not (match := re.match(first_rows, window)):
            return
        head, window = match[0], window[match.end() :]
        start, lines = len(head), 0
        while more := file.read(size):
            if end := _end_of_rows(window, row):
                yield Piece(path, head, start, start + end, lines)
            start, lines = start + end, lines + window.count(b"\n", 0, end)
            window = window[end:] + more
        yield Piece(path, head, start, start + len(window), lines)


def _row_pattern(path: AnyPath, start: bytes) -> bytes | None:
    """A regular expression for one row with its line break, in a file that starts so."""
    start = start.removeprefix(codecs.BOM_UTF8)
    if path.suffix.lower() in JSON_LINES:
        return _LINE if _ONE_OBJECT_A_LINE.match(start) else None
    if path.suffix.lower() not in DELIMITED:
        return None
    separator = re.escape(separator_of(start).encode())
    # A quote opens a cell only at its start. Anywhere else, as in 5" disk, it is a character.
    cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^%b\r\n]*+' % separator
    return rb"%b(?:%b%b)*+(?:\r\n?|\n)" % (cell, separator, cell)


def _end_of_rows(window: bytes, row: bytes) -> int:
    """Where the last whole row ends, in bytes that start with a row. 0 if there is none yet."""
    last_line = (window.rfind(b"\n") + 1) or (window.rfind(b"\r") + 1)
    if row == _LINE or b'"' not in window:
        return last_line
    if rows := re.match(rb"(?:%b)++" % row, window):
        return rows.end()
    # No cell is that long, so a quote is not closed. The loader says where.
    return last_line if len(window) > limits.MAX_CELL else 0
