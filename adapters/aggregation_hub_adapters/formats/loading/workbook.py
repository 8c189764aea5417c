"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook
from python_calamine import SheetVisibleEnum as Visibility

from aggregation_hub import InputError, quoted, suggest
from aggregation_hub_adapters.formats.columns import listed
from aggregation_hub_adapters.formats.loading import grid, limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_CELL = re.compile(rb'\bt="s"[^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<')


class Sheet(NamedTuple):
    """A sheet's table, and a way to get every row as it stands."""

    table: pd.DataFrame
    rows: Callable[[], list[list[str]]]


def read_workbook(content: bytes, sheet: str | None) -> dict[str, Sheet]:
    """The sheets that hold answers, by name. Several are read only if they share their header."""
    try:
        if content.startswith(b"PK"):
            _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {quoted(sheet)}. {suggest(sheet, names)}")
        shown = [
            each.name for each in workbook.sheets_metadata if each.visible == Visibility.Visible
        ]
        cells = {n: _rows(workbook.get_sheet_by_name(n)) for n in ([sheet] if sheet else shown)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"cannot read this as a workbook: {error}. Save it again, without a password."
        ) from None
    sheets = {}
    for name, rows in cells.items():
        if len(rows := rows[grid.find_header(rows) :]) > 1:
            sheets[name] = rows
    sheets = {n: rows for n, rows in sheets.items() if grid.looks_like_header(rows[0])} or sheets
    if not sheets:
        raise InputError("there are no answers: no sheet has rows below a header.")
    if len({tuple(rows[0]) for rows in sheets.values()}) > 1:
        raise InputError(
            f"the sheets {listed(list(sheets))} could hold the answers. Choose one with --sheet."
        )
    return {
        name: Sheet(grid.from_rows(rows[0], rows[1:]), cells[name].copy)
        for name, rows in sheets.items()
    }


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    """A sheet's cells. One that is merged down a column, as an item's often is, fills each row."""
    rows = [list(map(grid.cell_text, row)) for row in sheet.to_python()]
    first_row, first_column = sheet.start or (0, 0)
    merged = ((left, top, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges or ())
    done = (-1, -1)
    for left, top, bottom in sorted(merged):
        column, block = left - first_column, slice(top - first_row, bottom - first_row + 1)
        if (left, top) > done and top >= first_row and rows and 0 <= column < len(rows[0]):
            for row in rows[block]:
                row[column] = rows[block.start][column]
            done = (left, bottom)
    return rows


def _check_size(content: bytes) -> None:
    """Refuses a workbook that would be over a limit, before it is loaded.

    The library holds every cell up to the farthest filled one, each with a copy of its text.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_expansion(sum(part.file_size for part in archive.infolist()), len(content))
        names = archive.namelist()
        if not any(name.startswith("xl/") for name in names):
            raise InputError("this is no Excel workbook. Unpack it, or save it as .xlsx or CSV.")
        shared = b"".join(archive.read(name) for name in names if "sharedstrings" in name.lower())
        lengths = dict(enumerate(map(len, _SHARED_TEXT.split(shared)[1:])))
        for sheet in (archive.read(name) for name in names if "worksheets/" in name):
            limits.check_text(sum(lengths.get(int(n), 0) for n in _SHARED_CELL.findall(sheet)))
            if filled := _FILLED_CELL.findall(sheet):
                last = max((letters for letters, _ in filled), key=lambda each: (len(each), each))
                columns = reduce(lambda number, letter: number * 26 + letter - 64, last, 0)
                limits.check_shape(max(int(row) for _, row in filled), columns, len(filled))
