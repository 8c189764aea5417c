"""Notices outlines that cross so often that cutting them into cells would fill the memory."""

import numpy as np
import shapely
from numpy.typing import NDArray

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.masks.runs import next_corners

_SIDES_AT_ONCE = 64
"""The index is asked in small steps, to stop at the first sign of a tangle."""
_MOST_NEAR_PAIRS = 20_000_000
"""Sides that lie this thickly count as a tangle, whether or not they cross."""


def cross_more_than(limit: int, corners: FloatArray, owners: IntArray) -> bool:
    """Whether the sides of these polygons cross, themselves or each other, over `limit` times.

    >>> star = np.array([[0, 9], [5, -8], [-9, 3], [9, 3], [-5, -8]])
    >>> [cross_more_than(limit, star, np.zeros(5, int)) for limit in (4, 5)]
    [True, False]
    """
    if len(corners) ** 2 // 2 <= limit:
        return False
    ends = np.stack([corners, corners[next_corners(owners)]], axis=1).astype(float)
    sides = np.asarray(shapely.linestrings(ends))
    index, points = shapely.STRtree(sides), ends[..., 0] + 1j * ends[..., 1]
    near = crossings = 0
    for start in range(0, len(sides), _SIDES_AT_ONCE):
        asked, found = index.query(sides[start : start + _SIDES_AT_ONCE])
        is_later = found > asked + start
        one, other = points[asked[is_later] + start], points[found[is_later]]
        near += len(found)
        crossings += int((_straddle(one, other) & _straddle(other, one)).sum())
        if crossings > limit or near > _MOST_NEAR_PAIRS:
            return True
    return False


def _straddle(sides: NDArray[np.complex128], lines: NDArray[np.complex128]) -> BoolArray:
    """Whether the two ends of each side are on either hand of its line."""
    leftward = ((sides - lines[:, :1]) * np.diff(lines).conj()).imag
    return np.asarray(leftward[:, 0] * leftward[:, 1] < 0)
