"""The arrays that the data model is made of, and ways to number and sort integer codes."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

IntArray: TypeAlias = NDArray[np.int64]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = IntArray | BoolArray | slice

TEXT_DTYPE = pd.StringDtype("pyarrow", na_value=np.nan)
"""The type of a column of text, which is what pandas 3 calls "str".

To pandas 2, "str" means Python objects, and converting to it turns a missing value into "nan".
"""

_INT64_BITS = 63
"""The bits of an int64 besides its sign."""
_SLOTS_PER_NUMBER = 8
"""With a lookup table of up to this many slots per number, ranking needs no sort."""


def freeze(*arrays: NDArray[Any]) -> None:
    """Makes arrays read-only, so that one plugin cannot change what the next one sees."""
    for array in arrays:
        array.flags.writeable = False


def renumber(codes: IntArray, count: int) -> tuple[IntArray, BoolArray]:
    """The codes without the gaps that unused ones leave, and which of the old ones were used."""
    used = np.zeros(count, dtype=bool)
    used[codes] = True
    return (codes if used.all() else (np.cumsum(used) - 1).take(codes)), used


def expand(offsets: IntArray, groups: IntArray) -> tuple[IntArray, IntArray]:
    """Pairs each entry of `groups` with each position that `offsets` gives its group.

    >>> [part.tolist() for part in expand(np.array([0, 2, 3]), np.array([1, 0]))]
    [[0, 1, 1], [2, 0, 1]]
    """
    sizes = np.diff(offsets)[groups]
    entries = np.repeat(np.arange(len(groups)), sizes)
    return entries, np.arange(len(entries)) + (offsets[groups] - np.cumsum(sizes) + sizes)[entries]


def rank(numbers: IntArray) -> tuple[IntArray, IntArray]:
    """For numbers from 0 up: each one's position among the distinct ones, and those, in order.

    This is `np.unique` with `return_inverse`, but several times quicker.
    """
    slots = int(numbers.max()) + 1
    if slots <= _SLOTS_PER_NUMBER * len(numbers):
        return _rank_by_lookup(numbers, slots)
    order, ordered = sort(numbers)
    is_new = np.diff(ordered, prepend=-1) > 0
    ranks = np.empty_like(numbers)
    ranks[order] = np.cumsum(is_new) - 1
    return ranks, ordered[is_new]


def sort(numbers: IntArray) -> tuple[IntArray, IntArray]:
    """For numbers from 0 up: the stable order that sorts them, and the sorted numbers."""
    row_bits = len(numbers).bit_length()
    if int(numbers.max(initial=0)).bit_length() + row_bits <= _INT64_BITS:
        return _sort_with_rows_attached(numbers, row_bits)
    order = np.argsort(numbers, kind="stable")
    return order, numbers[order]


def _rank_by_lookup(numbers: IntArray, slots: int) -> tuple[IntArray, IntArray]:
    is_used = np.zeros(slots, dtype=bool)
    is_used[numbers] = True
    distinct = np.flatnonzero(is_used)
    rank_of = np.empty(slots, np.min_scalar_type(slots))  # A narrow table stays in the cache.
    rank_of[distinct] = np.arange(len(distinct))
    return rank_of.take(numbers).astype(np.int64), distinct


def _sort_with_rows_attached(numbers: IntArray, row_bits: int) -> tuple[IntArray, IntArray]:
    """`sort` for numbers that leave room to carry their own row in their lowest bits.

    numpy sorts values many times faster than it finds the order that would sort them.
    """
    rows = np.arange(len(numbers))
    packed = numbers << row_bits
    packed |= rows
    packed.sort()
    np.bitwise_and(packed, (1 << row_bits) - 1, out=rows)
    packed >>= row_bits
    return rows, packed
