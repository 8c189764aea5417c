"""From a table's cells to integer codes and text."""

import json
import string
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub.arrays import IntArray, rank

Encoded: TypeAlias = tuple[IntArray, "pd.Index[str]"]

_SAMPLE = 1000


def encode(cells: "pd.Series[Any]") -> Encoded:
    """Each cell's code, or -1 for an empty one, and the trimmed text that each code stands for.

    The texts are ordered by length and then alphabetically, which puts 9 before 10 and makes the
    codes independent of the order of the rows.
    """
    if cells.dtype == object:
        plain = pd.api.types.infer_dtype(cells) == "string"
        cells = (cells if plain else cells.map(_to_text, na_action="ignore")).astype("str")
    return _encode_numbered(cells) or _encode_text(cells)


def _encode_numbered(cells: "pd.Series[Any]") -> Encoded | None:
    """The quick way for ids such as 17, 0017 or img17, which most large tables have.

    Ranking their numbers takes a fifth of the time of hashing and sorting their text.
    """
    if len(cells) < _SAMPLE or cells.hasnans:
        return None
    if cells.dtype.kind == "i" and cells.min() >= 0:
        codes, numbers = rank(cells.to_numpy(np.int64))
        return codes, _index(pa.array(numbers).cast(pa.large_string()))
    if not isinstance(cells.dtype, pd.StringDtype):
        return None
    texts, prefix = pa.array(cells), cells.iloc[0].rstrip(string.digits)
    sample = {texts[row].as_py() for row in range(0, len(texts), len(texts) // _SAMPLE)}
    if len(sample) < 0.98 * _SAMPLE:
        return None  # A hash table of few texts stays in the cache, and is quicker still.
    if prefix != prefix.lstrip() or not pc.all(pc.starts_with(texts, prefix)).as_py():
        return None
    # A 1 in the place of the prefix keeps leading zeros, and puts shorter ids first.
    digits = pc.binary_replace_slice(texts, 0, len(prefix.encode()), "1")
    shortest, longest = pc.min_max(pc.binary_length(digits)).as_py().values()
    if shortest < 2 or longest > 18 or not pc.all(pc.ascii_is_decimal(digits)).as_py():
        return None
    codes, numbers = rank(np.asarray(digits.cast(pa.int64())))
    digits = pa.array(numbers).cast(pa.large_string())
    return codes, _index(pc.binary_replace_slice(digits, 0, 1, prefix))


def _encode_text(cells: "pd.Series[Any]") -> Encoded:
    codes, distinct = pd.factorize(cells)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([_to_text(cell) for cell in distinct], dtype="str")
    texts = pa.table({"text": distinct.array})["text"].cast(pa.large_string()).combine_chunks()
    trimmed = pc.utf8_trim_whitespace(texts)
    lengths = pc.binary_length(trimmed)
    if not trimmed.equals(texts) or pc.min(lengths).as_py() == 0:
        merged = pc.if_else(pc.equal(lengths, 0), None, trimmed).dictionary_encode()
        codes, trimmed = _recode(codes, merged.indices.fill_null(-1).to_numpy()), merged.dictionary
    table = pa.table({"length": pc.binary_length(trimmed), "text": trimmed})
    order = pc.sort_indices(table, [("length", "ascending"), ("text", "ascending")]).to_numpy()
    return _recode(codes, _ranks(order)), _index(trimmed.take(order))


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Cells as the trimmed text that `encode` sees, with "" for an empty one."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.str.strip().fillna("").astype("str")
    codes, texts = encode(cells)
    return pd.Series(texts.append(pd.Index([""], dtype="str"))[codes], index=cells.index)


def join_key(columns: Sequence["pd.Series[Any]"]) -> "pd.Series[str]":
    """One id from several columns, as `a|b`. Different parts never give the same id.

    >>> join_key([pd.Series([1, "a|b"]), pd.Series([12, "c"])]).tolist()
    ['1|12', 'a\\\\|b|c']
    """
    first, *others = (
        as_text(column).str.replace("\\", "\\\\", regex=False).str.replace("|", "\\|", regex=False)
        for column in columns
    )
    key = first
    for part in others:
        key = key + "|" + part
    return key.where(key != "|" * len(others), "")


def _to_text(cell: object) -> str:
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return json.dumps(cell, ensure_ascii=False, default=lambda array: array.tolist())
    # pandas holds whole numbers as floats once a column has a gap.
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 1e15
    ):
        return str(int(cell))
    return str(cell)


def _ranks(order: IntArray) -> IntArray:
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order))
    return ranks


def _recode(codes: IntArray, new_codes: IntArray) -> IntArray:
    """Looks codes up in `new_codes`, where -1 stays -1."""
    return np.append(new_codes, -1)[codes]


def _index(texts: Any) -> "pd.Index[str]":
    return pd.Index(pd.array(texts, dtype="str"))
