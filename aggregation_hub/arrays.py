"""The arrays that the data model is made of, and ways to number and sort integer codes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

IntArray: TypeAlias = NDArray[np.int64]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = IntArray | BoolArray | slice


def freeze(*arrays: NDArray[Any]) -> None:
    """Makes arrays read-only, so that one plugin cannot change what the next one sees."""
    for array in arrays:
        array.flags.writeable = False


def renumber(codes: IntArray, count: int) -> tuple[IntArray, BoolArray]:
    """Closes the gaps that unused codes leave. Returns the new codes, and which were in use."""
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
    """For numbers from 0 up: each one's position among the distinct ones, and those, in order."""
    if (count := int(numbers.max()) + 1) <= 8 * len(numbers):
        used = np.zeros(count, dtype=bool)
        used[numbers] = True
        distinct, ranks = np.flatnonzero(used), np.empty(count, np.min_scalar_type(count))
        ranks[distinct] = np.arange(len(distinct))
        return ranks.take(numbers).astype(np.int64), distinct
    order, ordered = sort(numbers)
    is_new = np.diff(ordered, prepend=-1) > 0
    codes = np.empty_like(numbers)
    codes[order] = np.cumsum(is_new) - 1
    return codes, ordered[is_new]


def sort(numbers: IntArray) -> tuple[IntArray, IntArray]:
    """For numbers from 0 up: the stable order that sorts them, and the sorted numbers."""
    row_bits = len(numbers).bit_length()
    if int(numbers.max(initial=0)).bit_length() + row_bits > 63:
        order = np.argsort(numbers, kind="stable")
        return order, numbers[order]
    # numpy sorts values many times faster than positions, so each carries its row in its low bits.
    order, packed = np.arange(len(numbers)), numbers << row_bits
    packed |= order
    packed.sort()
    np.bitwise_and(packed, (1 << row_bits) - 1, out=order)
    return order, np.right_shift(packed, row_bits, out=packed)
