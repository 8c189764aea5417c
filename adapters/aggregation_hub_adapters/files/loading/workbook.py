"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from functools import reduce

import pandas as pd

from aggregation_hub import InputError, quoted, suggest
from aggregation_hub_adapters.files.columns import listed
from aggregation_hub_adapters.files.loading import grid, limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


def read_workbook(content: bytes, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The sheets that hold answers, by name. Several are read only if they share their header."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {quoted(sheet)}. {suggest(sheet, names)}")
        cells = {
            n: workbook.get_sheet_by_name(n).to_python() for n in ([sheet] if sheet else names)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"cannot read this as a workbook: {error}. Save it again, or unpack it if it is a zip."
        ) from None
    sheets = {}
    for name, typed in cells.items():
        rows = [list(map(grid.cell_text, row)) for row in typed]
        if len(rows := rows[grid.find_header(rows) :]) > 1:
            sheets[name] = rows
    sheets = {n: rows for n, rows in sheets.items() if grid.looks_like_header(rows[0])} or sheets
    if not sheets:
        raise InputError("there are no answers: no sheet has rows below a header.")
    if len({tuple(rows[0]) for rows in sheets.values()}) > 1:
        raise InputError(
            f"the sheets {listed(list(sheets))} could hold the answers. Choose one with --sheet."
        )
    return {name: grid.from_rows(rows[0], rows[1:]) for name, rows in sheets.items()}


def _check_size(content: bytes) -> None:
    """The reader holds every cell up to the farthest filled one, so that is looked at first."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_expansion(sum(part.file_size for part in archive.infolist()), len(content))
        for name in archive.namelist():
            if "worksheets/" in name and (filled := _FILLED_CELL.findall(archive.read(name))):
                last = max((letters for letters, _ in filled), key=lambda each: (len(each), each))
                columns = reduce(lambda number, letter: number * 26 + letter - 64, last, 0)
                limits.check_shape(max(int(row) for _, row in filled), columns, len(filled))
