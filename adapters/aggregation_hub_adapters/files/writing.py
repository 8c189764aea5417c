"""Writes a table as CSV, JSON Lines or Parquet."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub_adapters.formats.loading.grid import cell_text

_FORMULA = r"^([\t\r]|\s*[=@]|\s*[+-].)"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BATCH = 50_000
_THREADS = 4
"""So many batches are turned into lines at once, since Arrow does that without the GIL."""


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Quotes only where needed, and defuses what a spreadsheet would run as a formula."""
    with path.open("wb") as file, ThreadPoolExecutor(_THREADS) as pool:
        header = _csv_cells(pa.array(map(str, table.columns), pa.string()))
        file.write(f"{','.join(header.to_pylist())}\n".encode())
        for pieces in pool.map(_csv_lines, _to_arrow(table).to_batches(_BATCH)):
            file.writelines(pieces)


def write_jsonl(table: pd.DataFrame, path: Path) -> None:
    """Labels keep their types: a list is a list, and a number a number."""
    keys = [f"{', ' if n else '{'}{to_json(str(name))}: " for n, name in enumerate(table.columns)]
    with path.open("wb") as file:
        for start in range(0, len(table), _BATCH):
            cells = (_json_cells(column) for _, column in table[start : start + _BATCH].items())
            parts = chain.from_iterable(zip(keys, cells, strict=True))
            file.write(_joined(pc.binary_join_element_wise(*parts, "}\n", ""), "").as_buffer())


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


def _csv_lines(batch: pa.RecordBatch) -> list[bytes]:
    rows = pc.binary_join_element_wise(*map(_csv_cells, batch.columns), ",")
    return [_joined(rows, "\n").as_buffer(), b"\n"] if len(rows) else []


def _csv_cells(column: pa.Array) -> pa.Array:
    cells = column.cast(pa.string()).fill_null("")
    if pa.types.is_primitive(column.type):
        return cells
    # One search of all the cells together is three times quicker than one of each.
    if not pc.match_substring_regex(_joined(cells, "\0"), r'(^|\x00)\s*[=@+-]|[",;\t\r\n]').as_py():
        return cells
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[",;\t\r\n]'), in_quotes, cells)


def _json_cells(cells: "pd.Series[Any]") -> pa.Array:
    if isinstance(cells.dtype, pd.StringDtype):
        texts = pa.table({"text": cells})["text"].combine_chunks().cast(pa.string())
        if not pc.any(pc.match_substring_regex(texts, r'["\\\x00-\x1f]')).as_py():
            return pc.binary_join_element_wise('"', texts, '"', "").fill_null("null")
    elif isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        numbers = pa.array(cells.to_numpy(), mask=~np.isfinite(cells.to_numpy()))
        texts = numbers.cast(pa.string())
        if cells.dtype.kind == "f":
            # Readers take a column's type from how its numbers are written.
            texts = pc.replace_substring_regex(texts, r"^(-?\d+)$", r"\1.0")
        return texts.fill_null("null")
    return pa.array(map(to_json, cells), pa.string())


def _joined(texts: pa.Array, separator: str) -> pa.Scalar:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0]
