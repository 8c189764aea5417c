"""From rows of cells, as people lay them out, to a table with named columns."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import date, time
from itertools import chain, zip_longest
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub import InputError
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.columns import is_usual
from aggregation_hub_adapters.formats.loading import limits

Row: TypeAlias = Sequence[str]

HEAD = 50
"""The header is looked for in this many rows."""


class NoRowsError(InputError):
    """A file is empty, or has only a header."""


def cell_text(cell: object) -> str:
    """A typed cell as a CSV file would have it.

    >>> [cell_text(cell) for cell in (101.0, True, None, ["a"])]
    ['101', 'true', '', '["a"]']
    """
    if isinstance(cell, str):
        return cell
    if type(cell) is int:
        return str(cell)
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    return json.dumps(cell, ensure_ascii=False, default=str)


def width(row: Row) -> int:
    """How far a row reaches, not counting empty cells at its end."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def looks_like_header(row: Row) -> bool:
    """Whether a row has at least two usual names of columns."""
    return len({cell for cell in row[: limits.MAX_COLUMNS] if is_usual(cell)}) > 1


def find_header(rows: Sequence[Row]) -> int:
    """The position of the header, below any title and notes."""
    head = rows[:HEAD]
    widths = Counter(width(row) for row in head if width(row) > 1)
    usual = max(widths, key=lambda reach: (widths[reach], reach), default=1)
    full = [n for n, row in enumerate(head) if width(row) >= usual]
    for n in (*full, *range(len(head))):
        if looks_like_header(head[n]) and not _recurs(head[n], head):
            return n
    first = full[0] if full else 0
    # A header may lack a name for the last column or, from R, for the first.
    is_short = first > 0 and 1 < width(head[first - 1]) == usual - 1 and _recurs(head[first], head)
    return first - is_short


def _recurs(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a cell of this row occurs again in its column, as data does but a header does not."""
    cells = {(n, cell) for n, cell in enumerate(row) if cell.strip()}
    others = (other for other in rows if list(other[1:]) != list(row[1:]))
    return any(not cells.isdisjoint(enumerate(other)) for other in others)


def row_numbers(rows: Sequence[Row]) -> list[int]:
    """The numbers, from 1, of the rows that are filled and below the header."""
    filled = {number: row for number, row in enumerate(rows, 1) if width(row)}
    numbers = list(filled)[find_header(list(filled.values())) :]
    return [number for number in numbers if filled[number] != filled[numbers[0]]]


def from_rows(header: Row, rows: Sequence[Row]) -> pd.DataFrame:
    """A table from rows that may be shorter than the header."""
    reach = max(len(header), max(map(len, rows), default=0))
    limits.check_shape(len(rows), reach, sum(map(len, rows)))
    limits.check_text(sum(map(len, chain.from_iterable(rows))))
    columns = (
        pd.array(cells[1:], dtype=TEXT_DTYPE) for cells in zip_longest(header, *rows, fillvalue="")
    )
    return with_header(pd.DataFrame(dict(enumerate(columns))), header)


def with_header(cells: pd.DataFrame, header: Row) -> pd.DataFrame:
    """Names the columns, and leaves out blank rows, repeats of the header and unused columns."""
    if cells.empty:
        raise NoRowsError("there are no answers: the file has no rows below a header.")
    titles = [*header, *[""] * cells.shape[1]][: cells.shape[1]]
    if len(fillers := _fillers(cells, titles)):
        cells = cells.drop(fillers)
    limits.check_shape(len(cells), len(header), cells.size)
    cells = cells.reindex(columns=range(max(len(header), len(titles))), fill_value="")
    titles += header[len(titles) :]
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for position, title in enumerate(titles):
        if name := title.strip() or (
            f"column {position + 1}" if cells[position].ne("").any() else ""
        ):
            seen[name] += 1
            names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    if any(_longest(cells[position]) > limits.MAX_CELL for position in names):
        raise limits.cell_too_large()
    return cells[list(names)].rename(columns=names).reset_index(drop=True)


def _fillers(cells: pd.DataFrame, titles: Row) -> "pd.Index[int]":
    """Blank rows, and the header again where files were joined."""
    last = cells.shape[1] - 1
    # This one pass over a single column clears nearly every row.
    trimmed = pc.ascii_trim_whitespace(pa.array(cells[last]))
    is_suspect = pc.or_(pc.equal(trimmed, ""), pc.equal(trimmed, titles[last].strip()))
    suspects = cells.iloc[np.flatnonzero(is_suspect)]
    found = []
    for filler in ([""] * len(titles), titles):
        rows = suspects
        for position, title in enumerate(filler):
            if len(rows):
                rows = rows[rows[position].str.strip(" \t\ufeff") == title.strip()]
        found.append(rows.index)
    return found[0].union(found[1])


def _longest(cells: "pd.Series[str]") -> int:
    return int(pc.max(pc.binary_length(pa.array(cells))).as_py() or 0)
