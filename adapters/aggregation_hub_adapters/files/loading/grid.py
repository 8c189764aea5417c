"""From rows of cells, as people lay them out, to a table with named columns."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import date, time
from itertools import zip_longest
from typing import TypeAlias

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.files.columns import is_usual
from aggregation_hub_adapters.files.loading import limits

Row: TypeAlias = Sequence[str]

HEAD = 50
"""The header is looked for in this many rows."""


def cell_text(cell: object) -> str:
    """A typed cell as a CSV file would have it.

    >>> [cell_text(cell) for cell in (101.0, True, None, ["a"])]
    ['101', 'true', '', '["a"]']
    """
    if isinstance(cell, str):
        return cell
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
    return len({cell for cell in row[: limits.MAX_COLUMNS] if is_usual(cell)}) > 1


def find_header(rows: Sequence[Row]) -> int:
    """The position of the header, below any title and notes."""
    head = rows[:HEAD]
    widths = Counter(width(row) for row in head if width(row) > 1)
    usual = max(widths, key=lambda reach: (widths[reach], reach), default=1)
    full = [n for n, row in enumerate(head) if width(row) >= usual]
    return next((n for n in full if looks_like_header(head[n])), full[0] if full else 0)


def from_rows(header: Row, rows: Sequence[Row]) -> pd.DataFrame:
    """A table from rows that may be shorter than the header."""
    reach = max(len(header), max(map(len, rows), default=0))
    limits.check_shape(len(rows), reach, sum(map(len, rows)))
    columns = (
        pd.array(cells[1:], dtype="str") for cells in zip_longest(header, *rows, fillvalue="")
    )
    return with_header(pd.DataFrame(dict(enumerate(columns))), header)


def with_header(cells: pd.DataFrame, header: Row) -> pd.DataFrame:
    """Names the columns, and leaves out blank rows, repeats of the header and unused columns."""
    if cells.empty:
        raise InputError("there are no answers: the file has no rows below its header.")
    titles = [*header, *[""] * (cells.shape[1] - len(header))]
    for filler in ([""] * len(titles), titles):
        rows = cells
        for position, title in enumerate(filler):
            if len(rows):
                rows = rows[rows[position].str.strip(" \t\ufeff") == title.strip()]
        cells = cells.drop(rows.index) if len(rows) else cells
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for position, title in enumerate(titles):
        if name := title.strip() or (
            f"column {position + 1}" if cells[position].ne("").any() else ""
        ):
            seen[name] += 1
            names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    if any(cells[position].str.len().max() > limits.MAX_CELL for position in names):
        raise limits.cell_too_large()
    return cells[list(names)].rename(columns=names).reset_index(drop=True)
