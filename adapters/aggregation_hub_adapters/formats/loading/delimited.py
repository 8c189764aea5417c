"""CSV and its relatives."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from aggregation_hub import InputError
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.loading import grid, limits

_SEPARATORS = ",\t;|"
_SAMPLE = 1_000_000


def read_delimited(content: bytes) -> pd.DataFrame:
    """A table from UTF-8, whatever the separator, the line ends and the lines above the header."""
    content = content.removeprefix(codecs.BOM_UTF8)
    lines = content[:_SAMPLE].splitlines(keepends=True)
    with _large_cells():
        separator, first_rows = _separator(lines)
        head = list(first_rows.values())
        position = grid.find_header(head)
        header, first = (head[n] if n < len(head) else [] for n in (position, position + 1))
        limits.check_shape(0, len(header), 0)
        if 0 < len(first) <= len(header) and separator != " ":
            start = sum(map(len, lines[: list(first_rows)[position]]))
            if (cells := _read_regular(content, start, separator, len(first))) is not None:
                return grid.with_header(cells, header)
        rows = _read_irregular(content.decode(), separator, position)
    return grid.from_rows(rows[0], rows[1:])


def read_rows(content: bytes) -> list[list[str]]:
    """Every row of a file that `read_delimited` has read, blank ones too."""
    content = content.removeprefix(codecs.BOM_UTF8)
    separator = separator_of(content)
    with _large_cells():
        text = io.StringIO(content.decode(), newline="")
        return list(csv.reader(text, delimiter=separator, skipinitialspace=True))


def separator_of(content: bytes) -> str:
    with _large_cells():
        return _separator(content[:_SAMPLE].splitlines(keepends=True))[0]


def _separator(lines: list[bytes]) -> tuple[str, dict[int, list[str]]]:
    """The separator that fits best, and the `_head` that it gives."""
    heads = {separator: _head(lines, separator) for separator in _SEPARATORS}
    if all(len(row) == 1 for head in heads.values() for row in head.values()):
        heads[" "] = _head(lines, " ")
    return max(heads.items(), key=lambda each: _fit(list(each[1].values())))


@contextmanager
def _large_cells() -> Iterator[None]:
    before = csv.field_size_limit(limits.MAX_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _head(lines: list[bytes], separator: str) -> dict[int, list[str]]:
    """The first rows, by the line on which each ends."""
    # The sample may end inside a character.
    texts = map(codecs.getincrementaldecoder("utf-8")().decode, lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    return dict(islice(((reader.line_num, row) for row in reader if row), grid.HEAD))


def _fit(head: list[list[str]]) -> tuple[bool, int, int]:
    """A sort key for separators: best is one that gives a header, then many equal rows."""
    lengths = Counter(len(row) for row in head if len(row) > 1)
    rows, length = max(((rows, length) for length, rows in lengths.items()), default=(0, 0))
    return bool(head) and grid.looks_like_header(head[grid.find_header(head)]), rows, length


def _read_regular(content: bytes, start: int, separator: str, columns: int) -> pd.DataFrame | None:
    """The cells from byte `start` on, or None unless all rows have one length and sound quotes.

    This uses Arrow, which is some twenty times faster than `csv`. Arrow lets a stray quote swallow
    the lines after it, so the quotes are checked first.
    """
    body = pa.py_buffer(content)[start:]
    if (has_quotes := content.find(b'"', start) >= 0) and not _is_well_quoted(body, separator):
        return None
    names = list(map(str, range(columns)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 22),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    cells: pd.DataFrame = table.to_pandas(types_mapper={pa.large_string(): TEXT_DTYPE}.get)
    return cells.set_axis(range(columns), axis=1)


def _is_well_quoted(body: pa.Buffer, separator: str) -> bool:
    ends = f"{separator}\r\n"
    cell = f'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
    offsets = pa.array([0, body.size]).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return bool(pc.match_substring_regex(whole, f"^{cell}(?:[{ends}]{cell})*$")[0].as_py())


def _read_irregular(text: str, separator: str, position: int) -> list[list[str]]:
    """The header and the rows below it."""
    try:
        return _rows(text, separator, position, quoting=True)
    except InputError:
        # Many programs write tab-separated text without quoting, so a quote is just a character.
        if separator == "\t":
            with suppress(InputError):
                rows = _rows(text, separator, position, quoting=False)
                if len(set(map(len, rows))) == 1:
                    return rows
        raise


def _rows(text: str, separator: str, position: int, *, quoting: bool) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
    )
    rows: list[list[str]] = []
    line, too_long = 0, None
    try:
        for row in islice(filter(None, reader), position, None):
            if not too_long and rows and len(row) > len(rows[0]) and grid.width(row) > len(rows[0]):
                too_long = f"line {reader.line_num:,} has {grid.width(row):,} cells"
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        if str(error).startswith("field larger"):
            raise limits.cell_too_large() from None
        raise InputError(
            f"line {line + 1:,} has a quote that is not closed where its cell ends. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None
    if too_long and _has_row_names(rows[0], rows[1:]):
        rows[0].insert(0, "")
    elif too_long:
        raise InputError(
            f"{too_long}, but the header has {len(rows[0]):,}. "
            f"Put quotes around a cell that holds {separator!r}."
        )
    return rows or [[]]


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each row starts with a name that has no header, as R's write.table writes them."""
    return {len(row) for row in rows} == {len(header) + 1} and (
        len({row[0] for row in rows}) == len(rows) > 1
    )
