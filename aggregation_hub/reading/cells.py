"""From a table's cells to integer codes and text."""

import json
import string
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aggregation_hub.arrays import TEXT_DTYPE, IntArray, rank

_SAMPLE_SIZE = 1000
"""How many cells are looked at to choose a way of encoding. Fewer are quick in any way."""
_MOSTLY_DISTINCT = 0.98
"""Below this share of distinct cells in the sample, a hash table of the texts fits the cache."""
_INT64_DIGITS = 18
"""Every number of this many digits fits in 64 bits."""
_LARGEST_WHOLE_FLOAT = 1e15
"""Up to about here, a float holds every whole number exactly."""


class Encoded(NamedTuple):
    """A column as a position in `texts` for each cell, or -1 for an empty one."""

    codes: IntArray
    texts: "pd.Index[str]"


def encode(cells: "pd.Series[Any]") -> Encoded:
    """Each cell's code, and the trimmed text that each code stands for.

    The texts are ordered by length and then alphabetically, which puts 9 before 10 and makes the
    codes independent of the order of the rows.
    """
    if cells.dtype == object:
        all_text = pd.api.types.infer_dtype(cells) == "string"
        cells = (cells if all_text else cells.map(_to_text, na_action="ignore")).astype(TEXT_DTYPE)
    if len(cells) < _SAMPLE_SIZE or cells.hasnans:
        return _encode_text(cells)
    return _encode_integers(cells) or _encode_serial_ids(cells) or _encode_text(cells)


def encode_columns(table: pd.DataFrame, *names: str) -> list[Encoded]:
    """`encode` for several columns, each on its own thread."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(encode, [table[name] for name in names]))


def as_array(cells: "pd.Series[Any]") -> NDArray[Any]:
    """The cells as a numpy array, with any times in UTC and without a zone."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(None)
    return cells.to_numpy()


def as_arrow(texts: "pd.Index[str] | pd.Series[str]") -> pa.Array:
    """The texts in one piece."""
    return pa.table({"text": texts.array})["text"].cast(pa.large_string()).combine_chunks()


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Cells as the trimmed text that `encode` sees, with "" for an empty one."""
    if cells.dtype == TEXT_DTYPE:
        return _in_place_of(cells, pc.utf8_trim_whitespace(pa.array(cells.array)).fill_null(""))
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.str.strip().fillna("").astype(TEXT_DTYPE)
    codes, texts = encode(cells)
    return pd.Series(texts.append(pd.Index([""], dtype=TEXT_DTYPE))[codes], index=cells.index)


def join_key(columns: Sequence["pd.Series[Any]"]) -> "pd.Series[str]":
    """One id from several columns, as `a|b`. Different parts never give the same id.

    >>> join_key([pd.Series([1, "a|b"]), pd.Series([12, "c"])]).tolist()
    ['1|12', 'a\\\\|b|c']
    """
    first, *others = map(key_part, columns)
    key = first
    for part in others:
        key = key + "|" + part
    return key.where(key != "|" * len(others), "")


def key_part(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Cells as the text that they have in a key of `join_key`."""
    texts = pc.replace_substring(pa.array(as_text(cells).array), "\\", "\\\\")
    return _in_place_of(cells, pc.replace_substring(texts, "|", "\\|"))


def _in_place_of(cells: "pd.Series[Any]", texts: pa.Array) -> "pd.Series[str]":
    return pd.Series(pd.array(texts, dtype=TEXT_DTYPE), cells.index, name=cells.name, copy=False)


def _encode_text(cells: "pd.Series[Any]") -> Encoded:
    """`encode` for any cells."""
    codes, distinct = pd.factorize(cells)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([_to_text(cell) for cell in distinct], dtype=TEXT_DTYPE)
    return in_order(*_trimmed(codes, as_arrow(distinct)))


