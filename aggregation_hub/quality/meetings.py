"""A meeting is two answers to one item. Finds them all without a loop over items."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aggregation_hub.arrays import IntArray

_Sides: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

_AT_ONCE = 1 << 16


def meet(sizes: IntArray, *columns: NDArray[Any]) -> Iterator[list[_Sides]]:
    """Batches of meetings, with each column's entry for the earlier row and for the later one.

    The rows of the columns are answers, sorted by item, and `sizes` counts those of each item.

    >>> [(one.tolist(), two.tolist()) for [(one, two)] in meet(np.array([1, 3]), np.arange(4))]
    [([1, 1, 2], [2, 3, 3])]
    """
    starts = np.cumsum(sizes) - sizes
    for size in np.flatnonzero(np.bincount(sizes)[2:]) + 2:
        sides, firsts = np.triu_indices(int(size), 1), starts[sizes == size]
        step = _AT_ONCE // len(sides[0]) + 1
        for start in range(0, len(firsts), step):
            rows = np.arange(size)[:, None] + firsts[start : start + step]
            tables = (column[rows] for column in columns)
            yield [(table[sides[0]].ravel(), table[sides[1]].ravel()) for table in tables]
