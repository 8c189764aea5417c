"""CSV and its relatives."""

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
from aggregation_hub_adapters.files.loading import grid, limits

_SEPARATORS = ",\t;|"
_SAMPLE = 1_000_000


def read_delimited(text: str) -> pd.DataFrame:
    """A table of text, whatever the separator, the line ends and the lines above the header."""
    if "\0" in text:
        raise InputError("this is not plain text. If it is UTF-16, add --encoding utf-16.")
    if not text or text.isspace():
        raise InputError("there are no answers: the file is empty.")
    with _large_cells():
        sample = text[:_SAMPLE].lstrip("\r\n")
        heads = {separator: _head(sample, separator) for separator in _SEPARATORS}
        separator = max(heads, key=lambda separator: _fit(heads[separator]))
        position = grid.find_header(heads[separator])
        header = heads[separator][position] if heads[separator] else []
        limits.check_shape(0, len(header), 0)
        if position == 0 and (cells := _read_regular(text, separator, len(header))) is not None:
            return grid.with_header(cells.iloc[1:], header)
        rows = _read_irregular(text, separator, position)
    return grid.from_rows(rows[0], rows[1:])


@contextmanager
def _large_cells() -> Iterator[None]:
    before = csv.field_size_limit(limits.MAX_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _head(sample: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(filter(None, rows), grid.HEAD))


def _fit(head: list[list[str]]) -> tuple[bool, int, int]:
    """A separator is right if it gives known names, or else the most rows of one length."""
    lengths = Counter(len(row) for row in head if len(row) > 1)
    rows, length = max(((rows, length) for length, rows in lengths.items()), default=(0, 0))
    return bool(head) and grid.looks_like_header(head[grid.find_header(head)]), rows, length


def _read_regular(text: str, separator: str, columns: int) -> pd.DataFrame | None:
    """Arrow is some twenty times faster than `csv`, but only for rows of one length.

    It also lets a stray quote swallow the lines after it, so it is not trusted with line breaks.
    """
    names = list(map(str, range(columns)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in text and any(
        pc.any(pc.match_substring_regex(column, '[\r\n]|^ +"')).as_py() for column in table.columns
    ):
        return None
    cells: pd.DataFrame = table.to_pandas()
    return cells.set_axis(range(columns), axis=1)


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
    line = 0
    try:
        for row in islice(filter(None, reader), position, None):
            if rows and len(row) > len(rows[0]) and grid.width(row) > len(rows[0]):
                raise InputError(
                    f"line {reader.line_num:,} has {grid.width(row)} cells, but the header has "
                    f"{len(rows[0])}. Put quotes around a cell that holds {separator!r}."
                )
            rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        if str(error).startswith("field larger"):
            raise limits.cell_too_large() from None
        raise InputError(
            f"line {line + 1:,} has a quote that is not closed where its cell ends. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None
    return rows or [[]]