def _trimmed(codes: IntArray, texts: pa.Array) -> tuple[IntArray, pa.Array]:
    """Trims the texts, merges those that are then equal, and gives the empty one the code -1."""
    trimmed = pc.utf8_trim_whitespace(texts)
    is_empty = pc.equal(pc.binary_length(trimmed), 0)
    if trimmed.equals(texts) and not pc.any(is_empty).as_py():
        return codes, texts
    merged = pc.if_else(is_empty, None, trimmed).dictionary_encode()
    return _recode(codes, merged.indices.fill_null(-1).to_numpy()), merged.dictionary


def in_order(codes: IntArray, texts: pa.Array) -> Encoded:
    """Renumbers the texts by length, and then alphabetically."""
    table = pa.table({"length": pc.binary_length(texts), "text": texts})
    order = pc.sort_indices(table, [("length", "ascending"), ("text", "ascending")]).to_numpy()
    new_codes = np.empty(len(order), dtype=np.int64)
    new_codes[order] = np.arange(len(order))
    return Encoded(_recode(codes, new_codes), _index(texts.take(order)))


def _encode_integers(cells: "pd.Series[Any]") -> Encoded | None:
    """A quicker `_encode_text` for integers from 0 up, or None for other cells."""
    if cells.dtype.kind != "i" or cells.min() < 0:
        return None
    codes, numbers = rank(cells.to_numpy(np.int64))
    return Encoded(codes, _index(pa.array(numbers).cast(pa.large_string())))


def _encode_serial_ids(cells: "pd.Series[Any]") -> Encoded | None:
    """A quicker `_encode_text` for many ids such as 17, 0017 or img17, or None for other cells.

    Most large tables have such ids, and ranking numbers is quicker than hashing and sorting text.
    """
    if not isinstance(cells.dtype, pd.StringDtype):
        return None
    texts, prefix = pa.array(cells), cells.iloc[0].rstrip(string.digits)
    if not cells.iloc[-1].startswith(prefix) or not _is_mostly_distinct(texts):
        return None
    if (serials := _serial_numbers(texts, prefix)) is None:
        return None
    codes, distinct = rank(serials)
    digits = pa.array(distinct).cast(pa.large_string())
    return Encoded(codes, _index(pc.binary_replace_slice(digits, 0, 1, prefix)))


def _is_mostly_distinct(texts: pa.Array) -> bool:
    rows = range(0, len(texts), len(texts) // _SAMPLE_SIZE)
    sample, most_repeats = set(), len(rows) - _MOSTLY_DISTINCT * _SAMPLE_SIZE
    for drawn, row in enumerate(rows, 1):
        sample.add(texts[row].as_py())
        if drawn - len(sample) > most_repeats:
            return False
    return True


def _serial_numbers(texts: pa.Array, prefix: str) -> IntArray | None:
    """Each text as a number with a 1 in place of the prefix, if all are the prefix and digits.

    The 1 keeps leading zeros, and puts shorter ids first: img7 is 17, and img007 is 1007.
    """
    if prefix != prefix.lstrip() or not pc.all(pc.starts_with(texts, prefix)).as_py():
        return None
    digits = pc.binary_replace_slice(texts, 0, len(prefix.encode()), "1")
    shortest, longest = pc.min_max(pc.binary_length(digits)).as_py().values()
    if shortest == 1 or longest > _INT64_DIGITS or not pc.all(pc.ascii_is_decimal(digits)).as_py():
        return None
    return np.asarray(digits.cast(pa.int64()))


def _to_text(cell: object) -> str:
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=lambda array: array.tolist())
    # pandas holds whole numbers as floats once a column has a gap.
    if isinstance(cell, float | np.floating):
        number = float(cell)
        if number.is_integer() and abs(number) < _LARGEST_WHOLE_FLOAT:
            return str(int(number))
    return str(cell)


def _recode(codes: IntArray, new_codes: IntArray) -> IntArray:
    """Looks codes up in `new_codes`, where -1 stays -1."""
    return np.append(new_codes, -1)[codes]


def _index(texts: pa.Array) -> "pd.Index[str]":
    index: pd.Index[str] = pd.Index(pd.array(texts, dtype=TEXT_DTYPE))
    return index
