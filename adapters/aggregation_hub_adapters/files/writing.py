"""Writes a table as CSV, JSON Lines or Parquet."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub_adapters.files.loading.grid import cell_text

_FORMULA = r"^([\t\r]|\s*[=@]|\s*[+-].)"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BATCH = 100_000


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Quotes only where needed, and defuses what a spreadsheet would run as a formula."""
    with path.open("wb") as file:
        header = _csv_cells(pa.array(map(str, table.columns), pa.string()))
        file.write(f"{','.join(header.to_pylist())}\n".encode())
        for batch in _to_arrow(table).to_batches(_BATCH):
            rows = pc.binary_join_element_wise(*map(_csv_cells, batch.columns), ",")
            lines = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
            file.writelines([lines[0].as_buffer(), b"\n"] if len(rows) else [])


def write_jsonl(table: pd.DataFrame, path: Path) -> None:
    """Labels keep their types: a list is a list, and a number a number."""
    names = list(map(str, table.columns))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in table.itertuples(index=False, name=None):
            file.write(to_json(dict(zip(names, row, strict=True))) + "\n")


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    """A column of lists, or of several types, holds JSON text."""
    from pyarrow import parquet

    parquet.write_table(_to_arrow(table), path)


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON, in which a missing or infinite number is null."""
    return json.dumps(_plain(value), ensure_ascii=False, indent=indent, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return None if value is pd.NA or value is pd.NaT else value


def _to_arrow(table: pd.DataFrame) -> pa.Table:
    return pa.table({str(name): _column(table[name]) for name in table.columns})


def _column(cells: "pd.Series[Any]") -> Any:
    uniform = ("string", "boolean", "floating", "datetime")
    if cells.dtype == object and pd.api.types.infer_dtype(cells) not in uniform:
        plain = map(_plain, cells)
        return pa.array([None if cell is None else cell_text(cell) for cell in plain], pa.string())
    return pa.array(cells, from_pandas=True)


def _csv_cells(column: pa.Array) -> pa.Array:
    cells = column.cast(pa.string()).fill_null("")
    if pa.types.is_primitive(column.type):
        return cells
    if not pc.any(pc.match_substring_regex(cells, f'{_FORMULA}|[",;\t\r\n]')).as_py():
        return cells
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[",;\t\r\n]'), in_quotes, cells)
