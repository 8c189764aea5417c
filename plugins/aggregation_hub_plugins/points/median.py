"""The exact median of distances that stay in their blocks.

Distances are in the same order as their bits, so a few counts of bits lead to any one of them.
"""

import numpy as np

from aggregation_hub import Blocks, FloatArray, IntArray

_BITS = 64
_BITS_AT_ONCE = 16


def median(distances: Blocks[FloatArray]) -> float:
    """There must be at least one distance."""
    count = distances.sum(len)
    middle = {(count - 1) // 2, count // 2}
    return sum(_at_rank(distances, rank) for rank in middle) / len(middle)


def _at_rank(distances: Blocks[FloatArray], rank: int) -> float:
    """The distance that comes after `rank` others."""
    leading = 0
    for shift in reversed(range(0, _BITS, _BITS_AT_ONCE)):
        counts = distances.sum(_count_next_bits, leading, shift)
        bits = int(np.searchsorted(np.cumsum(counts), rank, side="right"))
        rank -= int(counts[:bits].sum())
        leading = leading << _BITS_AT_ONCE | bits
    return float(np.int64(leading).view(np.float64))


def _count_next_bits(distances: FloatArray, leading: int, shift: int) -> IntArray:
    """Of the distances that start with the `leading` bits, how many go on in each way."""
    starts, bits = np.divmod(distances.view(np.int64) >> shift, 1 << _BITS_AT_ONCE)
    return np.bincount(bits[starts == leading], minlength=1 << _BITS_AT_ONCE)
